#include "convert/datax/values.h"

#include "base/error.h"
#include "convert/datax/job.h"
#include "engine/sql.h"

namespace dimsmith::datax {
namespace {

std::string constant(const std::string& text, ValueType type, const std::string& date_pattern,
                     const std::string& timezone) {
  std::string quoted = sql::text(text);
  switch (type) {
    case ValueType::Text: return quoted;
    case ValueType::Long:
      return parse_number<int64_t>(text) ? fmt::format("toInt64({})", text)
                                         : fmt::format("toInt64({})", quoted);
    case ValueType::Double: return fmt::format("toFloat64({})", quoted);
    case ValueType::Bool: return fmt::format("toBool({})", quoted);
    case ValueType::Date: break;
  }
  const DatePattern pattern(date_pattern);
  if (!pattern.order.empty()) fail("a constant date must start with its year");
  if (!pattern.has_time) return fmt::format("toDate32({})", quoted);
  return fmt::format("toDateTime64({}, 3, {})", quoted,
                     sql::text(timezone.empty() ? "UTC" : timezone));
}

/// `number` as an argument keeps the engine from taking two calls for one.
std::string random_of(const Field& column, size_t number, const std::string& date_pattern,
                      const std::string& timezone) {
  const Strings ends = spell_each(split(column["random"].text(), ','), trim);
  if (ends.size() != 2)
    fail("'{}' must be two values with a comma between", column["random"].path());
  const ValueType type = type_of(column);
  const auto end = [&](size_t i) {
    return constant(ends[i], type == ValueType::Date ? type : ValueType::Long,
                    type == ValueType::Date ? date_pattern : "", timezone);
  };
  const std::string fraction = fmt::format("randCanonical({})", number);
  const auto between = [&](const std::string& low, const std::string& high) {
    return fmt::format("{0} + toInt64({2} * ({1} - {0} + 1))", low, high, fraction);
  };
  switch (type) {
    case ValueType::Long: return between(end(0), end(1));
    case ValueType::Double:
      return fmt::format("{0} + {2} * ({1} - {0} + 1)", end(0), end(1), fraction);
    case ValueType::Bool:
      return fmt::format("toBool({2} * ({0} + {1}) >= {0})", end(0), end(1), fraction);
    case ValueType::Date:
      return fmt::format("toDateTime64({}, 0, 'UTC')",
                         between("toInt64(toDateTime64(" + end(0) + ", 0))",
                                 "toInt64(toDateTime64(" + end(1) + ", 0))"));
    case ValueType::Text: break;
  }
  return fmt::format("left(translate(base64Encode(randomString({} + 3, {})), '+/', 'a0'), {})",
                     end(1), number, between(end(0), end(1)));
}

}  // namespace

ValueType type_of(const Field& column) {
  static const std::map<std::string, ValueType> kTypes = {
      {"string", ValueType::Text},   {"bytes", ValueType::Text}, {"long", ValueType::Long},
      {"double", ValueType::Double}, {"bool", ValueType::Bool},  {"boolean", ValueType::Bool},
      {"date", ValueType::Date}};
  const auto found = kTypes.find(to_lower(trim(column["type"].raw())));
  if (found == kTypes.end())
    fail("'{}' must be string, long, double, bool, date or bytes", column["type"].path());
  return found->second;
}

DatePattern::DatePattern(const std::string& pattern) {
  if (trim(pattern).empty()) return;
  const std::string spaced = replace_all(pattern, "'T'", " ");
  const size_t space = std::min(spaced.find(' '), spaced.size());
  const std::string date = replace_all(replace_all(spaced.substr(0, space), "/", "-"), ".", "-");
  const std::string time = spaced.substr(space);
  has_time = !time.empty();
  order = date == "dd-MM-yyyy" ? "DD/MM/YYYY" : date == "MM-dd-yyyy" ? "MM/DD/YYYY" : "";
  const bool knows_date = !order.empty() || date == "yyyy-MM-dd" || spaced == "yyyyMMdd";
  if (!knows_date || !has({"", " HH:mm", " HH:mm:ss", " HH:mm:ss.SSS"}, time))
    fail("the date format {} is not supported", show_value(pattern));
}

std::string constant_of(const Field& column, const std::string& date_pattern,
                        const std::string& timezone) {
  if (column["value"].is_null()) fail("'{}' has no value", column.path());
  return constant(column["value"].text(), type_of(column), date_pattern, timezone);
}

void read_stream(Job& job) {
  const Field& parameter = job.reader.parameter;
  Strings values;
  for (const Field& column : parameter["column"].items()) {
    const std::string pattern = column["dateFormat"].raw();
    values.push_back(column["value"].is_null() && !column["random"].is_blank()
                         ? random_of(column, values.size(), pattern, job.timezone)
                         : constant_of(column, pattern, job.timezone));
    column["random"].ignore();
  }
  const std::string count = Job::number(parameter["sliceRecordCount"]);
  if (values.empty() || count.empty()) fail("the reader needs 'column' and 'sliceRecordCount'");
  const auto as_number = [](const std::string& text) {
    return contains(text, "${") ? "toUInt64(" + sql::text(text) + ")" : text;
  };
  const std::string channels = job.channels();
  job.select_values(values, fmt::format("numbers({}{})", as_number(count),
                                        channels == "1" ? "" : " * " + as_number(channels)));
}

}  // namespace dimsmith::datax
