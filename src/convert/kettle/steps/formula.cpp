#include <algorithm>

#include "convert/kettle/expression.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

using enum ValueType;
using Kind = Expression::Kind;

struct Function {
  std::string takes;  ///< A letter for each argument: text, number, date or anything.
  std::string form;
  ValueType type;
};

const std::map<std::string, Function> kFunctions = {
    {"true", {"", "true", Boolean}},
    {"false", {"", "false", Boolean}},
    {"not", {"a", "not({0})", Boolean}},
    {"isblank", {"a", "isNull({0})", Boolean}},
    {"upper", {"t", "upperUTF8({0})", String}},
    {"lower", {"t", "lowerUTF8({0})", String}},
    {"trim", {"t", R"(trim(replaceRegexpAll({0}, '\\s+', ' ')))", String}},
    {"len", {"t", "lengthUTF8({0})", Integer}},
    {"left", {"tn", "leftUTF8({0}, {1})", String}},
    {"right", {"tn", "rightUTF8({0}, {1})", String}},
    {"mid", {"tnn", "substringUTF8({0}, {1}, {2})", String}},
    {"substitute", {"ttt", "replaceAll({0}, {1}, {2})", String}},
    {"year", {"d", "toYear({0})", Integer}},
    {"month", {"d", "toMonth({0})", Integer}},
    {"day", {"d", "toDayOfMonth({0})", Integer}},
};

/// A formula reckons in decimals, so 0.1 * 3 is 0.3.
class Formula {
 public:
  Formula(const Stream& rows, const Values& values) : rows_(rows), values_(values) {}

  Value value_of(const Expression& expression) const {
    const std::string& text = expression.text;
    if (expression.kind == Kind::Name) return rows_.field(text);
    if (expression.kind == Kind::Text) return {text_literal(text), String, false};
    if (expression.kind == Kind::Number)
      return values_.literal(text, parse_number<int64_t>(text) ? Integer : BigNumber);
    std::vector<Value> operands;
    for (const Expression& each : expression.operands) operands.push_back(value_of(each));
    Value value =
        expression.kind == Kind::Call ? call(to_lower(text), operands) : operation(text, operands);
    value.nullable = std::ranges::any_of(operands, &Value::nullable);
    return value;
  }

 private:
  static std::string decimal(const Value& value) {
    return fmt::format("toDecimal256(toString({}), 18)", value.sql);
  }

  static std::string number(const Value& value) {
    if (value.type == Date || value.type == Boolean)
      fail("arithmetic is supported only for numbers");
    return value.type == Integer || value.type == BigNumber ? operand(value.sql) : decimal(value);
  }

  static std::string text(const Value& value) {
    if (value.type == Date || value.type == Boolean)
      fail("only text and numbers can be joined to text");
    return value.type == String ? value.sql : fmt::format("toString({})", value.sql);
  }

  Value operation(const std::string& sign, const std::vector<Value>& operands) const {
    const Value& a = operands[0];
    const Value& b = operands.back();
    const ValueType type = a.type == Integer && b.type == Integer ? Integer : BigNumber;
    if (operands.size() == 1) return {"-" + number(a), type};
    if (sign == "&") return call("concatenate", operands);
    if (sign == "/") return {fmt::format("{} / {}", decimal(a), number(b)), BigNumber};
    if (contains("+-*", sign)) return {fmt::format("{} {} {}", number(a), sign, number(b)), type};
    const bool is_float = a.type != Integer && a.type != String && b.type == BigNumber;
    return {fmt::format("{} {} {}", is_float ? number(a) : operand(a.sql), sign, operand(b.sql)),
            Boolean};
  }

  Value call(const std::string& name, const std::vector<Value>& arguments) const {
    if (name == "concatenate" && !arguments.empty()) {
      return {fmt::format("concat({})", join(spell_each(arguments, text))), String};
    }
    if ((name == "and" || name == "or") && arguments.size() > 1) {
      return {fmt::format("{}({})", name, join(spell_each(arguments, std::mem_fn(&Value::sql)))),
              Boolean};
    }
    if (name == "abs" && arguments.size() == 1) {
      return {fmt::format("abs({})", number(arguments[0])),
              arguments[0].type == Integer ? Integer : BigNumber};
    }
    if (name == "if" && arguments.size() == 2 && arguments[1].type == String) {
      // It gives FALSE, which the step writes as Java does.
      return call(name, {arguments[0], arguments[1], {"'false'", String}});
    }
    if (name == "if" && arguments.size() == 3) {
      const Value& a = arguments[1];
      const Value& b = arguments[2];
      const bool reckons = a.type != b.type && (is_numeric(a.type) || is_numeric(b.type));
      return {fmt::format("if({}, {}, {})", arguments[0].sql, reckons ? decimal(a) : a.sql,
                          reckons ? decimal(b) : b.sql),
              reckons             ? BigNumber
              : a.type == Unknown ? b.type
                                  : a.type};
    }
    const auto found = kFunctions.find(name);
    if (found == kFunctions.end() || found->second.takes.size() != arguments.size()) {
      fail("the function {} with {} is not supported", name,
           count_of(arguments.size(), "argument"));
    }
    const auto& [takes, form, type] = found->second;
    Strings sql(3);
    for (size_t i = 0; i < takes.size(); ++i) {
      const Value& each = arguments[i];
      sql[i] = takes[i] == 't'   ? text(each)
               : takes[i] == 'd' ? values_.local(each)
               : takes[i] == 'n' ? values_.convert(each, Integer).sql
                                 : each.sql;
    }
    return {fmt::format(fmt::runtime(form), sql[0], sql[1], sql[2]), type};
  }

  const Stream& rows_;
  const Values& values_;
};

}  // namespace

void apply_formulas(Step& step) {
  Stream rows = step.input();
  for (const Xml& listed : step.xml.all("formula")) {
    const std::string name = listed.text("field_name");
    Value value = step.attempt([&] {
      return with_context("the formula of " + show_value(name), [&] {
        const Value result =
            Formula(rows, step.values).value_of(parse_formula(listed.text("formula_string")));
        return step.values.convert(result.type == String ? null_if_empty(result) : result,
                                   type_named(listed.text("value_type")));
      });
    });
    value.name.clear();
    const std::string replaced = listed.text("replace_field");
    replaced.empty() ? rows.add(name, value) : rows.replace(replaced, value);
  }
  step.output(rows);
}

}  // namespace dimsmith::kettle
