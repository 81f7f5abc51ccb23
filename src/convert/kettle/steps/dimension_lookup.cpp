#include <algorithm>
#include <map>

#include "convert/kettle/steps/steps.h"
#include "convert/kettle/steps/warehouse.h"
#include "data/schema.h"

namespace dimsmith::kettle {
namespace {

constexpr int64_t kMinYear = 1900;
constexpr int64_t kMaxYear = 2199;

/// By Kettle's kinds of update, in lower case. Some files have them in their author's language.
const std::map<std::string, std::string> kOnChange = {{"", "version"},
                                                      {"n", "version"},
                                                      {"insert", "version"},
                                                      {"inserir", "version"},
                                                      {"update", "overwrite"},
                                                      {"atualizar", "overwrite"},
                                                      {"y", "overwrite-all"},
                                                      {"punch through", "overwrite-all"},
                                                      {"passar", "overwrite-all"},
                                                      {"durchgriff", "overwrite-all"}};
const std::map<std::string, std::string> kRoles = {{"lastversion", "current"},
                                                   {"dateinserted", "inserted-at"},
                                                   {"dateupdated", "updated-at"},
                                                   {"dateinsertedorupdated", "written-at"}};

class DimensionStep {
 public:
  explicit DimensionStep(Step& step)
      : step_(step),
        table_(step),
        rows_(step.input()),
        tk_(table_.column(step.xml.text("fields/return/name"))),
        start_(table_.column(step.xml.text("fields/date/from"))),
        end_(table_.column(step.xml.text("fields/date/to"))) {
    for (const Xml& key : step.xml.all("fields/key"))
      add_column(keys_, table_.bind(rows_, key.text("name"), key.text("lookup")));
    if (keys_.empty()) fail("it has no key");
    if (const std::string name = step.xml.text("fields/date/name"); !name.empty())
      date_ = unless_now(rows_.field(name));
    if (step.xml.flag("use_start_date_alternative"))
      alternative_ = to_lower(step.xml.text("start_date_alternative"));
    if (alternative_ == "none") alternative_.clear();
  }

  void convert() {
    if (!step_.xml.flag("update")) return pass_on({});
    if (step_.xml.text("fields/return/creation_method") == "sequence") {
      step_.note(fmt::format("new technical keys follow the table's highest, not the sequence {}",
                             show_value(step_.xml.text("sequence"))));
    }
    settle_start();
    const bool only_adds_keys = step_.xml.all("fields/field").empty() && !step_.next().empty();
    pass_on(only_adds_keys
                ? Tag{.attributes = {{"transform", add_missing_keys()}}}
                : Tag{.attributes = {{"transform", load_dimension()}, {"rows", "history"}}});
  }

 private:
  /// The system date is as good as none. As an event's time, it would be kept for each row and run.
  std::optional<Field> unless_now(const Field& date) const {
    if (rows_.is_defined_as(date, step_.values.now().sql)) return std::nullopt;
    return date;
  }

  /// Kettle starts at 1 where it leaves the counting to a database that has no key 0.
  int unknown_key() const {
    const Link& link = table_.link();
    const bool counts_from_one =
        link.type == "GENERIC" || link.scheme == "mysql" || link.scheme == "sqlite";
    return counts_from_one && step_.xml.text("fields/return/creation_method") == "autoinc" ? 1 : 0;
  }

  int64_t year(const std::string& option, int64_t absent) const {
    const int64_t value = step_.number(option, absent);
    if (value < 1 || value > 9999) fail("its {} is not from 1 to 9999", option);
    return value;
  }
  std::string first_start() const { return fmt::format("{:04}-01-01", year("min_year", kMinYear)); }
  std::string open_end() const {
    return fmt::format("{:04}-12-31 23:59:59", year("max_year", kMaxYear));
  }
  std::string version() const { return table_.column(step_.xml.text("fields/return/version")); }

  void settle_start() {
    start_field_ = date_;
    if (alternative_ == "column_value") {
      start_field_ = rows_.field(step_.xml.text("start_date_field_name"));
      if (date_ && date_->sql != start_field_->sql) {
        step_.refuse(
            "start_date_alternative column_value is not supported with another field as the date");
      }
    } else if (!alternative_.empty() && alternative_ != "sysdate") {
      step_.refuse(
          fmt::format("start_date_alternative {} is not supported", show_value(alternative_)));
    }
  }

  /// Such a step is mostly in a fact's load, and must leave alone what the dimension's own keeps.
  std::string add_missing_keys() const {
    const Value start = alternative_.empty()
                            ? Value{text_literal(first_start()), ValueType::String, false}
                            : start_field_.value_or(step_.values.now());
    const auto date_time = [&](const Value& value) {
      return Value{step_.values.local(value), ValueType::Date, value.nullable};
    };
    Stream rows = rows_;
    rows.keep_one(keys_, Stream::Keep::First);
    return table_.upsert(
        rows, keys_, {},
        {rows.define(version(), {"toInt32(1)", ValueType::Integer, false}),
         rows.define(start_, alternative_.empty() || start_field_
                                 ? date_time(start)
                                 : date_time({fmt::format("toStartOfSecond({})", start.sql)})),
         rows.define(end_, date_time({text_literal(open_end() + ".999")}))},
        tk_);
  }

  /// Gives whether a change of any makes a version.
  bool add_fields(std::vector<Field>& columns, Tag& target) const {
    bool makes_versions = false;
    for (const Xml& field : step_.xml.all("fields/field")) {
      const std::string kind = to_lower(trim(field.text("update")));
      if (const auto role = kRoles.find(kind); role != kRoles.end()) {
        if (!target.get(role->second).empty())
          step_.refuse(
              fmt::format("two columns of the kind {} are not supported", field.text("update")));
        target.set(role->second, literally(table_.column(field.text("lookup"))));
        continue;
      }
      const Field column = table_.bind(rows_, field.text("name"), field.text("lookup"));
      const bool is_new = find_named(columns, column.name) == nullptr;
      add_column(columns, column);
      if (!is_new) continue;
      const auto known = kOnChange.find(kind);
      if (known == kOnChange.end()) {
        step_.note(
            fmt::format("{} is no kind of update, so {} makes versions, as it does in Kettle",
                        show_value(field.text("update")), show_value(column.name)));
      }
      if (known == kOnChange.end() || known->second == "version") {
        makes_versions = true;
      } else {
        target.children.push_back(
            {"column", {{"name", literally(column.name)}, {"on-change", known->second}}});
      }
    }
    return makes_versions;
  }

  Tag dimension() const {
    Tag target{"dimension", {{"key", literally(join(names_of(keys_)))}}};
    const auto set_unless = [&](const char* attribute, const std::string& value,
                                const std::string& usual) {
      if (value != usual) target.set(attribute, literally(value));
    };
    set_unless("technical-key", tk_, "tk");
    set_unless("version", version(), "version");
    set_unless("start", start_, "time_start");
    set_unless("end", end_, "time_end");
    target.set("unknown-row", "true");
    set_unless("unknown-key", std::to_string(unknown_key()), "0");
    if (year("max_year", kMaxYear) != kMaxYear) target.set("open-end", open_end());
    return target;
  }

  std::string load_dimension() const {
    Stream rows = rows_;
    Tag target = dimension();
    std::vector<Field> columns = keys_;
    const bool makes_versions = add_fields(columns, target);
    const bool are_events =
        makes_versions && date_ &&
        std::ranges::none_of(keys_, [&](const Field& key) { return key.sql == date_->sql; });
    const bool is_dated = start_field_ && (makes_versions || !alternative_.empty());
    if (alternative_.empty() && (is_dated || year("min_year", kMinYear) != kMinYear))
      target.set("first-start", first_start());
    if (!alternative_.empty() && !is_dated) target.set("first-start", "change");
    are_events ? target.set("input", "changes") : target.set("deletes", "keep");

    std::vector<Field> identity = keys_;
    if (is_dated) {
      Field time = *start_field_;
      time.name = "changed_at";
      while (find_named(columns, time.name) != nullptr) time.name += "_";
      target.set("effective", time.name);
      columns.push_back(time);
      if (are_events) identity.push_back(time);
    }
    const bool has_values = columns.size() > keys_.size() + (is_dated ? 1 : 0);
    rows.keep_one(identity, has_values ? Stream::Keep::Last : Stream::Keep::First);
    return table_.load(rows, columns, std::move(target));
  }

  std::string holds_at_date(const Stream& versions) const {
    const Values& values = step_.values;
    const std::string time = date_ ? values.local(*date_) : values.now().sql;
    const std::string started = fmt::format("{} <= {}", values.local(versions.field(start_)), time);
    const bool may_lack_start = alternative_ == "null" || alternative_ == "column_value";
    return fmt::format("{} AND {} < {}",
                       may_lack_start ? fmt::format("ifNull({}, true)", started) : started, time,
                       values.local(versions.field(end_)));
  }

  /// Gives each row the tk of its version, and in a mere lookup the fields too.
  void pass_on(Tag loaded) {
    const bool has_loaded = !loaded.attributes.empty();
    const std::vector<Xml> fields = has_loaded ? std::vector<Xml>() : step_.xml.all("fields/field");
    Strings columns = {tk_};
    for (const Xml& field : fields) columns.push_back(table_.column(field.text("lookup")));
    const std::vector<Value> found =
        table_.look_up(rows_,
                       {.keys = keys_,
                        .also = [&](const Stream& versions) { return holds_at_date(versions); },
                        .loaded = std::move(loaded)},
                       columns);

    std::string tk = fmt::format("ifNull({}, {})", found[0].sql, unknown_key());
    if (has_loaded) {
      tk = failing_if(step_, tk, found[0].sql + " IS NULL", "a key has no version at its date");
    } else if (date_ && date_->nullable) {
      tk = failing_if(step_, tk, date_->sql + " IS NULL", "the date is NULL");
    }
    const std::string rename = step_.xml.text("fields/return/rename");
    rows_.add(rename.empty() ? step_.xml.text("fields/return/name") : rename,
              {tk, ValueType::Integer, false});
    for (size_t i = 0; i < fields.size(); ++i) {
      const std::string name = fields[i].text("name");
      rows_.add(name.empty() ? fields[i].text("lookup") : name, found[i + 1]);
    }
    step_.output(rows_);
  }

  Step& step_;
  Warehouse table_;
  Stream rows_;
  std::string tk_, start_, end_;
  std::vector<Field> keys_;
  std::optional<Field> date_;
  std::optional<Field>
      start_field_;          ///< What a new version starts at, unless that is the run's time.
  std::string alternative_;  ///< For the start; empty for none.
};

}  // namespace

void dimension_lookup(Step& step) { DimensionStep(step).convert(); }

}  // namespace dimsmith::kettle
