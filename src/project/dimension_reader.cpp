#include <algorithm>
#include <map>

#include "project/attributes.h"
#include "project/definitions.h"

namespace dimsmith {
namespace {

using namespace attribute;

/// The columns that have a role, by the attribute that gives it.
std::vector<std::pair<std::string, std::string>> roles_of(const Dimension& dimension) {
  std::vector<std::pair<std::string, std::string>> roles = {
      {"technical-key", dimension.technical_key},
      {"version", dimension.version},
      {"start", dimension.start},
      {"end", dimension.end},
      {"current", dimension.current},
      {"inserted-at", dimension.inserted_at},
      {"updated-at", dimension.updated_at},
      {"written-at", dimension.written_at},
      {"effective", dimension.effective},
      {"deleted", dimension.deleted},
      {"sequence", dimension.sequence},
  };
  for (const std::string& column : dimension.key) roles.emplace_back("key", column);
  return roles;
}

/// The SELECT's columns that are not stored may share a name with one that we add.
bool may_share_a_column(const std::string& earlier_role, const std::string& role) {
  const Strings unstored = {"effective", "deleted", "sequence"};
  return has(unstored, role) && !has(unstored, earlier_role);
}

void check_roles(const Element& element, const Dimension& dimension) {
  std::map<std::string, std::string> role_of_column;
  for (const auto& [role, column] : roles_of(dimension)) {
    if (column.empty() || !element.knows(role)) continue;
    const auto [earlier, is_new] = role_of_column.emplace(to_lower(column), role);
    if (is_new || may_share_a_column(earlier->second, role)) continue;
    throw element.error(element.has(role) ? role : earlier->second,
                        fmt::format("'{}' and '{}' cannot both be the column {}", earlier->second,
                                    role, show_value(column)));
  }
}

void check_input(const Element& element, const Dimension& dimension) {
  if (!element.knows("input")) return;
  if (dimension.input == Dimension::Input::Changes) {
    element.forbid({"deletes", "max-deletes"}, "cannot go with input=\"changes\"");
    if (!element.has("effective")) element.forbid({"input"}, "is \"changes\", so add 'effective'");
    return;
  }
  element.forbid({"deleted", "sequence"}, "needs input=\"changes\"");
  if (!dimension.close_missing) element.forbid({"max-deletes"}, "cannot go with deletes=\"keep\"");
}

Micros reading_of(const std::string& attribute, const std::string& value) {
  const std::optional<Micros> time = parse_time(value);
  if (!time) fail("'{}' is a time such as 2000-01-01 or 2099-12-31 23:59:59", attribute);
  return *time;
}

void check_bounds(const Element& element, const Dimension& dimension) {
  if (element.knows("unknown-row") && !dimension.unknown_row)
    element.forbid({"unknown-key"}, "needs unknown-row=\"true\"");
  const Micros open =
      std::min(dimension.open_end.value_or(midnight(2199, 1, 1)), midnight(2199, 1, 1));
  if (dimension.first_start && *dimension.first_start >= floor_to(open, kDay))
    element.forbid({"first-start"}, "must be before the open end");
}

void read_rule(Element& element, Dimension& dimension) {
  ColumnRule rule;
  rule.origin = element.origin();
  element.read({
      required(label("name", rule.name)),
      choice("on-change", rule.on_change,
             {{"version", OnChange::Version},
              {"overwrite", OnChange::Overwrite},
              {"overwrite-all", OnChange::OverwriteAll},
              {"ignore", OnChange::Ignore}}),
      text("was", rule.was),
  });
  for (const auto& [role, column] : roles_of(dimension)) {
    if (!equals_ignoring_case(column, rule.name)) continue;
    element.forbid(role == "key" ? Strings{"on-change"} : Strings{"on-change", "was"},
                   fmt::format("does not apply to {}, which is the dimension's '{}'",
                               show_value(rule.name), role));
  }
  if (rule.was == rule.name) element.forbid({"was"}, "must differ from 'name'");
  for (const ColumnRule& other : dimension.columns) {
    refuse_same_name("column", rule, other, element);
    if (!rule.was.empty() && equals_ignoring_case(rule.was, other.was)) {
      element.forbid({"was"}, fmt::format("names a column that {} already renames", other.origin));
    }
  }
  dimension.columns.push_back(std::move(rule));
}

/// Such loads can share a table.
bool only_adds(const Dimension& dimension) {
  return dimension.storing.converts &&
         (!dimension.close_missing || dimension.input == Dimension::Input::Changes);
}

void refuse_shared_table(const Element& element, const Dimension& dimension,
                         const Definitions& definitions) {
  for (const auto& [other, problem] : definitions.transforms.entries()) {
    if (!other.dimension || !equals_ignoring_case(other.dimension->table, dimension.table) ||
        database_of(other.dimension->connection, definitions) !=
            database_of(dimension.connection, definitions)) {
      continue;
    }
    if (only_adds(dimension) && only_adds(*other.dimension)) continue;
    throw element.error("table", fmt::format("the table {} is already loaded at {}",
                                             show_value(dimension.table), other.dimension->origin));
  }
}

}  // namespace

Attribute values_attribute(Storing& storing) {
  return choice("values", storing.converts, {{"exact", false}, {"convert", true}});
}

Attribute empty_attribute(Storing& storing) {
  return choice("empty", storing.empty_is_null, {{"text", false}, {"null", true}});
}

Dimension read_dimension(Element& element, const std::string& transform,
                         const Definitions& definitions) {
  Dimension dimension;
  dimension.origin = element.origin();
  dimension.table = transform;
  const auto store_connection = [&](const std::string& name) {
    dimension.connection = definitions.connections.at(name).item.name;
  };
  element.read(
      {
          custom("connection", store_connection),
          text("table", dimension.table),
          required(list("key", dimension.key)),
          text("technical-key", dimension.technical_key),
          text("version", dimension.version),
          text("start", dimension.start),
          text("end", dimension.end),
          text("current", dimension.current),
          flag("unknown-row", dimension.unknown_row),
          custom("unknown-key",
                 [&](const std::string& value) {
                   const auto key = parse_number<int32_t>(value);
                   if (!key || *key > 1) fail("'unknown-key' is 1, 0 or a negative whole number");
                   dimension.unknown_key = *key;
                 }),
          custom("first-start",
                 [&](const std::string& value) {
                   dimension.first_starts_late = value == "change";
                   if (!dimension.first_starts_late)
                     dimension.first_start = reading_of("first-start", value);
                 }),
          custom("open-end",
                 [&](const auto& value) { dimension.open_end = reading_of("open-end", value); }),
          text("inserted-at", dimension.inserted_at),
          text("updated-at", dimension.updated_at),
          text("written-at", dimension.written_at),
          values_attribute(dimension.storing),
          empty_attribute(dimension.storing),
          choice(
              "input", dimension.input,
              {{"snapshot", Dimension::Input::Snapshot}, {"changes", Dimension::Input::Changes}}),
          choice("deletes", dimension.close_missing, {{"close", true}, {"keep", false}}),
          percent("max-deletes", dimension.max_deletes_percent),
          text("effective", dimension.effective),
          text("deleted", dimension.deleted),
          text("sequence", dimension.sequence),
      },
      {{"column", Child::Count::Many, [&](Element& child) { read_rule(child, dimension); }}});
  check_input(element, dimension);
  check_roles(element, dimension);
  check_bounds(element, dimension);
  if (element.knows("connection") && element.knows("table")) {
    refuse_shared_table(element, dimension, definitions);
  } else {
    dimension.table.clear();
  }
  return dimension;
}

}  // namespace dimsmith
