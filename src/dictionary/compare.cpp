#include "dictionary/compare.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/clickhouse/external_table.h"
#include "connectors/clickhouse/native_rows.h"
#include "dictionary/dictionary_server.h"
#include "dictionary/questions.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

constexpr size_t kExamples = 3;
/// Where a server lists no keys, its simple ones below this are tried for examples.
constexpr uint64_t kTriedKeys = 1'000'000;

std::string text_of(const std::string& value, const Type& type) {
  return fmt::format(
      fmt::runtime(type.kind == Kind::DateTime ? "toString({}, 'UTC')" : "toString({})"), value);
}

/// A live dictionary's answer to one question.
struct Reply {
  std::string key;
  bool is_planned = false;
  std::optional<bool> is_live;  ///< An old server does not say that of a point.
  std::vector<Comparison::Value> values;
};

class Comparer {
 public:
  Comparer(Engine& engine, const Connection& connection, const Draft& draft)
      : engine_(engine),
        server_(connection),
        database_(connection),
        draft_(draft),
        planned_(draft.definition),
        listing_(fmt::format("dictionary({})", sql::text(planned_.name))) {}

  Comparison run() {
    if (!find_live()) return result_;
    const bool takes_our_keys = compare_key();
    compare_attributes();
    if (!takes_our_keys) {
      result_.unchecked.emplace_back("the values, since it takes other keys");
    } else if (contains(live_.layout, "Trie") || contains(live_.layout, "Polygon") ||
               contains(live_.layout, "RegExp")) {
      result_.unchecked.push_back(
          fmt::format("the values, since the layout {} is not asked by its keys", live_.layout));
    } else {
      attempt("the defaults", [&] { compare_defaults(); });
      if (attempt("the values", [&] { compare_rows(); }))
        attempt("keys that only it has", [&] { find_extra_keys(); });
    }
    return result_;
  }

 private:
  bool attempt(std::string_view what, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      result_.unchecked.push_back(fmt::format("{}: {}", what, error.what()));
      return false;
    }
  }

  bool lists_rows() const { return server_.capabilities().lists_rows; }

  bool find_live() {
    const auto look_up = [&] {
      const LiveDictionaries found = server_.look_up(planned_.name);
      live_ = found.xml.value_or(found.ddl.value_or(LiveDictionary()));
      return found.xml || found.ddl;
    };
    if (!look_up()) {
      result_.unchecked.emplace_back("anything, since the server has no dictionary of that name");
      return false;
    }
    // A recent server loads one on the first query.
    if (live_.layout.empty() && lists_rows()) {
      if (!attempt("anything",
                   [&] { server_.execute(fmt::format("SELECT 1 FROM {} LIMIT 0", listing_)); }))
        return false;
      look_up();
    }
    if (!live_.layout.empty()) return true;
    result_.unchecked.push_back("anything, since it is not loaded: " +
                                sql::error_reason(live_.last_exception));
    return false;
  }

  void differ(std::string_view what, std::string_view live, std::string_view planned) {
    if (live != planned)
      result_.structure.push_back(fmt::format("{} is {}, and would be {}", what, live, planned));
  }

  /// Gives whether our keys can be put to it.
  bool compare_key() {
    const auto spell = [](const Strings& types, bool is_complex) {
      return is_complex ? "(" + join(types) + ")" : join(types);
    };
    differ("the key", spell(live_.key_types, live_.complex_key == true),
           spell(spell_each(planned_.key, [](const Column& column) { return column.type.sql(); }),
                 planned_.layout.complex_key));
    const bool has_ranges = contains(live_.layout, "Range");
    differ("a lookup", has_ranges ? "by a key and a point" : "by a key",
           planned_.range.empty() ? "by a key" : "by a key and a point");
    if (live_.key_types.size() != planned_.key.size() || has_ranges == planned_.range.empty())
      return false;
    if (lists_rows()) listed_ = database_.describe(listing_);
    if (!has_ranges) return true;
    const Type& ours = draft_.columns.at(planned_.key.size()).type;
    point_ = lists_rows() ? listed_.at(planned_.key.size()).type.with_nullable(false) : ours;
    if (point_->kind != ours.kind) differ("a range's point", point_->name, ours.name);
    return point_->kind == ours.kind;
  }

  void compare_attributes() {
    const Strings names = names_of(planned_.attributes);
    for (const Column& attribute : live_.attributes) {
      const auto found = std::ranges::find(names, attribute.name);
      const std::string what = fmt::format("attribute '{}'", attribute.name);
      if (found == names.end()) {
        result_.structure.push_back(what + " would go");
        continue;
      }
      const auto index = static_cast<size_t>(found - names.begin());
      differ(what, attribute.type.sql(), planned_.attributes[index].type.sql());
      shared_.emplace_back(attribute, index);
    }
    for (const std::string& name : names) {
      if (!has(names_of(live_.attributes), name))
        result_.structure.push_back(fmt::format("attribute '{}' would be new", name));
    }
  }

  /// What follows the name in dictHas.
  std::string lookup() const {
    Strings parts;
    for (const std::string& type : live_.key_types)
      parts.push_back(fmt::format("CAST(k{} AS {})", parts.size(), type));
    return (live_.complex_key == true ? "tuple(" + join(parts) + ")" : parts.at(0)) +
           (point_ ? ", point" : "");
  }

  /// Gives the key's parts, any point, `present`, whether it has the key, and each value twice.
  std::string asking(const Schema& questions, bool only_differences) const {
    const std::string name = sql::text(planned_.name);
    const bool can_tell = !point_ || lists_rows();
    Strings items;
    for (size_t i = 0; questions[i].name != "present"; ++i)
      items.push_back(text_of(questions[i].name, questions[i].type));
    items.emplace_back("present");
    items.push_back((can_tell ? fmt::format("dictHas({}, {})", name, lookup()) : "2") +
                    " AS found");
    Strings differences = {can_tell ? "found != present" : "present = 0"};
    for (const auto& [attribute, index] : shared_) {
      const std::string call = fmt::format(
          "dictGet{}({}, {}, {})", server_.capabilities().polls_configs ? "" : attribute.type.name,
          name, sql::text(attribute.name), lookup());
      const Column& ours = *find_named(questions, fmt::format("v{}", index));
      items.push_back(fmt::format("{} AS live{}", text_of(call, attribute.type), index));
      items.push_back(fmt::format("{} AS planned{}", text_of(ours.name, ours.type), index));
      differences.push_back(fmt::format(
          "present AND ifNull(live{0} != planned{0}, isNull(live{0}) != isNull(planned{0}))",
          index));
    }
    return fmt::format("SELECT {} FROM dimsmith_questions{}", join(items),
                       only_differences ? " WHERE " + sql::any_of(differences) : "");
  }

  std::string key_text(const TextRow& row) const {
    Strings parts;
    for (const Column& column : planned_.key) {
      const std::optional<std::string>& value = row.at(parts.size());
      parts.push_back(
          column.name + " = " +
          (column.type.is_exact_number() ? value.value_or("NULL") : show_value_or_null(value)));
    }
    return join(parts);
  }

  /// Gives the number of questions.
  uint64_t ask(const std::string& questions, bool only_differences,
               const std::function<void(const Reply&)>& take) const {
    const RowStreamPtr rows = engine_.query(questions);
    const std::string select = asking(rows->schema(), only_differences);
    uint64_t asked = 0;
    while (std::optional<Batch> batch = clickhouse::next_with_names(*rows)) {
      asked += batch->rows;
      std::string output;
      clickhouse::answer_with(
          database_, select, {"dimsmith_questions", rows->schema(), std::move(batch->native), true},
          "TabSeparated")
          .pass_to([&](std::string_view piece) { output += piece; });
      for (const TextRow& row : sql::parse_tab_separated(output)) take(reply_in(row));
    }
    return asked;
  }

  Reply reply_in(const TextRow& row) const {
    size_t at = planned_.key.size();
    if (row.size() != at + (point_ ? 3 : 2) + 2 * shared_.size())
      fail("the server's answer broke off");
    Reply reply{.key = key_text(row)};
    if (point_) reply.key += " at " + row[at++].value_or("");
    reply.is_planned = row[at++] == "1";
    if (const auto& found = row[at++]; found != "2") reply.is_live = found == "1";
    for (const auto& [attribute, index] : shared_) {
      reply.values.push_back({attribute.name, row[at], row[at + 1]});
      at += 2;
    }
    return reply;
  }

  void compare_defaults() {
    ask(question_on_defaults(draft_, point_), false, [&](const Reply& reply) {
      if (reply.is_live == true)
        fail("it has the key {}, which was taken for a missing one", reply.key);
      defaults_ = reply.values;
      for (const auto& [attribute, live, planned] : defaults_) {
        if (live != planned)
          result_.structure.push_back(fmt::format("the default of '{}' is {}, and would be {}",
                                                  attribute, show_value_or_null(live),
                                                  show_value_or_null(planned)));
      }
    });
  }

  static void count(Comparison::Lookups& lookups, Comparison::Example example) {
    if (++lookups.count <= kExamples) lookups.examples.push_back(std::move(example));
  }

  void compare_rows() {
    result_.asked =
        ask(questions_on_rows(draft_, point_, server_.capabilities()), true, [&](Reply reply) {
          const auto live = &Comparison::Value::live;
          const bool is_live =
              reply.is_live.value_or(!std::ranges::equal(reply.values, defaults_, {}, live, live));
          if (is_live != reply.is_planned)
            return count(is_live ? result_.only_live : result_.only_planned, {reply.key});
          std::erase_if(reply.values,
                        [](const auto& value) { return value.live == value.planned; });
          if (is_live) count(result_.different, {reply.key, reply.values});
        });
  }

  void find_extra_keys() {
    if (live_.is_lazy) {
      result_.unchecked.push_back(
          fmt::format("keys that only it has, since the layout {} cannot be listed; it was asked "
                      "for the planned keys",
                      live_.layout));
      return;
    }
    const uint64_t found = point_ ? draft_.rows : result_.asked - result_.only_planned.count;
    const uint64_t rows = lists_rows()
                              ? std::stoull(server_.execute("SELECT count() FROM " + listing_))
                          : live_.has_rows(found) ? found
                                                  : live_.elements;
    if (point_) differ("the number of ranges", std::to_string(rows), std::to_string(found));
    if (rows <= found && !(point_ && result_.found_differences())) return;
    if (lists_rows()) {
      const Strings names = names_of(listed_);
      return count_extra_keys(fmt::format(
          "SELECT {} FROM {}",
          sql::names({names.begin(), names.begin() + static_cast<ptrdiff_t>(planned_.key.size())}),
          listing_));
    }
    if (!point_ && live_.complex_key != true) {
      count_extra_keys(
          fmt::format("SELECT number FROM (SELECT number FROM system.numbers LIMIT {}) WHERE "
                      "dictHas({}, number)",
                      kTriedKeys, sql::text(planned_.name)));
    }
    if (!point_) result_.only_live.count = rows - found;
    if (result_.only_live.examples.empty()) {
      result_.unchecked.push_back(
          fmt::format("which keys only it has, since ClickHouse {} cannot list them",
                      server_.capabilities().version));
    }
  }

  /// Of those that the server gives for `select`.
  void count_extra_keys(const std::string& select) {
    const std::string from = sql::subquery(select);
    const Table live = engine_.stage(*database_.read(database_.describe(from), from, {}));
    Strings keys;
    Strings ours;
    Strings theirs;
    for (const Column& column : live.schema) {
      const Column& own = draft_.columns.at(keys.size());
      keys.push_back(fmt::format("dimsmith_{}", keys.size()));
      ours.push_back(text_of(sql::name(own.name), own.type) + " AS " + keys.back());
      theirs.push_back(text_of(sql::name(column.name), column.type) + " AS " + keys.back());
    }
    // Grouping spills to disk, where a set of all keys would not.
    const std::string extra = fmt::format(
        "SELECT {0} FROM (SELECT {1}, 0 AS dimsmith_ours FROM {2} UNION ALL SELECT {3}, 1 FROM "
        "{4}) GROUP BY {0} HAVING max(dimsmith_ours) = 0",
        join(keys), join(theirs), live.from, join(ours), sql::subquery(draft_.select));
    const Table found = engine_.materialize(extra);
    result_.only_live.count += found.rows;
    for (const TextRow& row :
         engine_.texts(fmt::format("SELECT * FROM {} ORDER BY ALL LIMIT {}", found.from,
                                   kExamples - result_.only_live.examples.size()))) {
      result_.only_live.examples.push_back({key_text(row)});
    }
  }

  Engine& engine_;
  DictionaryServer server_;
  ClickHouseDatabase database_;
  const Draft& draft_;
  const Definition& planned_;
  std::string listing_;  ///< A table of the live rows, on a server that has one.
  Schema listed_;        ///< Its columns: the key, any range, the attributes.
  LiveDictionary live_;
  std::optional<Type> point_;
  std::vector<std::pair<Column, size_t>>
      shared_;  ///< Live attributes, and their places among ours.
  std::vector<Comparison::Value> defaults_;
  Comparison result_;
};

}  // namespace

Comparison compare_with_live(Engine& engine, const Connection& server, const Draft& draft) {
  return Comparer(engine, server, draft).run();
}

}  // namespace dimsmith
