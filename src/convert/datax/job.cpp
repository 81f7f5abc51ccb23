#include "convert/datax/job.h"

#include <algorithm>

#include "base/error.h"
#include "convert/foreign_sql.h"

namespace dimsmith::datax {

bool Plugin::is_database() const {
  return has({"mysql", "mariadb", "postgresql", "clickhouse", "sqlite", "rdbms"}, kind);
}

bool Job::attempt(const std::function<void()>& step) const {
  try {
    step();
    return true;
  } catch (const Error& problem) {
    project.refuse(file.string(), problem.what());
    return false;
  }
}

void Job::note(const std::string& text) const { project.note(name + ": " + text); }

std::string Job::add_source(Tag source, std::string_view wish) {
  std::string called = plain_name(wish, "source");
  const auto is_taken = [&](const Tag& each) { return each.get("name") == called; };
  while (std::ranges::any_of(transform.children, is_taken)) {
    called += fmt::format("_{}", transform.children.size() + 1);
  }
  source.attributes.insert(source.attributes.begin(), {"name", called});
  transform.children.push_back(std::move(source));
  return name_in_sql(called, "clickhouse");
}

void Job::add_select(const std::string& sql) {
  transform.children.push_back({.name = "select", .text = sql});
}

void Job::select_values(const Strings& values, const std::string& from) {
  require_column_count(values.size());
  Strings items;
  for (const std::string& value : values) {
    const std::string alias =
        columns.empty() ? fmt::format("value{}", items.size() + 1) : columns[items.size()];
    items.push_back(value + " AS " + name_in_sql(alias, "clickhouse"));
  }
  add_select(fmt::format("SELECT {}\nFROM {}", join(items, ",\n       "), from));
}

void Job::require_column_count(size_t count) const {
  if (columns.empty() || count == columns.size()) return;
  fail("the reader has {}, and the writer {}", count_of(count, "column"), columns.size());
}

std::string Job::number(const Field& field) {
  std::string text(trim(field.text()));
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  if (text.empty() || contains(text, "${") || parse_number<int64_t>(text)) return text;
  fail("'{}' must be a whole number", field.path());
}

std::string Job::channels() const {
  const std::string count =
      number(setting["speed"]["channel"]) + number(setting["speed"]["concurrent"]);
  return count.empty() || parse_number<int64_t>(count).value_or(1) < 1 ? "1" : count;
}

}  // namespace dimsmith::datax
