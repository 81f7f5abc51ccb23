#include "convert/foreign_sql.h"

#include <algorithm>
#include <cctype>

#include "engine/sql.h"
#include "project/variables.h"

namespace dimsmith {
namespace {

const Strings kConstants = {"null",         "true",         "false",
                            "current_date", "current_time", "current_timestamp",
                            "current_user", "localtime",    "localtimestamp",
                            "utc_date",     "utc_timestamp"};

/// The reserved words of any dialect that people also give to columns and tables.
constexpr std::string_view kReserved =
    "add all alter and any array as asc before between both by call case cast change char "
    "character check collate column condition "
    "constraint convert create cross cube current_date cursor database dec decimal default delete "
    "desc describe distinct div do double drop "
    "each else empty end except exists exit explain false fetch final first float for force "
    "foreign format from full function generated get global "
    "grant group groups having if ignore in index inf inner insert int integer intersect interval "
    "into is join key keys kill lag last lead leave left like "
    "limit linear lines load lock long loop match mod nan natural not null numeric of offset on "
    "only option or order out outer over partition "
    "precision primary procedure purge range rank read real recursive references release rename "
    "repeat replace require return right row rows sample "
    "schema select semi separator set settings show signal some specific sql ssl system table then "
    "to top trigger true union unique update usage use "
    "user using values virtual when where window with write";

}  // namespace

std::string without_quoted_text(std::string_view sql) {
  std::string bare;
  while (bare.size() < sql.size()) {
    const std::string_view rest = sql.substr(bare.size());
    const char c = rest.front();
    size_t length = 1;
    char shown = std::isspace(static_cast<unsigned char>(c)) != 0 ? ' ' : c;
    if (c == '\'' || c == '"' || c == '`') {
      while (length < rest.size() && rest[length] != c) length += rest[length] == '\\' ? 2 : 1;
      ++length;
    } else if (rest.starts_with("-- ") || rest.starts_with("/*")) {
      length = c == '-' ? rest.find('\n') : std::min(rest.find("*/"), rest.size()) + 2;
      shown = ' ';
    }
    bare.append(std::min(length, rest.size()), shown);
  }
  return bare;
}

Strings split_outside_brackets(std::string_view sql, char separator) {
  const std::string bare = without_quoted_text(sql);
  Strings parts;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < bare.size(); ++at) {
    if (bare[at] == '(' || bare[at] == '[') ++depth;
    if (bare[at] == ')' || bare[at] == ']') --depth;
    if (bare[at] != separator || depth != 0) continue;
    parts.emplace_back(trim(sql.substr(start, at - start)));
    start = at + 1;
  }
  parts.emplace_back(trim(sql.substr(start)));
  return parts;
}

std::string identifier_in(std::string_view sql, std::string_view scheme) {
  if (sql.empty()) return "";
  if (sql.front() == '`' || (sql.front() == '"' && scheme != "mysql")) {
    const bool is_one_name = sql.size() > 2 && sql.find(sql.front(), 1) == sql.size() - 1;
    return is_one_name ? std::string(sql.substr(1, sql.size() - 2)) : "";
  }
  const auto is_of_name = [](char c) {
    return is_word_character(c) || contains("${}", {&c, 1}) || static_cast<unsigned char>(c) > 127;
  };
  const bool is_constant =
      parse_number<double>(sql) || sql.starts_with("0x") || has(kConstants, to_lower(sql));
  if (is_constant || !std::ranges::all_of(sql, is_of_name)) return "";
  return scheme == "postgresql" && !contains(sql, "${") ? to_lower(sql) : std::string(sql);
}

SelectItem::SelectItem(const std::string& sql, std::string_view scheme)
    : value(sql), name(identifier_in(sql, scheme)), is_column(!name.empty()) {
  if (is_column) return;
  const size_t as = to_lower(without_quoted_text(sql)).rfind(" as ");
  if (as != std::string::npos) name = identifier_in(trim(sql.substr(as + 4)), scheme);
  if (!name.empty()) value.resize(as);
  const Strings parts = split_outside_brackets(sql, '.');
  if (name.empty() && parts.size() == 2 && !identifier_in(parts[0], scheme).empty())
    name = identifier_in(parts[1], scheme);
}

bool SelectItem::takes_alias() const {
  return !is_star() && (!name.empty() || split_outside_brackets(value, ' ').size() == 1);
}

std::vector<SelectItem> items_in(std::string_view list, std::string_view scheme) {
  std::vector<SelectItem> items;
  for (const std::string& item : split_outside_brackets(list, ','))
    items.emplace_back(item, scheme);
  return items;
}

std::vector<SelectItem> items_selected_by(std::string_view query, std::string_view scheme) {
  constexpr std::string_view kSelect = "select";
  const std::string bare = without_quoted_text(query);
  const size_t from = find_word(bare, "from");
  if (find_word(bare, kSelect) != 0 || from == std::string::npos) return items_in("*", scheme);
  return items_in(query.substr(kSelect.size(), from - kSelect.size()), scheme);
}

std::string name_in_sql(std::string_view name, std::string_view scheme) {
  const bool is_plain = is_variable_name(name) && std::isdigit(name.front()) == 0 &&
                        find_word(kReserved, name) == std::string_view::npos &&
                        !has(kConstants, to_lower(name)) &&
                        (scheme != "postgresql" || name == to_lower(name));
  if (is_plain) return std::string(name);
  if (scheme.starts_with("clickhouse")) return sql::name(name);
  return enclose(name, scheme == "mysql" ? '`' : '"');
}

}  // namespace dimsmith
