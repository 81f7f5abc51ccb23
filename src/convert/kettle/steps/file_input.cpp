#include <algorithm>

#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

/// The type in which the file reader gives a field as Kettle would; String if it cannot.
ValueType read_as(const Xml& field, bool is_sheet) {
  const ValueType type = type_named(field.text("type"));
  const Format format = format_of(field);
  if (is_sheet && type == ValueType::Date) return type;
  if (is_sheet && is_numeric(type)) return ValueType::Number;
  const bool is_plain = format.mask.find_first_not_of("#0.") == std::string::npos &&
                        has({"", "."}, format.decimal) && field.text("nullif").empty() &&
                        field.text("ifnull").empty();
  return is_plain && (type == ValueType::Integer || type == ValueType::Number) ? type
                                                                               : ValueType::String;
}

Value value_of(const Step& step, const Xml& field, Value value) {
  if (value.type == ValueType::String) {
    value = trimmed(value, field.text("trim_type"));
    if (const std::string null = field.text("nullif"); !null.empty()) {
      value.sql = fmt::format("if(lowerUTF8({0}) = lowerUTF8({1}), NULL, {0})", value.sql,
                              text_literal(null));
    }
    if (const std::string other = field.text("ifnull"); !other.empty()) {
      value.sql = fmt::format("ifNull({}, {})", value.sql, text_literal(other));
    }
  }
  return step.values.convert(value, type_named(field.text("type")), format_of(field));
}

/// Kettle takes a file's columns by position, whatever its header says.
Stream read_fields(const Step& step, Tag source, int64_t lines_above) {
  const bool is_sheet = source.get("format") == "xlsx";
  const std::vector<Xml> listed = step.xml.all("fields/field");
  if (listed.empty()) fail("it lists no fields");
  source.set("header", "false")
      .set("skip-rows", lines_above > 0 ? std::to_string(lines_above) : "");
  std::vector<Field> fields;
  for (const Xml& field : listed) {
    step.refuse_if_set(field, {"repeat"});
    const ValueType type = read_as(field, is_sheet);
    const char* declared = type == ValueType::String    ? "String"
                           : type == ValueType::Integer ? "Nullable(Int64)"
                           : type == ValueType::Number  ? "Nullable(Float64)"
                                                        : "Nullable(DateTime64(3))";
    if (is_numeric(type)) source.set("decimal", ".");
    if (type == ValueType::Date)
      source.set("timezone", step.ktr.conversion.project.options().timezone);
    fields.push_back({.type = type, .name = free_name(field.text("name"), fields)});
    source.children.push_back({"column", {{"name", fields.back().name}, {"type", declared}}});
  }
  Stream rows = step.read(source, "", fields, false);
  for (size_t i = 0; i < listed.size(); ++i) {
    rows.replace(fields[i].name, value_of(step, listed[i], rows.fields()[i]));
  }
  return rows;
}

Tag delimited_file(const Step& step, const std::string& file) {
  const std::string delimiter = step.pasted("separator");
  if (delimiter.size() != 1) step.refuse("its separator is not one character");
  if (step.pasted("enclosure") != "\"") step.refuse("its enclosure is not a double quote");
  const std::string encoding = step.pasted("encoding");
  return {.attributes = {{"file", step.scope().path(file)},
                         {"format", "csv"},
                         {"delimiter", delimiter == "\t" ? "tab" : delimiter},
                         {"encoding", equals_ignoring_case(encoding, "utf-8") ? "" : encoding}}};
}

/// The files that a step with a list of them names.
Strings listed_files(const Step& step) {
  step.refuse_if_set(step.xml,
                     {"accept_filenames", "error_ignored", "shortFileFieldName", "pathFieldName",
                      "hiddenFieldName", "lastModificationTimeFieldName", "uriNameFieldName",
                      "rootUriNameFieldName", "extensionFieldName", "sizeFieldName"});
  for (const Xml& mask : step.xml.all("file/filemask")) {
    if (!mask.text().empty()) step.refuse("the option filemask is not supported");
  }
  if (!step.xml.flag("noempty", true)) step.refuse("it keeps empty rows (noempty)");
  if (!step.xml.child("file/name").exists()) fail("it names no file");
  return spell_each(step.xml.all("file/name"), [](const Xml& name) { return name.text(); });
}

void finish(Step& step, const std::vector<Stream>& parts, const std::string& number_field) {
  Stream rows = Stream::append(parts);
  if (const int64_t limit = step.number("limit", 0); limit > 0) rows.limit(limit);
  if (!number_field.empty()) rows.add(number_field, rows.row_number(number_field));
  step.output(rows);
}

}  // namespace

void read_csv(Step& step) {
  step.refuse_if_set(step.xml, {"include_filename"});
  if (step.has_input()) fail("it takes its files' names from another step");
  finish(step,
         {read_fields(step, delimited_file(step, step.xml.text("filename")),
                      step.xml.flag("header") ? 1 : 0)},
         step.xml.text("rownum_field"));
}

void read_text_files(Step& step) {
  step.refuse_if_set(
      step.xml, {"escapechar", "footer", "line_wrapped", "layout_paged", "include", "rownumByFile",
                 "file/compression", "filters/filter/filter_string"});
  if (step.xml.text("file/type") != "CSV") step.refuse("its fields have fixed widths");
  std::vector<Stream> parts;
  for (const std::string& file : listed_files(step)) {
    parts.push_back(read_fields(step, delimited_file(step, file),
                                step.xml.flag("header") ? step.number("nr_headerlines", 1) : 0));
  }
  finish(step, parts, step.xml.flag("rownum") ? step.xml.text("rownum_field") : "");
}

void read_workbooks(Step& step) {
  step.refuse_if_set(step.xml, {"stoponempty", "filefield", "sheetfield", "sheetrownumfield"});
  std::vector<Xml> sheets = step.xml.all("sheets/sheet");
  if (sheets.empty()) sheets.emplace_back();
  std::vector<Stream> parts;
  for (const std::string& file : listed_files(step)) {
    if (has({".xls", ".ods"}, to_lower(fs::path(file).extension().string()))) {
      step.refuse("only .xlsx workbooks can be read; save it as one");
    }
    for (const Xml& sheet : sheets) {
      step.refuse_if_set(sheet, {"startcol"});
      const Tag source{.attributes = {{"file", step.scope().path(file)},
                                      {"format", "xlsx"},
                                      {"sheet", literally(sheet.text("name"))}}};
      parts.push_back(read_fields(
          step, source, step.number(sheet, "startrow", 0) + (step.xml.flag("header") ? 1 : 0)));
    }
  }
  finish(step, parts, step.xml.text("rownumfield"));
}

}  // namespace dimsmith::kettle
