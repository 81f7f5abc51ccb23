#include <algorithm>

#include "base/error.h"
#include "convert/datax/database.h"
#include "convert/foreign_sql.h"
#include "data/schema.h"

namespace dimsmith::datax {
namespace {

constexpr int64_t kMostParallel = 64;

class DatabaseSources {
 public:
  explicit DatabaseSources(Job& job) : job_(job), parameter_(job.reader.parameter) {}

  void add_all() {
    for (const Endpoint& endpoint : endpoints_of(job_, job_.reader)) {
      if (endpoint.tables.empty() && endpoint.queries.empty())
        fail("the reader has neither 'table' nor 'querySql'");
      // DataWorks lets the query win.
      if (!endpoint.tables.empty() && !endpoint.queries.empty() && endpoint.datasource.empty())
        fail("the reader has both 'table' and 'querySql'");
      const Tag source{.name = "source", .attributes = {{"connection", endpoint.connect(job_)}}};
      for (const std::string& query : endpoint.queries)
        add_query(source, endpoint.on_its_clock(job_, "", query), endpoint.login.scheme);
      if (!endpoint.queries.empty()) continue;
      for (const TableName& table : endpoint.tables) add_table(source, table, endpoint);
    }
    parameter_.ignore({"column", "where", "splitPk", "splitFactor", "splitMode", "fetchSize",
                       "useSpecialSecret"});
    if (names_.size() == 1 && has_writers_names_) return;

    const std::string rows =
        join(spell_each(names_, [](const auto& name) { return "SELECT * FROM " + name; }),
             "\nUNION ALL ");
    if (has_writers_names_) return job_.add_select(rows);
    const Strings aliases =
        spell_each(job_.columns, [](const auto& name) { return name_in_sql(name, "clickhouse"); });
    job_.add_select(fmt::format("SELECT * FROM ({}) AS renamed({})", rows, join(aliases)));
  }

 private:
  bool are_writers(const std::vector<SelectItem>& items) const {
    return job_.columns.empty() ||
           std::ranges::equal(
               items, job_.columns, [&](const SelectItem& item, const std::string& wanted) {
                 return is_export() ? item.name == wanted : equals_ignoring_case(item.name, wanted);
               });
  }

  bool is_export() const { return job_.writer.kind == "txtfile"; }

  void add(Tag source, std::string_view wish) {
    names_.push_back(job_.add_source(source.set("max-rate", rate()), wish));
  }

  void add_query(Tag source, const std::string& query, const std::string& scheme) {
    has_writers_names_ &= are_writers(items_selected_by(query, scheme));
    add(source.set("query", portable_sql(job_, query, scheme)), "query");
  }

  /// The SELECT list, under the writer's names as far as aliases can give them.
  std::string select_list(const std::vector<SelectItem>& items, const std::string& scheme) {
    const bool can_alias = std::ranges::all_of(items, &SelectItem::takes_alias);
    has_writers_names_ &= can_alias || job_.columns.empty();
    Strings list;
    Strings seen;
    for (const SelectItem& item : items) {
      const bool needs_name = item.name.empty() || has(seen, to_lower(item.name));
      const std::string wanted = !job_.columns.empty() && can_alias ? job_.columns[list.size()]
                                 : needs_name ? fmt::format("value{}", list.size() + 1)
                                              : item.name;
      seen.push_back(to_lower(item.name));
      const bool is_named = !item.takes_alias() || (item.is_column && item.name == wanted);
      list.push_back(is_named ? item.value : item.value + " AS " + name_in_sql(wanted, scheme));
      if (item.is_column) aliases_[to_lower(item.name)] = wanted;
      // On ClickHouse an alias would hide the column of its name from the other items and the
      // WHERE.
      hides_columns_ |= !is_named && scheme.starts_with("clickhouse");
    }
    return join(list);
  }

  void add_table(Tag source, const TableName& table, const Endpoint& endpoint) {
    const Login& login = endpoint.login;
    const std::string list = endpoint.on_its_clock(
        job_, "SELECT ", portable_sql(job_, join(parameter_["column"].texts()), login.scheme));
    if (list.empty()) fail("the reader has no 'column'");
    const std::vector<SelectItem> items = items_in(list, login.scheme);
    const bool is_all = std::ranges::any_of(items, &SelectItem::is_star);
    if (!is_all) job_.require_column_count(items.size());
    const std::string where = endpoint.on_its_clock(
        job_, "WHERE ",
        portable_sql(job_, std::string(trim(parameter_["where"].text())), login.scheme));
    std::string key = identifier_in(trim(parameter_["splitPk"].text()), login.scheme);

    Strings names = names_of(items);
    std::ranges::sort(names);
    const bool is_plain = std::ranges::all_of(items,
                                              [](const SelectItem& item) {
                                                return item.is_column && !contains(item.name, ",");
                                              }) &&
                          std::ranges::adjacent_find(names) == names.end();
    const bool is_at_hand =
        !table.name.empty() &&
        (table.space.empty() || (table.space == login.database && login.scheme != "postgresql"));
    if (is_at_hand && (is_plain || list == "*") && !is_export()) {
      has_writers_names_ &= are_writers(items);
      source.set("table", table.name)
          .set("columns", join(is_all ? Strings() : names_of(items)))
          .set("where", where);
    } else {
      std::string selected = select_list(items, login.scheme);
      if (hides_columns_) {
        selected = list;
        has_writers_names_ = are_writers(items);
      }
      source.set("query", fmt::format("SELECT {} FROM {}{}{}", selected,
                                      portable_sql(job_, table.sql, login.scheme),
                                      where.empty() ? "" : " WHERE ", where));
      if (!is_all) key = hides_columns_ ? "" : aliases_[to_lower(key)];
    }
    const std::string channels = job_.channels();
    if (!key.empty() && channels != "1") {
      source.set("split-by", key)
          .set("parallel", parse_number<int64_t>(channels) > kMostParallel
                               ? std::to_string(kMostParallel)
                               : channels);
    }
    add(source, table.name);
  }

  std::string rate() const {
    const Field speed = job_.setting["speed"];
    const auto limit = [](const std::string& amount, const char* unit) {
      return amount.empty() || parse_number<double>(amount).value_or(1) <= 0 ? "" : amount + unit;
    };
    if (speed["throttle"].flag()) return limit(speed["mbps"].text(), "MB/s");
    const std::string rows = limit(Job::number(speed["record"]), "rows/s");
    const std::string bytes = limit(Job::number(speed["byte"]), "B/s");
    if (!rows.empty() && !bytes.empty())
      job_.note("a source has one 'max-rate', so 'speed.record' counts and 'speed.byte' does not");
    return rows.empty() ? bytes : rows;
  }

  Job& job_;
  const Field& parameter_;
  Strings names_;
  std::map<std::string, std::string>
      aliases_;  ///< Of the table's columns, by their names in lower case.
  bool has_writers_names_ = true;
  bool hides_columns_ = false;
};

}  // namespace

void read_database(Job& job) { DatabaseSources(job).add_all(); }

}  // namespace dimsmith::datax
