#include "transform/query_tree.h"

#include <algorithm>

#include <fmt/core.h>

namespace dimsmith {
namespace {

/// Functions whose result has the bytes of their arguments.
const Strings kPassingFunctions = {"any",       "anylast",   "argmax",  "argmin", "assumenotnull",
                                   "coalesce",  "concat",    "if",      "ifnull", "left",
                                   "max",       "min",       "multiif", "nullif", "right",
                                   "substring", "tonullable"};

/// The dump has a line for each node, indented under its parent.
class Tree {
 public:
  using Node = size_t;
  static constexpr Node kNone = -1;

  Tree(const Strings& lines, const std::map<std::string, Schema>& sources)
      : lines_(lines), sources_(sources) {
    for (Node node = 0; node < lines.size(); ++node) {
      if (is(node, "TABLE") || is(node, "QUERY") || is(node, "UNION")) {
        tables_[field(node, " id: ", ",")] = node;
      }
      if (is(node, "COLUMN")) ++uses_[column_of(node)];
    }
  }

  std::vector<Lineage> trace_select(Node select) const {
    std::vector<Lineage> columns;
    if (is(select, "QUERY")) {
      for (const Node value : list_in(select, "PROJECTION")) columns.push_back(trace_value(value));
      return columns;
    }
    for (const Node branch : list_in(select, "QUERIES")) {
      const std::vector<Lineage> more = trace_select(branch);
      if (columns.empty()) columns = more;
      for (size_t i = 0; i < std::min(columns.size(), more.size()); ++i) unite(columns[i], more[i]);
    }
    return columns;
  }

  bool only_joins() const {
    if (!is(0, "QUERY") || contains(lines_[0], "is_distinct")) return false;
    for (const Node child : children(0)) {
      if (!has({"PROJECTION COLUMNS", "PROJECTION", "JOIN TREE", "WHERE", "WITH"},
               std::string(trim(lines_[child]))))
        return false;
    }
    Strings read;
    for (Node node = 1; node < lines_.size(); ++node) {
      if (is(node, "FUNCTION") && field(node, "function_type: ", ",") != "ordinary") return false;
      if (!is(node, "TABLE") && !is(node, "QUERY") && !is(node, "UNION")) continue;
      const std::string source = defined_name(node).value_or("");
      if (!sources_.contains(source) || has(read, source)) return false;
      read.push_back(source);
    }
    return true;
  }

  /// Of a SELECT that only joins.
  void name_carriers(std::vector<Lineage>& columns) const {
    const std::vector<Node> values = list_in(0, "PROJECTION");
    for (size_t i = 0; i < values.size(); ++i) {
      if (!is(values[i], "COLUMN") || !columns[i].source_type) continue;
      const auto column = column_of(values[i]);
      if (uses_.at(column) == 1)
        columns[i].carrier = defined_name(tables_.at(column.first)).value();
    }
  }

 private:
  /// Its table's id, and its name.
  std::pair<std::string, std::string> column_of(Node column) const {
    return {field(column, ", source_id: ", ","), field(column, "column_name: ", ", result_type: ")};
  }

  static void unite(Lineage& lineage, const Lineage& other) {
    lineage.binary = lineage.binary || other.binary;
    if (lineage.source_type && other.source_type &&
        same_family(*lineage.source_type, *other.source_type)) {
      lineage.source_type = widest(*lineage.source_type, *other.source_type);
    } else {
      lineage.source_type.reset();
    }
  }

  size_t depth(Node node) const { return lines_[node].find_first_not_of(' '); }

  bool is(Node node, std::string_view kind) const {
    return trim(lines_[node]).starts_with(fmt::format("{} id: ", kind));
  }

  /// The text between `label` and the next `end`, or the line's end.
  std::string field(Node node, std::string_view label, std::string_view end) const {
    const std::string& line = lines_[node];
    const size_t at = line.find(label);
    if (at == std::string::npos) return {};
    return line.substr(at + label.size(), line.find(end, at + label.size()) - at - label.size());
  }

  std::vector<Node> children(Node parent) const {
    std::vector<Node> found;
    if (parent == kNone) return found;
    for (Node node = parent + 1; node < lines_.size() && depth(node) > depth(parent); ++node) {
      if (depth(node) == depth(parent) + 2) found.push_back(node);
    }
    return found;
  }

  Node section(Node parent, std::string_view title) const {
    for (const Node child : children(parent)) {
      if (trim(lines_[child]) == title) return child;
    }
    return kNone;
  }

  std::vector<Node> list_in(Node parent, std::string_view title) const {
    const std::vector<Node> lists = children(section(parent, title));
    return lists.empty() ? lists : children(lists.front());
  }

  Lineage trace_value(Node value) const {
    if (is(value, "COLUMN")) {
      const auto [table_id, name] = column_of(value);
      const auto table = tables_.find(table_id);
      Lineage lineage = table == tables_.end() ? Lineage() : trace_column(table->second, name);
      if (lineage.column_name.empty() || !name.ends_with("." + lineage.column_name)) {
        lineage.column_name = name;
      }
      return lineage;
    }
    Lineage lineage;
    if (is(value, "FUNCTION") &&
        has(kPassingFunctions, to_lower(field(value, "function_name: ", ",")))) {
      for (const Node argument : list_in(value, "ARGUMENTS")) {
        lineage.binary = lineage.binary || trace_value(argument).binary;
      }
    }
    return lineage;
  }

  /// A user's own CTE may have a source's name too, but reads from more than its bare columns.
  std::optional<std::string> defined_name(Node table) const {
    if (is(table, "TABLE")) return field(table, "temporary_table_name: ", "\n");
    const std::vector<Node> from = children(section(table, "JOIN TREE"));
    const bool reads_nothing = !from.empty() && is(from.front(), "TABLE_FUNCTION") &&
                               field(from.front(), "table_function_name: ", ",") == "null";
    return reads_nothing ? std::optional(field(table, "cte_name: ", "\n")) : std::nullopt;
  }

  Lineage trace_column(Node table, const std::string& name) const {
    if (const std::optional<std::string> defined = defined_name(table)) {
      const auto source = sources_.find(*defined);
      const Column* column = source == sources_.end() ? nullptr : find_named(source->second, name);
      return column == nullptr ? Lineage() : Lineage{column->type, name, column->type.binary};
    }
    Node first_query = table;
    while (is(first_query, "UNION")) {
      const std::vector<Node> branches = list_in(first_query, "QUERIES");
      if (branches.empty()) return {};
      first_query = branches.front();
    }
    // Each is listed as its name, a space and its type, which has spaces only in brackets.
    const std::vector<Node> listed = children(section(first_query, "PROJECTION COLUMNS"));
    size_t best = listed.size();
    for (size_t i = 0; i < listed.size(); ++i) {
      const std::string_view line = trim(lines_[listed[i]]);
      if (!line.starts_with(name + " ")) continue;
      const std::string_view type = line.substr(name.size() + 1);
      if (type.find(' ') >= type.find('(')) best = i;
    }
    auto [traced, is_new] = selects_.try_emplace(table);
    if (is_new) traced->second = trace_select(table);
    return best < std::min(listed.size(), traced->second.size()) ? traced->second[best] : Lineage();
  }

  const Strings& lines_;
  const std::map<std::string, Schema>& sources_;
  std::map<std::string, Node> tables_;
  std::map<std::pair<std::string, std::string>, int> uses_;
  mutable std::map<Node, std::vector<Lineage>> selects_;
};

}  // namespace

Tracing trace_columns(const Strings& query_tree, const std::map<std::string, Schema>& sources) {
  if (query_tree.empty()) return {};
  const Tree tree(query_tree, sources);
  Tracing tracing{tree.trace_select(0), tree.only_joins()};
  if (tracing.only_joins) tree.name_carriers(tracing.columns);
  return tracing;
}

}  // namespace dimsmith
