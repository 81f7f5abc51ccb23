#include "convert/kettle/values.h"

#include <cctype>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "convert/kettle/masks.h"
#include "convert/kettle/plan.h"
#include "data/schema.h"
#include "engine/sql.h"

namespace dimsmith::kettle {
namespace {

using enum ValueType;

const std::map<ValueType, std::string> kSqlTypes = {{Unknown, "String"},
                                                    {String, "String"},
                                                    {Integer, "Int64"},
                                                    {Number, "Float64"},
                                                    {BigNumber, "Decimal(38, 18)"},
                                                    {Date, "DateTime64(3)"},
                                                    {Boolean, "Bool"},
                                                    {Binary, "String"}};

std::string number_literal(const std::string& text, ValueType type, const Format& format) {
  const std::string plain = plain_number(std::string(trim(text)), format);
  const std::optional<double> number = parse_number<double>(plain);
  if (!number || !std::isfinite(*number)) fail("{} is not a number", show_value(text));
  if (type == Integer) {
    const auto whole = parse_number<int64_t>(plain.substr(0, plain.find('.')));
    if (!whole) fail("{} is not a whole number", show_value(text));
    return std::to_string(*whole);
  }
  if (type == BigNumber) {
    const size_t point = plain.find('.');
    return fmt::format("toDecimal128({}, {})", text_literal(plain),
                       point == std::string::npos ? 0 : plain.size() - point - 1);
  }
  const std::string shortest = fmt::format("{}", *number);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

bool is_date_mask(const std::string& mask) {
  return mask.find_first_of("yMdHhms") != std::string::npos;
}

}  // namespace

ValueType type_named(const std::string& name) {
  static const std::map<std::string, ValueType> types = {
      {"", Unknown},        {"-", Unknown},       {"none", Unknown},        {"string", String},
      {"integer", Integer}, {"number", Number},   {"bignumber", BigNumber}, {"date", Date},
      {"timestamp", Date},  {"boolean", Boolean}, {"binary", Binary}};
  const auto found = types.find(to_lower(name));
  if (found == types.end()) fail("the type {} is not supported", show_value(name));
  return found->second;
}

bool is_numeric(ValueType type) { return type == Integer || type == Number || type == BigNumber; }

std::string text_literal(std::string_view text) {
  return replace_all(sql::text(text), "${", "\\x24{");
}

std::string Values::zone_argument() const {
  if (zone_.empty() || zone_ == "UTC") return "";
  return ", " +
         text_literal(zone_[0] == '+' || zone_[0] == '-' ? "Fixed/UTC" + zone_ + ":00" : zone_);
}

std::string Values::local(const Value& date) const {
  if (date.is_local) return date.sql;
  return fmt::format("toDateTime64({}, 3{})", date.sql, zone_argument());
}

Value Values::plain_text(const Value& value) const {
  if (value.type == String) return value;
  if (value.type != Number) return to_text(value, {});
  return {fmt::format("concat(toString({0}), if({1} = floor({0}), '.0', ''))", value.sql,
                      operand(value.sql)),
          String, value.nullable};
}

Value Values::now() const { return {fmt::format("now64(3{})", zone_argument()), Date, false}; }

Value Values::literal(const std::string& text, ValueType type, const Format& format) const {
  Value value{.type = type, .nullable = false, .format = format};
  if (text.empty() || (type != String && type != Unknown && trim(text).empty())) {
    value.sql =
        type == Unknown ? "NULL" : fmt::format("CAST(NULL AS Nullable({}))", kSqlTypes.at(type));
    value.nullable = true;
  } else if (is_numeric(type)) {
    value.sql = number_literal(text, type, format);
  } else if (type == Date) {
    value.sql = local({text_literal(format_time(parse_date(text, format.mask)))});
    value.is_local = true;
  } else if (type == Boolean) {
    value.sql = has({"y", "yes", "true", "1"}, to_lower(text)) ? "true" : "false";
  } else {
    value.sql = text_literal(text);
  }
  return value;
}

Value Values::to_text(const Value& value, const Format& format) const {
  Value text{.type = String, .nullable = value.nullable, .format = format};
  if (value.type == Unknown && format.mask.empty()) {
    text.sql = fmt::format("kettle_text({}{})", value.sql,
                           zone_argument().empty() ? ", 'UTC'" : zone_argument());
  } else if (value.type == Date && format.mask.empty() && value.format.is_timestamp) {
    text.sql = fmt::format("formatDateTime(toDateTime64({}, 6{}), '%Y/%m/%d %H:%i:%S.%f000')",
                           value.sql, zone_argument());
  } else if (value.type == Date || (value.type == Unknown && is_date_mask(format.mask))) {
    text.sql = fmt::format("formatDateTimeInJodaSyntax({}, {})", local(value),
                           text_literal(joda_mask(format.mask)));
  } else if (value.type == Boolean) {
    text.sql = fmt::format("if({}, 'Y', 'N')", value.sql);
    if (value.nullable)
      text.sql =
          fmt::format("multiIf({0}, 'Y', NOT {1}, 'N', NULL)", value.sql, operand(value.sql));
  } else if (is_numeric(value.type) || value.type == Unknown) {
    text.sql = number_as_text(value, format);
  } else {
    text.sql = value.type == Binary ? value.sql : fmt::format("toString({})", value.sql);
  }
  return text;
}

Value Values::from_text(const Value& text, ValueType type, const Format& format) const {
  Value value{.type = type, .nullable = text.nullable, .format = format};
  if (type == Date) {
    value.sql = fmt::format("parseDateTime64InJodaSyntax(trim({}), {}{})", text.sql,
                            text_literal(joda_mask(format.mask)), zone_argument());
    // That function fails on NULL.
    if (text.nullable)
      value.sql = fmt::format("if({} IS NULL, NULL, {})", operand(text.sql), value.sql);
  } else if (type == Boolean) {
    value.sql = fmt::format("toBool(lower({}) IN ('y', 'yes', 'true', '1'))", text.sql);
  } else if (is_numeric(type)) {
    const std::string plain = plain_number_sql(fmt::format("trim({})", text.sql), format);
    value.sql = type == Number    ? fmt::format("toFloat64({})", plain)
                : type == Integer ? fmt::format("toInt64(toDecimal128({}, 0))", plain)
                                  : fmt::format("toDecimal128({}, 18)", plain);
  } else {
    value.sql = text.sql;
  }
  return value;
}

Value Values::convert(const Value& value, ValueType type, const Format& format) const {
  const Format& how = format.mask.empty() && format.decimal.empty() ? value.format : format;
  Value result{value.sql, type, value.nullable, value.ignores_case, how};
  if (type == Unknown || type == value.type) {
    result.type = value.type;
    result.is_local = value.is_local;
    return result;
  }
  if (type == String) return to_text(value, how);
  if (value.type == String) return from_text(value, type, how);
  if (value.type == Unknown && type == Date && !how.mask.empty()) {
    const std::string parsed =
        fmt::format("parseDateTime64InJodaSyntaxOrNull(toString({}), {}{})", value.sql,
                    text_literal(joda_mask(how.mask)), zone_argument());
    result.sql = fmt::format("ifNull({}, {})", parsed, local(value));
  } else if (value.type == Unknown && (type == Date || type == Binary || type == BigNumber)) {
    return result;
  } else if (type == Date && is_numeric(value.type)) {
    result.sql = fmt::format("fromUnixTimestamp64Milli(toInt64({}))", value.sql);
  } else if (value.type == Date && is_numeric(type)) {
    result.sql = fmt::format("toUnixTimestamp64Milli({})", local(value));
  } else if (type == Integer && value.type == Number) {
    result.sql = fmt::format("toInt64(floor({} + 0.5))", operand(value.sql));
  } else if (type == Integer && value.type == Unknown && !is_hardly_text(value)) {
    result.sql =
        fmt::format("toInt64(floor(toDecimal128({}, 9) + toDecimal32(0.5, 1)))", value.sql);
  } else if (type == Number && value.type == BigNumber) {
    // By way of text, since a division by a power of ten may miss the nearest float.
    result.sql = fmt::format("toFloat64(toString({}))", value.sql);
  } else if (type == Boolean && value.type != Date) {
    result.sql = fmt::format("toBool({})", value.type == Unknown || value.type == Integer
                                               ? value.sql
                                               : fmt::format("toInt64({})", value.sql));
  } else if (is_numeric(type) && value.type != Binary) {
    result.sql = type == BigNumber ? fmt::format("toDecimal128(toString({}), 18)", value.sql)
                                   : fmt::format("to{}({})", kSqlTypes.at(type), value.sql);
  } else {
    fail("the field {} cannot be converted to that type", show_value(value.name));
  }
  return result;
}

Format format_of(const Xml& field) {
  return {field.text("format"), field.text("decimal"), field.text("group")};
}

std::string plus(const std::string& sql, int64_t term) {
  return term == 0 ? sql : fmt::format("{} {} {}", sql, term < 0 ? '-' : '+', std::abs(term));
}

Value null_if_empty(Value text) {
  text.sql = fmt::format("nullIf({}, '')", text.sql);
  text.nullable = true;
  return text;
}

Value trimmed(Value text, const std::string& side) {
  static const std::map<std::string, std::string> functions = {
      {"left", "trimLeft"}, {"right", "trimRight"}, {"both", "trimBoth"}};
  if (has({"", "none"}, to_lower(side))) return text;
  if (!functions.contains(to_lower(side)))
    fail("the trim_type {} is not supported", show_value(side));
  text.sql = fmt::format(R"({}({}, ' \t\r\n'))", functions.at(to_lower(side)), text.sql);
  return null_if_empty(text);
}

std::string without(const std::string& pattern) {
  return "nullIf(replaceRegexpAll({0}, '" + pattern + "', ''), '')";
}

std::string by_wholeness(const Field& field, const std::string& whole, const std::string& other) {
  if (field.type != Unknown) return field.type == Integer ? whole : other;
  return fmt::format("if(toTypeName({}) LIKE '%Int%', {}, {})", field.sql, whole, other);
}

std::string free_name(const std::string& name, const std::vector<Field>& fields) {
  if (name.empty()) fail("a field has no name");
  std::string free = name;
  for (int number = 1; find_named(fields, free) != nullptr; ++number)
    free = fmt::format("{}_{}", name, number);
  return free;
}

bool is_hardly_text(const Field& field) {
  if (field.type != Unknown) return field.type != String;
  const std::string name = to_lower(field.name);
  return has({"id", "tk", "sk"}, name) || name.ends_with("_id") || name.starts_with("id_") ||
         name.ends_with("_sk") || name.starts_with("sk_") || field.name.ends_with("Id") ||
         field.name.ends_with("ID");
}

std::string folded(const Field& field) {
  if (field.type != String && field.type != Unknown) return field.sql;
  return fmt::format("{}({})", field.type == String ? "lowerUTF8" : "caseless", field.sql);
}

std::string comparable(const Field& field) {
  return field.ignores_case ? folded(field) : field.sql;
}

std::string same(const Value& a, const Value& b) {
  return fmt::format("{} {} {}", operand(a.sql), a.nullable || b.nullable ? "<=>" : "=",
                     operand(b.sql));
}

}  // namespace dimsmith::kettle
