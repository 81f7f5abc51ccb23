#include <algorithm>

#include "base/error.h"
#include "convert/foreign_file.h"
#include "convert/kettle/connections.h"
#include "convert/kettle/job_entry.h"
#include "convert/kettle/values.h"
#include "project/variables.h"

/// The entries that become SQL.
namespace dimsmith::kettle {
namespace {

constexpr size_t kNotFound = std::string::npos;

size_t past(const std::string& script, std::string_view mark, size_t from) {
  const size_t found = script.find(mark, from);
  return found == kNotFound ? script.size() : found + mark.size();
}

size_t quote_end(const std::string& script, size_t at, bool has_escapes) {
  const char mark = script[at];
  for (++at; at < script.size(); ++at) {
    if (script[at] == mark && script.substr(at + 1, 1) != std::string(1, mark)) return at + 1;
    if (script[at] == mark || (has_escapes && script[at] == '\\')) ++at;
  }
  return script.size();
}

std::string paste_without_secrets(const JobEntry& entry, const std::string& text) {
  if (names_a_password(text)) fail("a password's variable can only stand inside a plain string");
  return entry.scope.paste(text);
}

/// A script as a <sql> takes it. Kettle drops the comments of one that it splits, whatever they
/// mean to the server. A variable inside a plain string can stay one; any other is pasted.
std::string script_for(const JobEntry& entry, const Link& link, const std::string& script) {
  const bool splits = !entry.xml.flag("sendOneStatement");
  const bool pastes = entry.xml.flag("useVariableSubstitution");
  const bool has_dollar_quotes = contains(script, "$$") || (link.scheme == "postgresql" && !splits);
  std::string made;
  std::string code;
  const auto flush = [&] {
    made += literally(pastes ? paste_without_secrets(entry, code) : code);
    code.clear();
  };
  for (size_t at = 0, end = 0; at < script.size(); at = end) {
    const std::string_view rest = std::string_view(script).substr(at);
    const bool is_line =
        rest.starts_with("--") || (rest.starts_with('#') && link.scheme == "mysql");
    const bool is_comment = is_line || rest.starts_with("/*");
    end = is_line                  ? std::min(script.find('\n', at), script.size())
          : rest.starts_with("/*") ? past(script, "*/", at + 2)
          : contains("'\"`", rest.substr(0, 1))
              ? quote_end(script, at, link.scheme == "mysql" || link.scheme == "clickhouse")
              : at + 1;
    const std::string token = script.substr(at, end - at);
    if (is_comment && splits && !rest.starts_with("/*+")) continue;
    const bool may_keep = pastes && !has_dollar_quotes && token.size() > 2 &&
                          token.front() == '\'' && (at == 0 || !is_word_character(script[at - 1]));
    const std::string kept =
        may_keep ? keep_without_secrets(entry, token.substr(1, token.size() - 2)) : "";
    if (!contains(kept, "${") || kept.find_first_of("'\\") != kNotFound) {
      code += token;
      continue;
    }
    flush();
    made += "'" + kept + "'";
  }
  flush();
  return std::string(trim(made));
}

/// Our sessions are in UTC. Kettle's are in MySQL's own zone, or on PostgreSQL in the JVM's.
std::string zone_statement(const Link& link, const std::string& zone) {
  if (link.scheme == "mysql") return "SET time_zone = DEFAULT";
  if (link.scheme != "postgresql" || zone.empty()) return "";
  const bool is_offset = zone.starts_with('+') || zone.starts_with('-');
  return fmt::format("SET TIME ZONE {}{}", is_offset ? "INTERVAL " : "", enclose(zone, '\''));
}

/// SQL for Kettle's text.
std::string string_of(const JobEntry& entry, const std::string& text) {
  const std::string kept = keep_without_secrets(entry, text);
  if (kept.find_first_of("'\\") == kNotFound) return "'" + kept + "'";
  return text_literal(paste_without_secrets(entry, text));
}

std::string string_test(const std::string& value, const std::string& other,
                        const std::string& condition) {
  const std::string in_list =
      fmt::format("has(arrayMap(x -> trimBoth(x), splitByChar(',', {})), {})", other, value);
  const std::map<std::string, std::string> tests = {
      {"equal", value + " = " + other},
      {"different", value + " != " + other},
      {"contains", fmt::format("position({}, {}) > 0", value, other)},
      {"notcontains", fmt::format("position({}, {}) = 0", value, other)},
      {"startswith", fmt::format("startsWith({}, {})", value, other)},
      {"notstatwith", fmt::format("NOT startsWith({}, {})", value, other)},
      {"endswith", fmt::format("endsWith({}, {})", value, other)},
      {"notendwith", fmt::format("NOT endsWith({}, {})", value, other)},
      {"regexp", fmt::format("match({}, concat('(?-s)^(?:', {}, ')$'))", value, other)},
      {"inlist", in_list},
      {"notinlist", "NOT " + in_list}};
  return tests.at(tests.contains(condition) ? condition : "equal");
}

std::string number_test(const JobEntry& entry, const std::string& text) {
  const auto number = [](const std::string& sql) {
    const std::string inside = replace_all(sql, "'", "");
    return parse_number<int32_t>(inside) ? inside : "toFloat64(trimBoth(" + sql + "))";
  };
  const auto option = [&](const char* name) { return string_of(entry, entry.xml.text(name)); };
  const std::string condition = to_lower(entry.xml.text("successnumbercondition"));
  const std::string value = number(text);
  if (condition == "between") {
    return fmt::format("{0} BETWEEN {1} AND {2} AND {1} < {2}", value, number(option("minvalue")),
                       number(option("maxvalue")));
  }
  if (condition.ends_with("inlist")) {
    return fmt::format("{}has(arrayMap(x -> {}, splitByChar(',', {})), {})",
                       condition == "inlist" ? "" : "NOT ", number("x"), option("comparevalue"),
                       value);
  }
  const std::map<std::string, std::string> signs = {{"different", "!="},
                                                    {"smaller", "<"},
                                                    {"smallequal", "<="},
                                                    {"greater", ">"},
                                                    {"greaterequal", ">="}};
  return fmt::format("{} {} {}", value, signs.contains(condition) ? signs.at(condition) : "=",
                     number(option("comparevalue")));
}

std::string condition_of(const JobEntry& entry) {
  const Xml& xml = entry.xml;
  if (to_lower(xml.text("valuetype")) != "variable") fail("it tests a field of a result's rows");
  std::string text(trim(xml.text("variablename")));
  if (text.empty()) fail("it names no variable");
  if (!contains(text, "${") && !contains(text, "%%")) text = "${" + text + "}";
  const std::string name = text.size() > 4 || text.ends_with('}')
                               ? text.substr(2, text.size() - (text.ends_with('}') ? 3 : 4))
                               : text;
  const bool is_unset = !entry.scope.is_set(name) && name.find_first_of("${}%") == kNotFound;

  // The project's user may set what was not set; Kettle reads an unset variable as its own name.
  std::string given = "''";
  if (is_unset && entry.scope.mode() == Scope::Mode::Keep) {
    given = replace_all(entry.scope.keep("${" + name + "}"), "}", ":-}");
  }
  if (xml.flag("successwhenvarset")) return is_unset ? given + " != ''" : "true";
  const std::string value = is_unset
                                ? fmt::format("if({0} = '', {1}, {0})", given, text_literal(text))
                                : string_of(entry, text);

  const std::string type = to_lower(xml.text("fieldtype"));
  if (type == "datetime") fail("it compares dates");
  if (type == "number") return number_test(entry, value);
  if (type == "boolean") {
    std::string is_true = fmt::format("lower({}) IN ('y', 'yes', 'true', '1')", value);
    if (to_lower(xml.text("successbooleancondition")) != "false") return is_true;
    return fmt::format("{} != '' AND NOT {}", value, is_true);
  }
  const std::string condition = to_lower(xml.text("successcondition"));
  const std::string other = string_of(entry, xml.text("comparevalue"));
  return string_test(is_unset && condition == "equal" ? given : value, other, condition);
}

}  // namespace

Tag convert_sql_entry(JobEntry& entry) {
  NewProject& project = entry.conversion.project;
  const Link link = Connections(entry.root, entry.scope, project).use(entry.xml.text("connection"));
  std::string script = entry.xml.text("sql");
  if (entry.xml.flag("sqlfromfile")) {
    const fs::path file = entry.scope.locate(entry.xml.text("sqlfilename"));
    script = replace_all(read_foreign_file(file), "\r\n", "\n");
    if (script.starts_with("\xEF\xBB\xBF")) script.erase(0, 3);
    if (entry.scope.mode() == Scope::Mode::Keep) {
      project.note(fmt::format("the SQL of {} was copied into its job", file.filename().string()));
    }
  }
  Tag tag{.name = "sql", .attributes = {{"connection", link.name}}};
  tag.text = script_for(entry, link, script);
  if (tag.text.find_first_not_of("; \t\n") == kNotFound) fail("it has no SQL");
  std::string delimiter = ";";
  if (entry.xml.flag("sendOneStatement") && link.scheme == "mysql") {
    // Kettle's other drivers split such a text themselves, as we do.
    for (delimiter = "//"; contains(tag.text, delimiter);) delimiter += "/";
    tag.set("delimiter", delimiter);
  }
  if (const std::string zone = zone_statement(link, project.options().timezone); !zone.empty()) {
    tag.text = zone + delimiter + "\n" + tag.text;
  }
  return tag;
}

Tag convert_test_entry(JobEntry& entry) { return {.name = "test", .text = condition_of(entry)}; }

}  // namespace dimsmith::kettle
