#include "engine/conversion.h"

#include <fmt/core.h>

#include "engine/sql.h"

namespace dimsmith {
namespace {

std::string as_text(const std::string& value, const Type& type) {
  if (type.kind == Kind::Nested) return fmt::format("toJSONString({})", value);
  // toString would cut a FixedString's trailing zero bytes.
  if (type.kind == Kind::String) return fmt::format("concat({}, '')", value);
  if (type.kind == Kind::DateTime) return fmt::format("toString({}, 'UTC')", value);
  return fmt::format("toString({})", value);
}

/// JSON keys are strings, and JSONExtract takes no other kind of Map.
std::string with_string_keys(std::string type) {
  constexpr std::string_view kMap = "Map(";
  for (size_t at = 0; (at = type.find(kMap, at)) != std::string::npos;) {
    at += kMap.size();
    size_t end = at;
    for (int depth = 0; end < type.size() && (depth > 0 || type[end] != ','); ++end) {
      depth += static_cast<int>(type[end] == '(') - static_cast<int>(type[end] == ')');
    }
    type.replace(at, end - at, "String");
  }
  return type;
}

/// Parsing only ever drops digits, so a number survived it if these did.
std::string significant_digits(const std::string& text) {
  return fmt::format("trim(BOTH '0' FROM replaceAll(extract({}, '^[+-]?([0-9.]*)'), '.', ''))",
                     text);
}

Conversion parse_decimal(const std::string& text, const Type& to) {
  const std::string value = fmt::format("accurateCastOrNull({}, {})", text, sql::text(to.name));
  const std::string printed = fmt::format("toString({})", value);
  // The cast checks the width of the underlying integer, not the precision.
  const std::string too_large = fmt::format("match({}, '^-?0?[1-9][0-9]{{{}}}')", printed,  //
                                            to.whole_digits());
  return {value,
          fmt::format("{} OR ({} != {} AND (NOT match({}, '[0-9]') OR {} != {}))", too_large,
                      printed, text, text, significant_digits(printed), significant_digits(text))};
}

/// Takes `YYYY-MM-DD[ HH:MM:SS[.fff]]`, in UTC.
Conversion parse_date_time(const std::string& text, const Type& to) {
  const int scale = std::max(to.scale, 6);
  // Parsing a Date32 clamps the year; going through DateTime64 does not.
  const std::string value = sql::cast(fmt::format("toDateTime64OrNull({}, {}, 'UTC')", text, scale),
                                      to.with_nullable(true));
  const auto padded = [](const std::string& time) {
    return fmt::format("concat({0}, substring('0000-00-00 00:00:00.000000000', length({0}) + 1))",
                       time);
  };
  return {value, fmt::format("length({}) < 10 OR {} != {}", text, padded(as_text(value, to)),
                             padded(text))};
}

/// The result's `lossy` may be NULL, and need not cover a value that came out as NULL.
Conversion parse(const std::string& text, const Type& to) {
  const std::string type = sql::text(to.name);
  if (to.name.starts_with("Enum")) {
    // The cast throws on an unknown label, so look for the label, quoted, in the type's name.
    const std::string known =
        fmt::format("position({}, concat(substring(toString([{}]), 2, -1), ' = '))", type, text);
    return {sql::cast(fmt::format("if({} > 0, {}, NULL)", known, text), to.with_nullable(true))};
  }
  if (to.name == "UUID" || (to.kind == Kind::Other && contains(to.name, "Int"))) {
    // These casts take letters beyond f, and wrap around.
    const std::string value = sql::cast(text, to.with_nullable(true));
    const auto bare = [&](const std::string& spelled) {
      return to.name == "UUID" ? fmt::format("lower(replaceAll({}, '-', ''))", spelled) : spelled;
    };
    return {value, fmt::format("{} != {}", bare(as_text(value, to)), bare(text))};
  }
  switch (to.kind) {
    case Kind::Decimal: return parse_decimal(text, to);
    case Kind::Date:
    case Kind::DateTime: return parse_date_time(text, to);
    case Kind::Float: {
      const std::string value = fmt::format("to{}OrNull({})", to.name, text);
      return {value, fmt::format("isInfinite({}) AND match({}, '[0-9]')", value, text)};
    }
    case Kind::Bool:
    case Kind::Integer: return {fmt::format("accurateCastOrNull({}, {})", text, type)};
    default: return {sql::cast(text, to.with_nullable(true))};
  }
}

/// The strings, numbers and brackets of a JSON text, each in one spelling, and sorted because the
/// order of an object's keys means nothing.
std::string json_tokens(const std::string& json) {
  const std::string tokens = fmt::format(
      "extractAll({}, {})", json, sql::text(R"re("(?:[^"\\]|\\.)*"|[][{}]|[^][{}\s,:"]+)re"));
  const std::string bare = fmt::format(
      "arrayMap(_t -> if(startsWith(_t, '\"'), JSONExtractString(_t), _t), {})", tokens);
  return fmt::format(
      "arraySort(arrayMap(_t -> if(match(_t, '^-?[0-9.]+[eE][-+]?[0-9]+$'), "
      "toString(toFloat64OrZero(_t)), replaceRegexpOne(_t, {}, {})), {}))",
      sql::text(R"(^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$)"), sql::text(R"(\1\2)"), bare);
}

Conversion parse_nested(const std::string& text, const Type& to) {
  const std::string json = fmt::format("ifNull({}, '')", text);
  // A bare number would pass through a double; one in quotes is parsed as its own type.
  const std::string quoted =
      fmt::format("replaceRegexpAll({}, {}, {})", json,
                  sql::text(R"re("((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*))re"), sql::text(R"("\1\2")"));
  const std::string extracted =
      fmt::format("JSONExtract({}, {})", quoted, sql::text(with_string_keys(to.name)));
  const std::string value = sql::cast(extracted, to.with_nullable(false));
  const std::string printed = as_text(value, to);
  return {value, fmt::format("(isNotNull({}) AND {} != {} AND {} != {})", text, printed, json,
                             json_tokens(printed), json_tokens(json))};
}

/// To Date or DateTime from their wide kin, which count the same days or seconds.
Conversion narrow_time(const std::string& expression, const Type& to) {
  return {sql::cast(expression, to.with_nullable(true)),
          fmt::format("toInt64({}) NOT BETWEEN 0 AND {}", expression, (int64_t{1} << to.bits) - 1)};
}

}  // namespace

Conversion convert(const std::string& expression, const Type& from, const Type& to) {
  const Type result = to.with_nullable(to.kind != Kind::Nested);
  if (from.name == "Nothing") return {sql::cast("NULL", result)};
  if (from.name == to.name) return {sql::cast(expression, result)};
  if (to.name == "String") return {sql::cast(as_text(expression, from), result)};
  if (to.holds(from)) return {sql::cast(expression, result)};
  if (to.kind == Kind::Nested) return parse_nested(as_text(expression, from), to);

  Conversion conversion;
  if (to.kind == Kind::Integer && from.kind == Kind::Integer) {
    conversion.value = fmt::format("accurateCastOrNull({}, {})", expression, sql::text(to.name));
  } else if ((to.kind == Kind::Date || to.kind == Kind::DateTime) && from.kind == to.kind &&
             from.scale == 0 && to.bits < from.bits) {
    conversion = narrow_time(expression, to);
  } else if (to.kind == Kind::Float && from.kind == Kind::Float) {
    conversion.value = sql::cast(expression, result);
  } else {
    conversion = parse(as_text(expression, from), to);
  }
  if (to.kind == Kind::Float && from.kind != Kind::String) {
    // Any number parses as a float; it survived if it prints as the same number.
    const std::string back = parse(as_text(conversion.value, to), from).value;
    conversion.lossy = fmt::format("ifNull(toString({}) != toString({}), 1)", back, expression);
    // Or if it is the same number, as a Float32 that was kept in a double is.
    if (from.kind == Kind::Float) {
      conversion.lossy += fmt::format(" AND {} != {}", conversion.value, expression);
    }
  }
  // A file's `007` or `+1555` was kept as text because it is no quantity.
  const bool may_be_code =
      from.guessed && from.kind == Kind::String && (to.is_exact_number() || to.kind == Kind::Float);
  const std::string lost = sql::any_of(
      {fmt::format("isNull({})", conversion.value), conversion.lossy,
       may_be_code ? fmt::format("match({}, '^([+]|-?0[0-9]|[0-9]+[eE][0-9])')", expression) : ""});
  conversion.lossy = fmt::format("(isNotNull({}) AND ifNull({}, 1))", expression, lost);
  return conversion;
}

}  // namespace dimsmith
