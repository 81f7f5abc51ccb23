#include <algorithm>

#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

Stream input_or_one_row(Step& step) {
  return step.has_input() ? step.input() : Stream::generate(step.ktr.conversion.plan, 1);
}

Value constant_of(const Step& step, const Xml& field, const std::string& text) {
  const ValueType type = type_named(field.text("type"));
  return step.values.literal(field.flag("set_empty_string") ? "" : text,
                             type == ValueType::Unknown ? ValueType::String : type,
                             format_of(field));
}

void add_listed(const Step& step, Stream& rows) {
  for (const Xml& field : step.xml.all("fields/field")) {
    rows.add(field.text("name"), constant_of(step, field, field.text("nullif")));
  }
}

}  // namespace

void add_constants(Step& step) {
  Stream rows = step.input();
  add_listed(step, rows);
  step.output(rows);
}

void generate_rows(Step& step) {
  step.refuse_if_set(step.xml, {"never_ending"});
  const int64_t count = std::max<int64_t>(step.number("limit", 0), 0);
  Stream rows = Stream::generate(step.ktr.conversion.plan, static_cast<uint64_t>(count));
  add_listed(step, rows);
  step.output(rows);
}

void list_rows(Step& step) {
  const std::vector<Xml> lines = step.xml.all("data/line");
  const std::vector<Xml> fields = step.xml.all("fields/field");
  Stream rows = Stream::generate(step.ktr.conversion.plan, lines.size());
  const Field number = rows.row_number("line");
  for (size_t i = 0; i < fields.size(); ++i) {
    Value value = constant_of(step, fields[i], "");
    value.nullable = lines.empty();
    const Strings items = spell_each(lines, [&](const Xml& line) {
      const std::vector<Xml> cells = line.all("item");
      const std::string text = i < cells.size() ? cells[i].text() : "";
      const Value item =
          constant_of(step, fields[i], text == fields[i].text("field_null_if") ? "" : text);
      value.nullable = value.nullable || item.nullable;
      return item.sql;
    });
    if (!items.empty()) {
      value.sql = items.size() == 1 ? items[0] : fmt::format("[{}][{}]", join(items), number.sql);
    }
    rows.add(fields[i].text("name"), value);
  }
  step.output(rows);
}

void add_sequence(Step& step) {
  step.refuse_if_set(step.xml, {"use_database"});
  const std::string counter = step.xml.text("counter_name");
  const auto shares_counter = [&](const Xml& other) {
    return other.text("type") == "Sequence" && other.text("counter_name") == counter &&
           (!counter.empty() || other.text("valuename") == step.xml.text("valuename"));
  };
  if (std::ranges::count_if(step.ktr.root.all("step"), shares_counter) > 1) {
    step.refuse("it shares its counter with another step; give each a counter_name of its own");
  }
  const int64_t start = step.number("start_at", 1);
  const int64_t increment = step.number("increment_by", 1);
  const int64_t most = step.number("max_value", 999'999'999);
  constexpr int64_t kLargest = int64_t{1} << 60U;
  if (std::max(start, increment) > kLargest || std::min(start, increment) < -kLargest)
    fail("its numbers are too large");

  Stream rows = step.input();
  const std::string name = step.xml.text("valuename");

  // The counter starts again once it has passed its maximum.
  const bool wraps = increment != 0 && most > -kLargest && most < 999'999'999 &&
                     (increment > 0 ? most > start : most < start);

  const int64_t period = wraps ? (most - start) / increment + 1 : 0;
  const bool repeats = wraps && static_cast<uint64_t>(period) < rows.most_rows();
  const bool only_counts = increment == 1 && !repeats;
  Value value = rows.row_number(name, only_counts ? start : 0);
  if (repeats) value.sql += fmt::format(" % {}", period);
  if (!only_counts) value.sql = plus(fmt::format("{} * {}", value.sql, increment), start);
  const Field field = rows.add(name, value);
  if (!repeats && increment != 0) rows.set_unique({field});
  step.output(rows);
}

void get_variables(Step& step) {
  Stream rows = input_or_one_row(step);
  for (const Xml& field : step.xml.all("fields/field")) {
    const std::string text = field.text("variable");
    const std::string trim_type = field.text("trim_type");
    const std::string kept =
        has({"", "-", "String"}, field.text("type")) ? step.scope().keep(text) : "";
    // Only a value that is sure not to be empty needs no care.
    Value value{"'" + kept + "'", ValueType::String};
    if (!contains(kept, "${") || kept.find_first_of("'\\\n") != std::string::npos) {
      value = constant_of(step, field, step.scope().paste(text));
    } else if (contains(kept, ":-}") || !contains(kept, ":-")) {
      value.sql = fmt::format("nullIf({}, '')", value.sql);
    }
    const bool is_clean =
        !contains(value.sql, "${") && trim(step.scope().paste(text)) == step.scope().paste(text);
    rows.add(field.text("name"),
             value.type == ValueType::String && !is_clean ? trimmed(value, trim_type) : value);
  }
  step.output(rows);
}

void get_system_info(Step& step) {
  const std::string now = step.values.now().sql;
  const auto day = [&](int days) {
    return fmt::format("addDays(toStartOfDay({}), {})", now, days);
  };
  const auto month = [&](int months) {
    return step.values.local({fmt::format("addMonths(toStartOfMonth({}), {})", now, months)});
  };
  const auto before = [](const std::string& time) { return time + " - INTERVAL 1 MILLISECOND"; };
  const std::map<std::string, std::string> times = {
      {"system date (variable)", now}, {"system date (fixed)", now},
      {"yesterday start", day(-1)},    {"yesterday end", before(day(0))},
      {"today start", day(0)},         {"today end", before(day(1))},
      {"tomorrow start", day(1)},      {"tomorrow end", before(day(2))},
      {"last month start", month(-1)}, {"last month end", before(month(0))},
      {"this month start", month(0)},  {"this month end", before(month(1))},
      {"next month start", month(1)},  {"next month end", before(month(2))}};
  Stream rows = input_or_one_row(step);
  for (const Xml& field : step.xml.all("fields/field")) {
    const std::string type = field.text("type");
    Value value{"", ValueType::Date, false};
    if (times.contains(type)) {
      value.sql = times.at(type);
    } else if (type == "transformation name") {
      value = step.values.literal(step.ktr.root.text("info/name"), ValueType::String);
    } else {
      step.refuse(fmt::format("the value {} is not supported", show_value(type)));
    }
    rows.add(field.text("name"), value);
  }
  step.output(rows);
}

}  // namespace dimsmith::kettle
