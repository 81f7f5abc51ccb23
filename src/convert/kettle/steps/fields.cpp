#include <algorithm>

#include "base/time.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

std::string new_name(const Xml& listed, const Field& field) {
  return listed.text("rename").empty() ? field.name : listed.text("rename");
}

void change_type(const Step& step, const Xml& meta, Stream& rows) {
  step.refuse_if_set(meta, {"date_format_lenient", "lenient_string_to_number"});
  const std::string locale = meta.text("date_format_locale");
  const Format format{meta.text("conversion_mask"), meta.text("decimal_symbol"),
                      meta.text("grouping_symbol")};
  const bool has_words =
      contains(format.mask, "MMM") || format.mask.find_first_of("Ea") != std::string::npos;
  if (has_words && !locale.empty() && !locale.starts_with("en")) {
    step.refuse(fmt::format("the date_format_locale {} is not supported", show_value(locale)));
  }
  const std::string zone = meta.text("date_format_timezone");
  if (!zone.empty() && !Zone::find(zone)) fail("the time zone {} is not known", show_value(zone));
  const Field field = rows.field(meta.text("name"));
  Value value = (zone.empty() ? step.values : Values(zone))
                    .convert({field.sql, field.type, field.nullable, field.ignores_case,
                              field.format, field.name},
                             type_named(meta.text("type")), format);
  value.name = new_name(meta, field);
  if (type_named(meta.text("type")) == ValueType::Date)
    value.format.is_timestamp = meta.text("type") == "Timestamp";
  rows.replace(field.name, value);
}

/// Text that a step gives for a field, in a form that can take that field's place.
Value stand_in(const Step& step, const Field& field, const std::string& text,
               const std::string& mask) {
  const bool is_date = field.type == ValueType::Unknown && contains(mask, "yy");
  Value value = step.values.literal(text, is_date ? ValueType::Date : field.type,
                                    mask.empty() ? field.format : Format{mask});
  if (value.type == ValueType::Unknown && !text.empty() &&
      text.find_first_of("0123456789") != std::string::npos) {
    // Such text may be a number or a date, and only the engine knows which the field holds.
    value.sql = fmt::format("CAST({}, toTypeName({}))", value.sql, field.sql);
  }
  return value;
}

void fill_null(const Step& step, Stream& rows, Field field, const std::string& text,
               const std::string& mask) {
  if (text.empty() || !field.nullable) return;
  field.sql = fmt::format("ifNull({}, {})", field.sql,
                          stand_in(step, field, step.scope().paste(text), mask).sql);
  field.nullable = false;
  rows.replace(field.name, field);
}

/// The text that a Value mapper step looks up.
std::string mapped_text(const Step& step, const Field& field, const Strings& sources) {
  const bool is_flag = has(sources, "Y") || has(sources, "N");
  const bool has_only_words = std::ranges::none_of(sources, [](const std::string& source) {
    return source.find_first_of("0123456789") != std::string::npos ||
           has({"true", "false"}, source);
  });
  if (field.type != ValueType::Unknown || (!is_flag && !has_only_words))
    return step.values.plain_text(field).sql;
  std::string text = fmt::format("toString({})", field.sql);
  if (!is_flag) return text;
  // Kettle reads a BOOLEAN or a TINYINT(1) as Y or N.
  return fmt::format(
      "if(toTypeName({0}) LIKE '%String%', {1}, transform({1}, ['0', 'false'], ['N', 'N'], 'Y'))",
      field.sql, text);
}

}  // namespace

void select_values(Step& step) {
  Stream rows = step.input();
  std::vector<Field> chosen;
  for (const Xml& listed : step.xml.all("fields/field")) {
    chosen.push_back(rows.field(listed.text("name")));
    rows.restate(chosen.back());
    chosen.back().name = new_name(listed, chosen.back());
  }
  if (!chosen.empty() && step.xml.flag("fields/select_unspecified")) {
    for (const Xml& listed : step.xml.all("fields/field")) {
      if (rows.knows(listed.text("name"))) rows.remove(listed.text("name"));
    }
    rows.put_first(chosen);
  } else if (!chosen.empty()) {
    rows.select(chosen);
  }
  for (const Xml& listed : step.xml.all("fields/remove")) rows.remove(listed.text("name"));
  for (const Xml& meta : step.xml.all("fields/meta")) change_type(step, meta, rows);
  step.output(rows);
}

void replace_nulls(Step& step) {
  Stream rows = step.input();
  if (step.xml.flag("selectFields")) {
    for (const Xml& listed : step.xml.all("fields/field")) {
      if (listed.flag("set_empty_string")) continue;
      fill_null(step, rows, rows.field(listed.text("name")), listed.text("value"),
                listed.text("mask"));
    }
    return step.output(rows);
  }
  if (rows.is_open()) fail("the fields of its input are not known; select them in the step");
  for (const Field& field : std::vector(rows.fields())) {
    if (!step.xml.flag("selectValuesType")) {
      fill_null(step, rows, field, step.xml.text("replaceAllByValue"),
                step.xml.text("replaceAllMask"));
      continue;
    }
    if (field.type == ValueType::Unknown)
      fail("the type of {} is not known; select the fields in the step", field.name);
    for (const Xml& listed : step.xml.all("valuetypes/valuetype")) {
      if (type_named(listed.text("name")) != field.type) continue;
      fill_null(step, rows, field, listed.text("value"), listed.text("mask"));
    }
  }
  step.output(rows);
}

void make_nulls(Step& step) {
  Stream rows = step.input();
  for (const Xml& listed : step.xml.all("fields/field")) {
    Field field = rows.field(listed.text("name"));
    if (listed.text("value").empty()) continue;
    field.sql =
        fmt::format("nullIf({}, {})", field.sql,
                    step.values.literal(listed.text("value"), field.type, field.format).sql);
    field.nullable = true;
    rows.replace(field.name, field);
  }
  step.output(rows);
}

void set_constants(Step& step) {
  Stream rows = step.input();
  for (const Xml& listed : step.xml.all("fields/field")) {
    const std::string text = listed.flag("set_empty_string") ? "" : listed.text("value");
    const Field field = rows.field(listed.text("name"));
    Value value = stand_in(step, field, step.xml.flag("usevar") ? step.scope().paste(text) : text,
                           listed.text("mask"));
    if (value.sql == "NULL") value.sql = fmt::format("nullIf({0}, {0})", field.sql);
    rows.replace(field.name, value);
  }
  step.output(rows);
}

void copy_fields(Step& step) {
  Stream rows = step.input();
  for (const Xml& listed : step.xml.all("fields/field")) {
    Field value = rows.field(step.scope().paste(listed.text("replaceby")));
    value.name.clear();
    rows.replace(step.scope().paste(listed.text("name")), value);
  }
  step.output(rows);
}

void map_values(Step& step) {
  Stream rows = step.input();
  const Field field = rows.field(step.xml.text("field_to_use"));
  const std::string target = step.xml.text("target_field");
  // A new field is text, and one that is changed in place keeps its type.
  const auto result = [&](const std::string& text) {
    if (text.empty()) return std::string("NULL");
    return target.empty() ? stand_in(step, field, text, "").sql : text_literal(text);
  };
  Strings sources;
  std::map<std::string, std::string> targets;
  for (const Xml& pair : step.xml.all("fields/field")) {
    const std::string source = pair.text("source_value");
    if (!source.empty() && !has(sources, source)) sources.push_back(source);
    targets[source] = pair.text("target_value");
  }
  const std::string miss = step.xml.text("non_match_default");
  const std::string otherwise = !miss.empty() ? result(miss) : target.empty() ? field.sql : "NULL";
  const auto is_whole = [](const std::string& text) {
    return std::to_string(parse_number<int64_t>(text).value_or(0)) == text;
  };
  const bool is_numeric_key =
      field.type == ValueType::Integer && std::ranges::all_of(sources, is_whole);
  const Field key = rows.define(field.name + "_text",
                                {is_numeric_key ? field.sql : mapped_text(step, field, sources)});
  Strings lines = {"CASE " + key.sql};
  for (const std::string& source : sources) {
    lines.push_back(fmt::format("WHEN {} THEN {}", is_numeric_key ? source : text_literal(source),
                                result(targets[source])));
  }
  if (otherwise != "NULL") lines.push_back("ELSE " + otherwise);
  Value value{sources.empty() ? otherwise : join(lines, "\n  ") + "\nEND",
              target.empty() ? field.type : ValueType::String};
  if (field.nullable && (!miss.empty() || !targets[""].empty())) {
    value.sql = fmt::format("if({} IS NULL, {}, {})", field.sql, result(targets[""]), value.sql);
  }
  target.empty() ? rows.replace(field.name, value) : rows.add(target, value);
  step.output(rows);
}

void name_ranges(Step& step) {
  Stream rows = step.input();
  const Field field = rows.field(step.xml.text("inputField"));
  const std::string number =
      is_numeric(field.type) ? field.sql : step.values.convert(field, ValueType::Number).sql;
  const auto result = [&](const std::string& text) {
    return step.values.literal(text, ValueType::Unknown).sql;
  };
  Strings lines = {"CASE"};
  for (const Xml& rule : step.xml.all("rules/rule")) {
    Strings bounds;
    for (const auto& [option, sign] : {std::pair{"lower_bound", ">="}, {"upper_bound", "<"}}) {
      const std::string text = rule.text(option);
      if (text.empty() || text.ends_with("E308")) continue;
      bounds.push_back(
          fmt::format("{} {} {}", number, sign, step.values.literal(text, ValueType::Number).sql));
    }
    lines.push_back(fmt::format("WHEN {} THEN {}",
                                bounds.empty() ? number + " IS NOT NULL" : join(bounds, " AND "),
                                result(rule.text("value"))));
  }
  const std::string otherwise = result(step.xml.text("fallBackValue"));
  rows.add(step.xml.text("outputField"),
           {lines.size() == 1 ? otherwise
                              : fmt::format("{}\n  ELSE {}\nEND", join(lines, "\n  "), otherwise),
            ValueType::String});
  step.output(rows);
}

}  // namespace dimsmith::kettle
