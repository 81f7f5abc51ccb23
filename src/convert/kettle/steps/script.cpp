#include <algorithm>

#include "convert/kettle/condition.h"
#include "convert/kettle/expression.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

using enum ValueType;
using Kind = Expression::Kind;

const Value kNull{"NULL"};

/// Follows a script's assignments, and keeps each variable as a value of the row.
class Script {
 public:
  Script(const Step& step, Stream& rows) : step_(step), fields_(rows), rows_(rows) {}

  void run(const Expression& statement) {
    if (statement.kind == Kind::If) return branch(statement);
    if (statement.kind == Kind::Block) {
      for (const Expression& each : statement.operands) run(each);
    } else if (statement.text == "trans_Status") {
      fail("trans_Status is not supported");
    } else if (!statement.operands.empty()) {
      variables_[statement.text] = rows_.define(statement.text, value_of(statement.operands[0]));
    }
  }

  /// A variable that is set only for some rows would keep an earlier row's value for the others.
  Value variable(const std::string& name) const {
    const auto found = variables_.find(name);
    if (found == variables_.end()) return fields_.field(name);
    if (!found->second) fail("the variable {} is not set for every row", name);
    return *found->second;
  }

 private:
  using Variables = std::map<std::string, std::optional<Value>>;

  void branch(const Expression& statement) {
    const Field condition = rows_.define("condition", {test(statement.operands[0])});
    const Variables before = variables_;
    run(statement.operands[1]);
    Variables if_true = std::exchange(variables_, before);
    run(statement.operands[2]);
    for (const auto& [name, value] : variables_) if_true.try_emplace(name, unset(name));
    for (const auto& [name, value] : if_true) {
      std::optional<Value>& other = variables_.try_emplace(name, unset(name)).first->second;
      if (!value || !other) {
        other.reset();
      } else if (value->sql != other->sql) {
        other = rows_.define(name, choice(condition.sql, *value, *other));
      }
    }
  }

  std::optional<Value> unset(const std::string& name) const {
    return fields_.knows(name) ? std::optional(fields_.field(name)) : std::nullopt;
  }

  static Value choice(const std::string& condition, const Value& a, const Value& b) {
    const bool are_numbers = is_numeric(a.type) && is_numeric(b.type);
    if (a.type != b.type && a.type != Unknown && b.type != Unknown && !are_numbers) {
      fail("a value has different types in the branches of a condition");
    }
    if (are_numbers && a.type != b.type) {
      return {fmt::format("if({}, toFloat64({}), toFloat64({}))", condition, a.sql, b.sql), Number,
              a.nullable || b.nullable};
    }
    return {fmt::format("if({}, {}, {})", condition, a.sql, b.sql),
            a.type == Unknown ? b.type : a.type, a.nullable || b.nullable};
  }

  /// Kettle hands a field to a script as an object, which is true whatever it holds.
  bool is_field(const Expression& expression) const {
    return expression.kind == Kind::Name && !variables_.contains(expression.text) &&
           !has({"null", "true", "false"}, expression.text);
  }

  std::string test(const Expression& expression) {
    const Value value = value_of(expression);
    if (value.type != Boolean || is_field(expression)) fail("a condition must be a comparison");
    return value.nullable ? fmt::format("ifNull({}, false)", value.sql) : value.sql;
  }

  /// JavaScript reckons with null as 0.
  static Value number(const Value& value) {
    if (value.type == Date || value.type == Binary)
      fail("arithmetic is supported only for numbers");
    const bool is_ready = value.type == Integer || value.type == Number;
    const std::string sql = is_ready ? value.sql : fmt::format("toFloat64({})", value.sql);
    return {value.nullable ? fmt::format("ifNull({}, 0)", sql) : operand(sql),
            is_ready ? value.type : Number, false};
  }

  static std::string text(const Value& value) {
    if (value.type == Date || value.type == Binary)
      fail("only text and numbers can be joined to text");
    const std::string sql =
        value.type == String
            ? value.sql
            : fmt::format(
                  fmt::runtime(value.type == Boolean ? "toString(toBool({}))" : "toString({})"),
                  value.sql);
    return value.nullable ? fmt::format("ifNull({}, 'null')", sql) : sql;
  }

  Value equality(const Expression& expression, const Value& a, const Value& b) const {
    const std::string& sign = expression.text;
    const auto fields = std::ranges::count_if(
        expression.operands, [&](const Expression& each) { return is_field(each); });
    const bool has_null = a.sql == kNull.sql || b.sql == kNull.sql;
    if (!has_null && (fields == 2 || (fields == 1 && sign.size() == 3))) {
      fail("{} compares a field as an object, and not its value", sign);
    }
    const bool has_empty = a.sql == "''" || b.sql == "''";
    const std::string equal =
        has_null || has_empty
            ? operand(a.sql == kNull.sql || a.sql == "''" ? b.sql : a.sql) + " IS NULL"
            : same(a, b);
    return {sign[0] == '!' ? negation(equal) : equal, Boolean, false};
  }

  Value operation(const Expression& expression) {
    const std::string& sign = expression.text;
    const std::vector<Expression>& operands = expression.operands;
    if (sign == "?") return choice(test(operands[0]), value_of(operands[1]), value_of(operands[2]));
    if (sign == "!") return {negation(test(operands[0])), Boolean, false};
    if (sign == "&&" || sign == "||") {
      return {fmt::format("{} {} {}", operand(test(operands[0])), sign == "&&" ? "AND" : "OR",
                          operand(test(operands[1]))),
              Boolean, false};
    }
    const Value a = value_of(operands[0]);
    if (operands.size() == 1) return {"-" + number(a).sql, number(a).type, false};
    const Value b = value_of(operands[1]);
    if (sign.starts_with("==") || sign.starts_with("!=")) return equality(expression, a, b);
    const bool has_text = a.type == String || b.type == String;
    if (sign == "+" && has_text)
      return {fmt::format("concat({}, {})", text(a), text(b)), String, false};
    const bool is_unsure = !is_numeric(a.type) && !is_numeric(b.type);
    if (sign[0] == '<' || sign[0] == '>') {
      if (is_unsure) fail("{} is supported only beside a number", sign);
      return {fmt::format("{} {} {}", number(a).sql, sign, number(b).sql), Boolean, false};
    }
    if (sign == "+" && is_unsure)
      fail("+ may add or join, since the types of both sides are not known");
    const bool is_whole = a.type == Integer && b.type == Integer && sign != "/";
    return {fmt::format("{} {} {}", number(a).sql, sign, number(b).sql),
            is_whole ? Integer : Number, false};
  }

  Value call(const Expression& expression) {
    static const std::map<std::string, std::string> of_text = {{"upper", "upperUTF8({})"},
                                                               {"toUpperCase()", "upperUTF8({})"},
                                                               {"lower", "lowerUTF8({})"},
                                                               {"toLowerCase()", "lowerUTF8({})"}};
    static const std::map<std::string, std::string> of_numbers = {{"Math.floor", "floor({})"},
                                                                  {"Math.ceil", "ceil({})"},
                                                                  {"Math.round", "floor({} + 0.5)"},
                                                                  {"Math.abs", "abs({})"}};
    static const std::map<std::string, ValueType> getters = {
        {"getString()", String}, {"getInteger()", Integer}, {"getNumber()", Number}};
    const std::string& name = expression.text;
    const std::vector<Expression>& operands = expression.operands;
    if (operands.empty()) fail("{} is not supported", show_value(name));
    Value value = value_of(operands[0]);
    if (operands.size() == 1 && getters.contains(name)) {
      value = step_.values.convert(value, getters.at(name));
      return value.type == String ? value : number(value);
    }
    if (operands.size() == 1 && of_numbers.contains(name)) {
      return {fmt::format(fmt::runtime(of_numbers.at(name)), number(value).sql), Number, false};
    }
    value.type = String;
    if (operands.size() == 1 && of_text.contains(name)) {
      value.sql = fmt::format(fmt::runtime(of_text.at(name)), value.sql);
    } else if (operands.size() == 1 && (name == "trim" || name == "trim()")) {
      value = trimmed(value, "both");
    } else if (name == "length") {
      value = {fmt::format("lengthUTF8({})", value.sql), Integer, value.nullable};
    } else {
      fail("{} is not supported", show_value(name));
    }
    return value;
  }

  Value value_of(const Expression& expression) {
    const std::string& text = expression.text;
    switch (expression.kind) {
      case Kind::Number:
        return step_.values.literal(text, parse_number<int64_t>(text) ? Integer : Number);
      case Kind::Text: return {text_literal(text), String, false};
      case Kind::Name:
        if (text == "true" || text == "false") return {text, Boolean, false};
        return text == "null" ? kNull : variable(text);
      case Kind::Operator: return operation(expression);
      default: return call(expression);
    }
  }

  const Step& step_;
  const Stream fields_;
  Stream& rows_;
  Variables variables_;  ///< Nothing for one that is not set in every branch.
};

Value as_field(const Step& step, Value value, ValueType type) {
  // A script's numbers are cut, not rounded, and print without a closing .0.
  if (value.type == Number && type == Integer)
    return {fmt::format("toInt64({})", value.sql), type, value.nullable};
  if (value.type == Number && type == String)
    return {fmt::format("toString({})", value.sql), type, value.nullable};
  if (value.type == Boolean && type == String)
    return {fmt::format("toString(toBool({}))", value.sql), type, value.nullable};
  if (value.type == Boolean && type == Boolean) value.sql = fmt::format("toBool({})", value.sql);
  return step.values.convert(value.type == String ? null_if_empty(value) : value, type);
}

}  // namespace

void run_script(Step& step) {
  Stream rows = step.input();
  Script script(step, rows);
  for (const Xml& each : step.xml.all("jsScripts/jsScript")) {
    const std::string kind = each.text("jsScript_type");
    if (kind == "-1") continue;
    const Expression program =
        with_context("its script", [&] { return parse_script(each.text("jsScript_script")); });
    if (kind != "0" && !program.operands.empty()) fail("it has a start or end script");
    with_context("its script", [&] { script.run(program); });
  }
  for (const Xml& listed : step.xml.all("fields/field")) {
    const std::string name = listed.text("name");
    const std::string rename = listed.text("rename").empty() ? name : listed.text("rename");
    Value value = as_field(step, script.variable(name), type_named(listed.text("type")));
    value.name.clear();
    listed.flag("replace")
        ? rows.replace(rows.knows(name) || !rows.knows(rename) ? name : rename, value)
        : rows.add(rename, value);
  }
  step.output(rows);
}

}  // namespace dimsmith::kettle
