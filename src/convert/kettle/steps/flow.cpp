#include <algorithm>

#include "convert/kettle/condition.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

Stream filtered(Stream rows, const std::string& condition) {
  rows.filter(condition);
  return rows;
}

/// All fields if none is listed.
std::vector<Field> keys_of(const Step& step, const Stream& rows) {
  std::vector<Field> keys;
  for (const Xml& field : step.xml.all("fields/field")) {
    keys.push_back(rows.field(field.text("name")));
    keys.back().ignores_case = field.flag("case_insensitive");
  }
  if (!keys.empty()) return keys;
  if (rows.is_open()) fail("the fields of its input are not known; list those to compare");
  return rows.fields();
}

}  // namespace

void pass_rows(Step& step) {
  if (!step.has_input() && step.next().empty()) return;
  step.output(step.has_input() ? step.input() : Stream::generate(step.ktr.conversion.plan, 0));
}

void block_rows(Step& step) {
  Stream rows = step.input();
  if (!step.xml.flag("pass_all_rows")) rows.keep_one({}, Stream::Keep::Last);
  step.output(rows);
}

void log_rows(Step& step) {
  step.note("the rows are not written to the log");
  pass_rows(step);
}

void append_streams(Step& step) {
  step.output(Stream::append(
      {step.input_from(step.xml.text("head_name")), step.input_from(step.xml.text("tail_name"))}));
}

void filter_rows(Step& step) {
  const Stream rows = step.input();
  const std::string condition =
      condition_of(step.xml.child("compare/condition"), rows, step.values).sql;
  const std::string if_true = step.xml.text("send_true_to");
  const std::string if_false = step.xml.text("send_false_to");
  if (if_true.empty() && if_false.empty()) return step.output(filtered(rows, condition));
  step.output_to(if_true, filtered(rows, condition));
  step.output_to(if_false, filtered(rows, negation(condition)));
}

void switch_rows(Step& step) {
  step.refuse_if_set(step.xml, {"use_contains"});
  const Stream rows = step.input();
  const ValueType stated = type_named(step.xml.text("case_value_type"));
  const Field field = rows.field(step.xml.text("fieldname"));
  const Value value = step.values.convert(field, stated);
  const Format format{step.xml.text("case_value_format"), step.xml.text("case_value_decimal"),
                      step.xml.text("case_value_group")};
  std::map<std::string, Strings> ways;
  Strings all;
  for (const Xml& each : step.xml.all("cases/case")) {
    all.push_back(same(value, step.values.literal(each.text("value"), value.type, format)));
    ways[each.text("target_step")].push_back(all.back());
  }
  ways[step.xml.text("default_target_step")].push_back(all.empty() ? "true"
                                                                   : negation(join(all, " OR ")));
  for (const auto& [target, conditions] : ways)
    step.output_to(target, filtered(rows, join(conditions, " OR ")));
}

void sort_rows(Step& step) {
  Stream rows = step.input();
  std::vector<SortKey> order;
  std::vector<Field> keys;
  for (const Xml& listed : step.xml.all("fields/field")) {
    step.refuse_if_set(listed, {"collator_enabled"});
    // Later steps compare the field as this one did.
    Field field = rows.field(listed.text("name"));
    field.ignores_case = !listed.flag("case_sensitive", true);
    rows.restate(field);
    keys.push_back(field);
    order.push_back({field, !listed.flag("ascending", true)});
  }
  rows.sort(order);
  if (step.xml.flag("unique_rows")) rows.keep_one(keys, Stream::Keep::First);
  step.output(rows);
}

void merge_sorted(Step& step) {
  Stream rows = step.input();
  std::vector<SortKey> order;
  for (const Xml& field : step.xml.all("fields/field")) {
    order.push_back({rows.field(field.text("name")), !field.flag("ascending", true)});
  }
  rows.sort(order);
  step.output(rows);
}

void drop_repeats(Step& step) {
  step.refuse_if_set(step.xml, {"reject_duplicate_row"});
  Stream rows = step.input();
  const std::vector<Field> keys = rows.runs_of(keys_of(step, rows));
  if (const std::string name = step.xml.text("count_field");
      step.xml.flag("count_rows") && !name.empty()) {
    rows.add(name, rows.count_by(name, keys));
  }
  rows.keep_one(keys, Stream::Keep::First);
  step.output(rows);
}

void drop_duplicates(Step& step) {
  step.refuse_if_set(step.xml, {"reject_duplicate_row"});
  Stream rows = step.input();
  std::vector<Field> keys = keys_of(step, rows);
  for (Field& key : keys) key.ignores_case = false;
  rows.keep_one(keys, Stream::Keep::First);
  step.output(rows);
}

}  // namespace dimsmith::kettle
