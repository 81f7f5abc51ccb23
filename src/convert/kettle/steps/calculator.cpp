#include <algorithm>

#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

using enum ValueType;

/// How a calculation takes its fields.
enum class Takes {
  Numbers,  ///< In the type of A, which is the result's too.
  Text,
  Day,    ///< A date's day.
  Time,   ///< A date, and then a whole number.
  Times,  ///< Two readings of the clock, in milliseconds.
};

struct Calculation {
  Takes takes;
  std::string form;  ///< SQL with {0}, {1} and {2} for A, B and C.
  ValueType type = Unknown;
  std::string whole_form;  ///< In its place if A is a whole number.
};

const std::map<std::string, Calculation> kCalculations = {
    {"ADD", {Takes::Numbers, "{0} + {1}"}},
    {"ADD3", {Takes::Numbers, "{0} + {1} + {2}"}},
    {"SUBTRACT", {Takes::Numbers, "{0} - {1}"}},
    {"MULTIPLY", {Takes::Numbers, "{0} * {1}"}},
    {"SQUARE", {Takes::Numbers, "{0} * {0}"}},
    {"COMBINATION_1", {Takes::Numbers, "{0} + {1} * {2}"}},
    {"ABS", {Takes::Numbers, "abs({0})"}},
    {"CEIL", {Takes::Numbers, "ceil({0})"}},
    {"FLOOR", {Takes::Numbers, "floor({0})"}},
    {"DIVIDE", {Takes::Numbers, "toFloat64({0}) / {1}", Number, "intDiv({0}, {1})"}},
    {"PERCENT_1", {Takes::Numbers, "100 * toFloat64({0}) / {1}", Number, "intDiv(100 * {0}, {1})"}},
    {"PERCENT_2",
     {Takes::Numbers, "{0} - toFloat64({0}) * {1} / 100", Number, "{0} - intDiv({0} * {1}, 100)"}},
    {"PERCENT_3",
     {Takes::Numbers, "{0} + toFloat64({0}) * {1} / 100", Number, "{0} + intDiv({0} * {1}, 100)"}},
    {"SQUARE_ROOT", {Takes::Numbers, "sqrt({0})", Number, "toInt64(round(sqrt({0})))"}},
    {"ROUND_1", {Takes::Numbers, "floor({0} + 0.5)", Number}},
    {"ROUND_STD_1", {Takes::Numbers, "round(toDecimal128(toString({0}), 18))", BigNumber}},
    {"UPPER_CASE", {Takes::Text, "upperUTF8({0})", String}},
    {"LOWER_CASE", {Takes::Text, "lowerUTF8({0})", String}},
    {"STRING_LEN", {Takes::Text, "ifNull(lengthUTF8({0}), 0)", Integer}},
    {"REMOVE_CR", {Takes::Text, without(R"(\r)"), String}},
    {"REMOVE_LF", {Takes::Text, without(R"(\n)"), String}},
    {"REMOVE_CRLF", {Takes::Text, without(R"([\r\n])"), String}},
    {"REMOVE_TAB", {Takes::Text, without(R"(\t)"), String}},
    {"GET_ONLY_DIGITS", {Takes::Text, without(R"(\\P{{Nd}})"), String}},
    {"REMOVE_DIGITS", {Takes::Text, without(R"(\\p{{Nd}})"), String}},
    {"YEAR_OF_DATE", {Takes::Day, "toYear({0})", Integer}},
    {"QUARTER_OF_DATE", {Takes::Day, "toQuarter({0})", Integer}},
    {"MONTH_OF_DATE", {Takes::Day, "toMonth({0})", Integer}},
    {"DAY_OF_YEAR", {Takes::Day, "toDayOfYear({0})", Integer}},
    {"DAY_OF_MONTH", {Takes::Day, "toDayOfMonth({0})", Integer}},
    {"DAY_OF_WEEK", {Takes::Day, "toDayOfWeek({0}, 3)", Integer}},
    {"WEEK_OF_YEAR", {Takes::Day, "toWeek({0}, 8)", Integer}},
    {"WEEK_OF_YEAR_ISO8601", {Takes::Day, "toISOWeek({0})", Integer}},
    {"YEAR_OF_DATE_ISO8601", {Takes::Day, "toISOYear({0})", Integer}},
    {"HOUR_OF_DAY", {Takes::Time, "toHour({0})", Integer}},
    {"MINUTE_OF_HOUR", {Takes::Time, "toMinute({0})", Integer}},
    {"SECOND_OF_MINUTE", {Takes::Time, "toSecond({0})", Integer}},
    {"REMOVE_TIME_FROM_DATE", {Takes::Time, "toStartOfDay({0})", Date}},
    {"ADD_MONTHS", {Takes::Time, "addMonths({0}, {1})", Date}},
    {"ADD_DAYS", {Takes::Time, "addDays({0}, {1})", Date}},
    {"ADD_HOURS", {Takes::Time, "addHours({0}, {1})", Date}},
    {"ADD_MINUTES", {Takes::Time, "addMinutes({0}, {1})", Date}},
    {"ADD_SECONDS", {Takes::Time, "addSeconds({0}, {1})", Date}},
    {"DATE_DIFF", {Takes::Times, "intDiv({0} - {1}, 86400000)", Integer}},
    {"DATE_DIFF_HR", {Takes::Times, "intDiv({0} - {1}, 3600000)", Integer}},
    {"DATE_DIFF_MN", {Takes::Times, "intDiv({0} - {1}, 60000)", Integer}},
    {"DATE_DIFF_SEC", {Takes::Times, "intDiv({0} - {1}, 1000)", Integer}},
    {"DATE_DIFF_MSEC", {Takes::Times, "{0} - {1}", Integer}},
};

class Calculator {
 public:
  Calculator(const Step& step, Stream& rows, Xml listed)
      : step_(step),
        values_(step.values),
        rows_(rows),
        xml_(std::move(listed)),
        kind_(xml_.text("calc_type")),
        type_(type_named(xml_.text("value_type"))),
        format_{xml_.text("conversion_mask"), xml_.text("decimal_symbol"),
                xml_.text("grouping_symbol")} {}

  Value result() {
    if (kind_ == "CONSTANT")
      return values_.literal(xml_.text("field_a"), type_ == Unknown ? String : type_, format_);
    Value value = unconverted();
    value.format = {};
    return values_.convert(value, type_, format_);
  }

 private:
  Field field(size_t place) const {
    return rows_.field(xml_.text(std::string("field_") + "abc"[place]));
  }

  Value unconverted() {
    Field a = field(0);
    if (kind_ == "COPY_FIELD") return a;
    if (kind_ == "NVL") {
      const Value b = field(1).type == Unknown ? field(1) : values_.convert(field(1), a.type);
      return {fmt::format("ifNull({}, {})", a.sql, b.sql), a.type == Unknown ? b.type : a.type,
              a.nullable && b.nullable};
    }
    if (kind_ == "REMAINDER") {
      return {fmt::format("{} % {}", values_.convert(a, type_).sql,
                          operand(values_.convert(field(1), type_).sql)),
              type_};
    }
    if (kind_ == "ROUND_2" || kind_ == "ROUND_STD_2") return rounded(a);
    if ((kind_ == "ADD" || kind_ == "ADD3") &&
        (a.type == String || (a.type == Unknown && type_ == String))) {
      return calculate(
          {Takes::Text, kind_ == "ADD" ? "concat({0}, {1})" : "concat({0}, {1}, {2})", String});
    }
    if (kind_ == "SUBTRACT" && a.type == Date) {
      return {fmt::format("{} - {}", values_.convert(a, Integer).sql,
                          fmt::format("toUnixTimestamp64Milli({})", values_.local(field(1)))),
              Integer};
    }
    if (kind_ == "WEEK_OF_YEAR") {
      if (step_.scope().is_set("KETTLE_WEEKS") && step_.scope().paste("${KETTLE_WEEKS}") == "iso") {
        return calculate(kCalculations.at("WEEK_OF_YEAR_ISO8601"));
      }
      step_.note(
          "weeks start on Sunday, as in the US and Brazil; for a European locale, pass --param "
          "KETTLE_WEEKS=iso");
    }
    const auto found = kCalculations.find(kind_);
    if (found == kCalculations.end())
      fail("the calculation {} is not supported", show_value(kind_));
    return calculate(found->second);
  }

  /// Kettle rounds the shortest decimal spelling of a float.
  Value rounded(const Field& a) const {
    const std::string scale =
        fmt::format("toDecimal128(intExp10({}), 0)", values_.convert(field(1), Integer).sql);
    const std::string scaled = fmt::format("toDecimal128(toString({}), 18) * {}", a.sql, scale);
    return {fmt::format(fmt::runtime(kind_ == "ROUND_2" ? "floor({} + toDecimal128('0.5', 1)) / {}"
                                                        : "round({}) / {}"),
                        scaled, scale),
            BigNumber};
  }

  std::string number(size_t place, bool is_for_whole) const {
    const Field own = field(place);
    const ValueType first = field(0).type;
    if (first != Unknown && !is_numeric(first))
      fail("the calculation {} is supported only for numbers", kind_);
    if (place == 0 || own.type == Integer) return own.sql;
    if (first != Unknown && !(first == BigNumber && own.type == Unknown))
      return values_.convert(own, first).sql;
    if (own.type == String) return values_.convert(own, type_ == Integer ? Integer : Number).sql;
    const std::string whole = fmt::format("floor({0}) + ({0} - floor({0}) >= 0.5)", own.sql);
    return is_for_whole       ? whole
           : first == Unknown ? by_wholeness(field(0), whole, own.sql)
                              : own.sql;
  }

  std::string argument(Takes takes, size_t place, bool is_for_whole) const {
    const Field own = field(place);
    if (takes == Takes::Numbers) return operand(number(place, is_for_whole));
    if (takes == Takes::Text) return values_.convert(own, String).sql;
    if (takes != Takes::Times && place > 0) return values_.convert(own, Integer).sql;
    const Value date = own.type == String ? values_.convert(own, Date) : own;
    const bool is_utc = values_.zone_argument().empty();
    if (takes == Takes::Day && is_utc) return date.sql;
    if (takes != Takes::Times) return values_.local(date);
    return fmt::format(
        fmt::runtime(is_utc ? "toUnixTimestamp64Milli({0})"
                            : "(toUnixTimestamp64Milli({0}) + 1000 * timeZoneOffset({0}))"),
        values_.local(date));
  }

  Value calculate(const Calculation& calculation) {
    Value value{.type = calculation.type, .nullable = contains(calculation.form, "nullIf")};
    const auto spell = [&](const std::string& form, bool is_for_whole) {
      Strings arguments(3);
      for (size_t i = 0; i < arguments.size() && contains(form, fmt::format("{{{}}}", i)); ++i) {
        arguments[i] = argument(calculation.takes, i, is_for_whole);
        value.nullable = value.nullable || field(i).nullable;
      }
      return fmt::format(fmt::runtime(form), arguments[0], arguments[1], arguments[2]);
    };
    const Field a = field(0);
    value.sql = spell(calculation.form, false);
    if (!calculation.whole_form.empty()) {
      const std::string whole = spell(calculation.whole_form, true);
      value.sql =
          by_wholeness(a, a.type == Integer ? whole : "toFloat64(" + whole + ")", value.sql);
      if (a.type == Integer) value.type = Integer;
    }
    if (value.type == Unknown) value.type = a.type;
    value.is_local = value.type == Date;
    return value;
  }

  const Step& step_;
  const Values& values_;
  Stream& rows_;
  Xml xml_;
  std::string kind_;
  ValueType type_;
  Format format_;
};

}  // namespace

void calculate(Step& step) {
  Stream rows = step.input();
  Strings temporary;
  for (const Xml& listed : step.xml.all("calculation")) {
    if (listed.text("field_name").empty()) continue;
    const Value value = step.attempt([&] { return Calculator(step, rows, listed).result(); });
    const Field field = rows.add(listed.text("field_name"), value);
    if (listed.text("calc_type") == "ADD_DAYS" && value.is_local &&
        rows.is_constant(rows.field(listed.text("field_a")))) {
      const Field days = rows.field(listed.text("field_b"));
      if (days.type == Integer && rows.is_unique({days})) rows.set_unique({field});
    }
    if (listed.flag("remove")) temporary.push_back(field.name);
  }
  for (const std::string& name : temporary) rows.remove(name);
  step.output(rows);
}

}  // namespace dimsmith::kettle
