#include <algorithm>

#include "convert/kettle/condition.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

constexpr const char* kAnd = "\n  AND ";

/// The engine joins no float with a 64-bit integer.
Field comparable_with(Field key, const Field& other) {
  if (key.type == ValueType::Unknown && other.type == ValueType::Number)
    key.sql = fmt::format("toFloat64({})", key.sql);
  return key;
}

/// Kettle converts the second to the type of the first, and compares as the first does.
std::string keys_match(const Step& step, Field first, Field second) {
  if (second.type != ValueType::Unknown) second = step.values.convert(second, first.type);
  first = comparable_with(first, second);
  second = comparable_with(second, first);
  if (comparable(first) != first.sql) {
    second.sql = folded(second);
    first.sql = folded(first);
  }
  // Where one side cannot be NULL, nothing is lost when NULL matches nothing.
  first.nullable = second.nullable = first.nullable && second.nullable;
  return same(first, second);
}

std::string renamed(const Xml& value) {
  return value.text("rename").empty() ? value.text("name") : value.text("rename");
}

/// `is_miss` is a condition.
Value or_default(const Step& step, const Xml& listed, Value found, const std::string& is_miss) {
  const std::string text = listed.text("default");
  if (text.empty()) return found;
  const ValueType stated = type_named(listed.text("type"));
  const Value other =
      step.values.literal(text, found.type == ValueType::Unknown ? stated : found.type);
  found.sql =
      other.type == ValueType::Unknown
          ? fmt::format("if({0}, CAST({1}, toTypeName({2})), {2})", is_miss, other.sql, found.sql)
          : fmt::format("if({}, {}, {})", is_miss, other.sql, found.sql);
  return found;
}

/// What a Database lookup step asks of its table.
class TableLookup {
 public:
  explicit TableLookup(const Step& step)
      : step_(step), xml_(step.xml.child("lookup")), link_(step.connection(xml_.text("schema"))) {}

  void add_to(Stream& rows) {
    Stream table = read();
    std::vector<Field> keys;
    bool is_by_equality = true;
    for (const Xml& key : xml_.all("key")) {
      const std::string sign = key.text("condition");
      Field column = table.field(link_.stored_name(key.text("field")));
      if (sign.starts_with("IS ")) {
        table.filter(column.sql + (sign == "IS NULL" ? " IS NULL" : " IS NOT NULL"));
        continue;
      }
      is_by_equality = is_by_equality && sign == "=";
      column.sql = as_compared(column, rows.field(key.text("name")));
      keys.push_back(column);
    }
    if (keys.empty()) fail("it compares no field with its table");

    const bool counts = xml_.flag("fail_on_multiple");
    const bool is_sorted = !trim(xml_.text("orderby")).empty();
    const bool takes_all = !is_by_equality;
    const bool takes_first =
        is_by_equality &&
        (is_sorted ||
         !(counts || std::ranges::any_of(keys, [&](const Field& key) { return is_primary(key); })));
    if (is_by_equality && counts) table.add(kMatches, table.count_by(kMatches, keys));
    if (takes_first) table.keep_one(keys, Stream::Keep::First);
    const Field row = rows.row_number("_rank");
    const Stream found =
        rows.join(takes_all     ? Plan::Join::Left
                  : takes_first ? Plan::Join::Lookup
                                : Plan::Join::AnyLookup,
                  table, [&](const Stream& right) { return condition(rows, right); });
    if (counts) {
      const Field matches = takes_all ? rows.count_by(kMatches, {row}) : found.field(kMatches);
      rows.filter(fmt::format("NOT throwIf(ifNull({}, 0) > 1, {})", matches.sql,
                              text_literal(step_.name + ": the lookup found several rows")));
    }
    if (takes_all) rows.keep_one({row}, Stream::Keep::First);
    const std::string is_miss = found.field(keys[0].name).sql + " IS NULL";
    if (xml_.flag("eat_row_on_failure")) rows.filter(negation(is_miss));
    for (const Xml& value : xml_.all("value")) {
      const Field column = found.field(link_.stored_name(value.text("name")));
      rows.add(renamed(value), or_default(step_, value, declared(column, value), is_miss));
    }
  }

 private:
  static constexpr const char* kMatches = "_matches";

  Stream read() const {
    const std::string table = link_.stored_name(step_.scope().paste(xml_.text("table")));
    for (const Tag& transform : step_.ktr.conversion.transforms) {
      const Tag& target = transform.children.back();
      const std::string written = target.get(target.name == "table" ? "name" : "table");
      if (target.name != "source" && target.get("connection") == link_.name &&
          equals_ignoring_case(written, table)) {
        step_.refuse(
            "an earlier step writes its table; move the lookup to a transformation that runs "
            "later");
      }
    }
    const std::string order(trim(xml_.text("orderby")));
    if (order.empty() && link_.scheme != "odbc") return step_.read_table(link_, table);
    const std::string name =
        link_.scheme == "odbc" ? table : enclose(table, link_.scheme == "mysql" ? '`' : '"');
    const std::string sql =
        fmt::format("SELECT * FROM {}{}{}{}", name, order.empty() ? "" : " ORDER BY ", order,
                    !order.empty() && link_.type.starts_with("MSSQL") ? " OFFSET 0 ROWS" : "");
    return step_.read({.attributes = {{"connection", link_.name}, {"query", literally(sql)}}},
                      table);
  }

  /// Whether it is named like the table's own key. If rows share it all the same, any may come
  /// first.
  bool is_primary(const Field& key) const {
    const std::string table = to_lower(xml_.text("table"));
    return has({"id", table + "id", table + "_id", "id" + table, "id_" + table},
               to_lower(key.name));
  }

  /// The database compares the keys, unless the step loads the whole table.
  std::string as_compared(Field side, const Field& key) const {
    const bool is_cached = step_.xml.flag("cache") && step_.xml.flag("cache_load_all");
    if (is_cached || (key.type != ValueType::String && key.type != ValueType::Unknown))
      return side.sql;
    // A char(n) is read with its padding, and compared without.
    if (link_.scheme == "postgresql") return fmt::format("unpadded({})", side.sql);
    if (link_.scheme != "mysql" && !link_.type.starts_with("MSSQL")) return side.sql;
    step_.ktr.conversion.project.note(fmt::format(
        "lookups on connection {} compare text as its database's usual collations do", link_.name));
    if (key.type == ValueType::String && side.type == ValueType::Unknown)
      side.sql = fmt::format("toString({})", side.sql);
    return link_.scheme == "mysql" ? fmt::format("collated({})", side.sql) : folded(side);
  }

  std::string condition(const Stream& rows, const Stream& table) const {
    const bool has_equality = std::ranges::any_of(
        xml_.all("key"), [](const Xml& key) { return key.text("condition") == "="; });
    Strings terms;
    for (const Xml& key : xml_.all("key")) {
      const std::string sign = key.text("condition");
      if (sign.starts_with("IS ")) continue;
      const Field field = rows.field(key.text("name"));
      const Field column =
          comparable_with(table.field(link_.stored_name(key.text("field"))), field);
      if (!has_equality && terms.empty()) {
        // The engine wants an equality in each outer join.
        terms.push_back(fmt::format("ignore({}) = ignore({})", column.sql, field.sql));
      }
      const auto side = [&](const Field& each) {
        return field.type == ValueType::Date ? step_.values.local(each) : as_compared(each, field);
      };
      if (sign == "BETWEEN") {
        terms.push_back(fmt::format("{} BETWEEN {} AND {}", side(column), side(field),
                                    side(rows.field(key.text("name2")))));
      } else if (has({"=", "<>", "<", "<=", ">", ">="}, sign)) {
        terms.push_back(fmt::format("{} {} {}", side(column), sign, side(field)));
      } else {
        fail("the condition {} is not supported", show_value(sign));
      }
    }
    return join(terms, kAnd);
  }

  /// Spoon fills in the column's own type, so only a number might need converting.
  Value declared(Field column, const Xml& value) const {
    const ValueType type = type_named(value.text("type"));
    if (is_numeric(type) && !is_hardly_text(column)) return step_.values.convert(column, type);
    column.type = type;
    return column;
  }

  const Step& step_;
  Xml xml_;
  Link link_;
};

}  // namespace

void look_up_table(Step& step) {
  Stream rows = step.input();
  TableLookup(step).add_to(rows);
  step.output(rows);
}

void look_up_stream(Step& step) {
  Stream table = step.input_from(step.xml.text("from"));
  Stream rows = step.input();
  const std::vector<Xml> keys = step.xml.all("lookup/key");
  if (keys.empty()) fail("it has no key");
  const auto key_in = [](const Stream& stream, const std::string& name) {
    Field key = stream.field(name);
    key.ignores_case = false;
    return key;
  };
  std::vector<Field> columns;
  columns.reserve(keys.size());
  for (const Xml& key : keys) columns.push_back(key_in(table, key.text("field")));
  table.keep_one(columns, Stream::Keep::Last);
  const std::string flag = table.add("_found", {"true", ValueType::Boolean, false}).name;
  const Stream found = rows.join(Plan::Join::Lookup, table, [&](const Stream& right) {
    return join(spell_each(keys,
                           [&](const Xml& key) {
                             return keys_match(step, key_in(right, key.text("field")),
                                               key_in(rows, key.text("name")));
                           }),
                kAnd);
  });
  for (const Xml& value : step.xml.all("lookup/value")) {
    rows.add(renamed(value), or_default(step, value, found.field(value.text("name")),
                                        found.field(flag).sql + " IS NULL"));
  }
  step.output(rows);
}

void merge_join(Step& step) {
  static const std::map<std::string, Plan::Join> kinds = {{"INNER", Plan::Join::Inner},
                                                          {"LEFT OUTER", Plan::Join::Left},
                                                          {"RIGHT OUTER", Plan::Join::Right},
                                                          {"FULL OUTER", Plan::Join::Full}};
  const auto kind = kinds.find(step.xml.text("join_type"));
  if (kind == kinds.end())
    fail("the join_type {} is not supported", show_value(step.xml.text("join_type")));
  Stream rows = step.input_from(step.xml.text("step1"));
  const Stream second = step.input_from(step.xml.text("step2"));
  const std::vector<Xml> left_keys = step.xml.all("keys_1/key");
  const std::vector<Xml> right_keys = step.xml.all("keys_2/key");
  if (left_keys.empty() || left_keys.size() != right_keys.size()) fail("its keys do not pair up");
  const Stream first = rows;
  const Stream joined = rows.join(kind->second, second, [&](const Stream& right) {
    Strings terms;
    for (size_t i = 0; i < left_keys.size(); ++i) {
      terms.push_back(
          keys_match(step, first.field(left_keys[i].text()), right.field(right_keys[i].text())));
    }
    return join(terms, kAnd);
  });
  if (kind->second == Plan::Join::Right || kind->second == Plan::Join::Full) {
    std::vector<SortKey> order;
    for (size_t i = 0; i < left_keys.size(); ++i) {
      Field key = rows.field(left_keys[i].text());
      key.sql = fmt::format("ifNull({}, {})", key.sql, joined.field(right_keys[i].text()).sql);
      order.push_back({rows.define(key.name, key)});
    }
    rows.sort(order);
  }
  // Naming the keys tells a key `id_1` from the `id` of the first input.
  Stream named = joined;
  for (size_t i = 0; i < left_keys.size(); ++i) {
    rows.restate(rows.field(left_keys[i].text()));
    named.restate(joined.field(right_keys[i].text()));
  }
  rows.add_all(named);
  step.output(rows);
}

void cross_join(Step& step) {
  std::vector<Stream> inputs;
  if (!step.xml.text("main").empty()) inputs.push_back(step.input_from(step.xml.text("main")));
  if (inputs.empty() || step.has_input()) {
    for (const Stream& other : step.inputs()) inputs.push_back(other);
  }
  Stream rows = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i)
    rows.add_all(rows.join(Plan::Join::Cross, inputs[i], {}));
  const Xml condition = step.xml.child("compare/condition");
  if (!condition.text("leftvalue").empty() || condition.child("conditions/condition").exists()) {
    rows.filter(condition_of(condition, rows, step.values).sql);
  }
  step.output(rows);
}

}  // namespace dimsmith::kettle
