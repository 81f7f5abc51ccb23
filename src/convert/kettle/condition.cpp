#include "convert/kettle/condition.h"

#include <algorithm>

namespace dimsmith::kettle {
namespace {

std::string or_false(const std::string& sql, bool nullable) {
  return nullable ? fmt::format("ifNull({}, false)", sql) : sql;
}

std::string grouped(const std::string& sql) {
  return contains(sql, " OR ") || contains(sql, " AND ") ? operand(sql) : sql;
}

Strings list_of(const std::string& text) {
  Strings items(1);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ';' && (at == 0 || text[at - 1] != '\\')) {
      items.emplace_back();
    } else if (text[at] != '\\') {
      items.back() += text[at];
    }
  }
  return items;
}

/// The functions that read both sides as text.
std::string text_test(const std::string& function, const Value& left, const Value& right,
                      const std::optional<std::string>& constant) {
  static const std::map<std::string, std::string> forms = {{"CONTAINS", "position({}, {}) > 0"},
                                                           {"STARTS WITH", "startsWith({}, {})"},
                                                           {"ENDS WITH", "endsWith({}, {})"}};
  if (forms.contains(function)) {
    return fmt::format(fmt::runtime(forms.at(function)), left.sql, right.sql);
  }
  if (!has({"IN LIST", "LIKE", "REGEXP"}, function)) {
    fail("the function {} is not supported", show_value(function));
  }
  if (!constant) fail("{} is supported only with a constant", function);
  if (function == "IN LIST") {
    return fmt::format("{} IN ({})", left.sql, join(spell_each(list_of(*constant), text_literal)));
  }
  const std::string pattern =
      function == "LIKE" ? replace_all(replace_all(*constant, "%", ".*"), "?", ".") : *constant;
  return fmt::format("match({}, {})", left.sql, regex_literal("^(?:" + pattern + ")$"));
}

std::string atom_of(const Xml& condition, const Stream& rows, const Values& values) {
  const std::string function = condition.text("function");
  if (function == "TRUE") return "true";
  if (condition.text("leftvalue").empty()) fail("its condition is empty");
  Field left = rows.field(condition.text("leftvalue"));
  if (function == "IS NULL" || function == "IS NOT NULL") return left.sql + " " + function;

  const Xml exact = condition.child("value");
  const std::string text = exact.flag("isnull") ? "" : exact.text("text");
  const bool is_constant = !text.empty() || condition.text("rightvalue").empty();
  // Kettle saves a constant in the default form of its type, whatever its mask is.
  Value right = is_constant ? values.literal(text, type_named(exact.text("type")))
                            : rows.field(condition.text("rightvalue"));
  if (!has({"=", "<>", "<", "<=", ">", ">="}, function)) {
    return or_false(text_test(function, values.plain_text(left), values.plain_text(right),
                              is_constant ? std::optional(text) : std::nullopt),
                    left.nullable || right.nullable);
  }
  if (is_constant && right.type == ValueType::String) {
    right =
        values.literal(text, left.type == ValueType::Unknown ? right.type : left.type, left.format);
  } else if (right.type != ValueType::Unknown) {
    right = values.convert(right, left.type);
  }
  if (left.type == ValueType::Date || right.type == ValueType::Date) {
    left.sql = values.local(left);
    right.sql = values.local(right);
  } else if (left.ignores_case && !is_numeric(right.type)) {
    left.sql = folded(left);
    right.sql = folded(right);
  }
  return comparison(left, function, right);
}

}  // namespace

std::string comparison(const Value& left, const std::string& sign, const Value& right) {
  if (sign == "=") return same(left, right);
  const std::string a = operand(left.sql);
  const std::string b = operand(right.sql);
  std::string plain = fmt::format("{} {} {}", a, sign, b);
  if (!left.nullable && !right.nullable) return plain;
  if (sign == "<>") return negation(same(left, right));
  if (!right.nullable) return fmt::format("ifNull({}, {})", plain, sign[0] == '<');
  return fmt::format("ifNull({}, isNotNull({}) {} isNotNull({}))", plain, left.sql, sign,
                     right.sql);
}

std::string negation(const std::string& condition) {
  if (condition.starts_with("NOT ") && operand(condition.substr(4)) == condition.substr(4)) {
    return condition.substr(4);
  }
  const size_t space = condition.find(' ');
  const std::string first = condition.substr(0, space);
  if (is_mark(first) && condition == first + " IS NULL") return first + " IS NOT NULL";
  if (is_mark(first) && condition == first + " IS NOT NULL") return first + " IS NULL";
  return "NOT " + operand(condition);
}

std::string regex_literal(const std::string& pattern) {
  const auto refuse = [&](std::string_view part) {
    fail("{} in the regular expression {} is not supported", part, show_value(pattern));
  };
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = std::string_view(pattern).substr(at);
    if (rest[0] == '\\' && ++at < pattern.size() &&
        contains("123456789GZRXhHkvVu", rest.substr(1, 1))) {
      refuse(rest.substr(0, 2));
    }
    for (const std::string_view part : {"(?=", "(?!", "(?<", "(?>", "*+", "++", "?+", "&&"}) {
      if (rest.starts_with(part)) refuse(part);
    }
  }
  // In Java a dot is no line break.
  return text_literal((contains(pattern, ".") ? "(?-s)" : "") + pattern);
}

Value condition_of(const Xml& condition, const Stream& rows, const Values& values) {
  const std::vector<Xml> parts = condition.all("conditions/condition");
  std::string sql = parts.empty() ? atom_of(condition, rows, values) : "";
  std::string last_joint;
  // Kettle goes from left to right, and AND binds no tighter than OR.
  for (const Xml& part : parts) {
    std::string next = condition_of(part, rows, values).sql;
    std::string joint(trim(part.text("operator")));
    if (!sql.empty() && joint.ends_with(" NOT")) {
      joint.resize(joint.size() - 4);
      next = negation(next);
    }
    if (sql.empty()) {
      sql = next;
    } else if (joint == "XOR") {
      sql = fmt::format("xor({}, {})", sql, next);
    } else if (joint == "AND" || joint == "OR") {
      sql = fmt::format("{} {} {}", joint == last_joint ? sql : grouped(sql), joint, grouped(next));
      last_joint = joint;
    }
  }
  return {condition.flag("negated") ? negation(sql) : sql, ValueType::Boolean, false};
}

}  // namespace dimsmith::kettle
