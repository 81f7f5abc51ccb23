#include "transform/row_wise.h"

#include <algorithm>
#include <cctype>

namespace dimsmith {
namespace {

/// Words in lower case, and other characters one by one. Strings and comments are left out, and a
/// quoted name begins with a backtick.
Strings words_and_signs(const std::string& sql) {
  const auto in_word = [&](size_t at) {
    const auto c = static_cast<unsigned char>(sql[at]);
    return std::isalnum(c) != 0 || c == '_' || c >= 0x80;
  };
  Strings tokens;
  for (size_t at = 0, end = 1; at < sql.size(); at = end++) {
    if (sql.compare(at, 2, "--") == 0 || sql.compare(at, 2, "/*") == 0) {
      end = std::min(sql.find(sql[at] == '-' ? "\n" : "*/", at), sql.size()) +
            (sql[at] == '-' ? 0 : 2);
    } else if (contains("'\"`", sql.substr(at, 1))) {
      while (end < sql.size() && sql[end] != sql[at]) end += sql[end] == '\\' ? 2 : 1;
      if (sql[at] != '\'') tokens.push_back("`" + to_lower(sql.substr(at + 1, end - at - 1)));
      ++end;
    } else if (!trim(sql.substr(at, 1)).empty()) {
      while (in_word(at) && in_word(end)) ++end;
      tokens.push_back(to_lower(sql.substr(at, end - at)));
    }
  }
  return tokens;
}

bool looks_at_other_rows(std::string function, const Strings& aggregates) {
  for (const char* start : {"neighbor", "running", "rownumberin"}) {
    if (function.starts_with(start)) return true;
  }
  const Strings combinators = {"if",    "array", "map",     "distinct", "ornull", "ordefault",
                               "state", "merge", "foreach", "resample", "argmin", "argmax"};
  while (!has(aggregates, function)) {
    const auto last = std::ranges::find_if(
        combinators, [&](const auto& each) { return function.ends_with(each); });
    if (last == combinators.end()) return false;
    function.resize(function.size() - last->size());
  }
  return true;
}

}  // namespace

bool is_row_wise(Engine& engine, const Transform& transform, const Source& source) {
  if (transform.select.empty()) return true;
  Strings tokens = words_and_signs(transform.select.render([](std::string_view) { return "''"; }));
  tokens.emplace_back();
  const Strings aggregates =
      spell_each(engine.texts("SELECT lower(name) FROM system.functions WHERE is_aggregate"),
                 [](const TextRow& row) { return row.at(0).value(); });
  const std::string name = to_lower(source.name);
  bool leads = false;
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    const bool is_call = tokens[i + 1] == "(";
    if (has({"select", "group", "distinct", "over", "limit", "offset", "fetch", "paste"}, token))
      return false;
    if (is_call ? looks_at_other_rows(token, aggregates) : token == "right" || token == "full")
      return false;
    if ((token != name && token != "`" + name) || tokens[i + 1] == ".") continue;
    if (leads && has({"from", "join", "in", ","}, tokens[i - 1])) return false;
    leads = leads || tokens[i - 1] == "from";
  }
  return leads;
}

}  // namespace dimsmith
