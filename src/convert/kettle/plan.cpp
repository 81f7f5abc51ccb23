#include "convert/kettle/plan.h"

#include <algorithm>

#include "base/error.h"

namespace dimsmith::kettle {

size_t Plan::add(Node node) {
  constexpr size_t kMostNodes = 10'000;
  if (nodes.size() == kMostNodes) fail("the file has more than {} operations", kMostNodes);
  if (node.name.empty()) node.name = step;
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

std::string Plan::add(Column column) {
  auto found = std::ranges::find_if(columns, [&](const Column& other) {
    return other.home == column.home && equals_ignoring_case(other.name, column.name) &&
           other.sql == column.sql && other.except == column.except;
  });
  if (found == columns.end()) found = columns.insert(found, std::move(column));
  return mark_of(static_cast<size_t>(found - columns.begin()));
}

std::vector<size_t> marks_in(std::string_view sql) {
  std::vector<size_t> columns;
  for (size_t at = 0; (at = sql.find(kMarkStart, at)) != std::string_view::npos; ++at) {
    columns.push_back(
        parse_number<size_t>(sql.substr(at + 1, sql.find(kMarkEnd, at) - at - 1)).value());
  }
  return columns;
}

std::string mark_of(size_t column) { return fmt::format("{}{}{}", kMarkStart, column, kMarkEnd); }

bool is_mark(std::string_view sql) {
  return sql.starts_with(kMarkStart) && sql.find(kMarkEnd) == sql.size() - 1;
}

std::string operand(std::string_view sql) {
  int depth = 0;
  char quote = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '`') {
      quote = c;
    } else if (c == '(' || c == '[') {
      ++depth;
    } else if (c == ')' || c == ']') {
      --depth;
    } else if (depth == 0 && (c == ' ' || c == '-')) {
      return fmt::format("({})", sql);
    }
  }
  return std::string(sql);
}

}  // namespace dimsmith::kettle
