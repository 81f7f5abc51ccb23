#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

/// SQL with {0} for the subject and {1} for the row's rank.
struct Aggregate {
  std::string form;
  std::optional<ValueType> type;  ///< By default the subject's.
};

const std::map<std::string, Aggregate> kAggregates = {
    {"SUM", {"sumOrNull({0})"}},
    {"MIN", {"minOrNull({0})"}},
    {"MAX", {"maxOrNull({0})"}},
    {"FIRST", {"argMinOrNull({0}, {1})"}},
    {"LAST", {"argMaxOrNull({0}, {1})"}},
    {"FIRST_INCL_NULL", {"argMin(tuple({0}), {1}).1"}},
    {"LAST_INCL_NULL", {"argMax(tuple({0}), {1}).1"}},
    {"COUNT_ALL", {"count({0})", ValueType::Integer}},
    {"COUNT_ANY", {"count()", ValueType::Integer}},
    {"COUNT_DISTINCT", {"uniqExact({0})", ValueType::Integer}},
};

Value aggregate_of(const Step& step, const Xml& field, Stream& rows) {
  const std::string kind = field.text("type");
  Field subject = kind == "COUNT_ANY" ? Field() : rows.field(field.text("subject"));
  const std::string rank = rows.row_number("_rank").sql;
  if (kind == "CONCAT_COMMA" || kind == "CONCAT_STRING") {
    const std::string separator =
        kind == "CONCAT_COMMA" ? ", " : step.scope().paste(field.text("valuefield"));
    return {
        fmt::format("nullIf(arrayStringConcat(arraySort(groupArray(({}, {}))).2, {}), '')", rank,
                    step.values.convert(subject, ValueType::String).sql, text_literal(separator)),
        ValueType::String};
  }
  if (kind == "AVERAGE") {
    // The average of whole numbers is one.
    return {by_wholeness(subject,
                         fmt::format(fmt::runtime(subject.type == ValueType::Integer
                                                      ? "toInt64(avgOrNull({}))"
                                                      : "trunc(avgOrNull({}))"),
                                     subject.sql),
                         fmt::format("avgOrNull({})", subject.sql)),
            subject.type == ValueType::Integer ? ValueType::Integer : ValueType::Number};
  }
  const auto found = kAggregates.find(kind);
  if (found == kAggregates.end()) {
    step.refuse(fmt::format("the aggregate {} is not supported", show_value(kind)));
    return subject;
  }
  const auto& [form, type] = found->second;
  return {fmt::format(fmt::runtime(form), subject.sql, rank), type.value_or(subject.type), !type};
}

void group(Step& step, bool only_neighbours) {
  step.refuse_if_set(step.xml, {"all_rows", "ignore_aggregate"});
  Stream rows = step.input();
  std::vector<Field> keys;
  for (const Xml& field : step.xml.all("group/field"))
    keys.push_back(rows.field(field.text("name")));
  const size_t key_count = keys.size();
  if (only_neighbours) keys = rows.runs_of(keys);
  std::vector<Field> aggregates;
  for (const Xml& field : step.xml.all("fields/field")) {
    aggregates.push_back(aggregate_of(step, field, rows));
    aggregates.back().name = field.text("aggregate");
  }
  const bool needs_rows = keys.empty() && !step.xml.flag("give_back_row");
  if (!keys.empty() && step.xml.flag("give_back_row")) step.note("without input it gives no row");
  aggregates.push_back({.sql = "count()", .name = "_rows"});
  rows.group(keys, aggregates);
  std::vector<Field> fields = rows.fields();
  if (needs_rows) rows.filter(fields.back().sql + " > 0");
  fields.pop_back();
  if (keys.size() > key_count) fields.erase(fields.begin() + static_cast<ptrdiff_t>(key_count));
  rows.select(fields);
  step.output(rows);
}

}  // namespace

void group_neighbours(Step& step) { group(step, true); }

void group_rows(Step& step) { group(step, false); }

}  // namespace dimsmith::kettle
