#include "pipeline/export_format.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/clickhouse/type_spelling.h"

namespace dimsmith {
namespace {

bool is_local_time(const std::string& type, const std::string& zone) {
  const clickhouse::SpelledType spelled(type);
  if (!spelled.head.starts_with("DateTime")) {
    return std::ranges::any_of(spelled.arguments, [&](const std::string& part) {
      return !part.starts_with('\'') && is_local_time(part, zone);
    });
  }
  const bool names_one = !spelled.arguments.empty() && spelled.arguments.back().starts_with('\'');
  return !has({"UTC", "Etc/UTC", "UCT", "Etc/UCT", "Universal", "Zulu", "GMT", "Etc/GMT"},
              names_one ? replace_all(spelled.arguments.back(), "'", "") : zone);
}

bool is_tuple(const Column& column) {
  return column.type.name.starts_with("Tuple") || column.type.name == "Point";
}

}  // namespace

void check_exportable(const FileFormat& format) {
  if (format.name == "xlsx") fail_usage("xlsx can be read but not written; spreadsheets open csv");
  const std::string delimiter(1, format.delimiter);
  if (std::isalnum(format.delimiter) != 0 || contains("+-.", delimiter)) {
    fail_usage("the delimiter {} could not be told from a part of a value", show_value(delimiter));
  }
}

ExportFormat::ExportFormat(const FileFormat& file, const Schema& columns, bool marks_utc)
    : name(file.name) {
  if (file.is_delimited()) {
    name =
        std::string(file.name == "csv" ? "CSV" : "TabSeparated") + (file.header ? "WithNames" : "");
    (file.null_text ? needed : defaults)
        .emplace(fmt::format("format_{}_null_representation", file.name),
                 file.null_text.value_or("\\N"));
  } else if (file.name == "json" || file.name == "jsonl") {
    name = "JSONEachRow";
    (file.name == "json" ? needed : defaults)
        .emplace("output_format_json_array_of_rows", file.name == "json" ? "1" : "0");
    // Otherwise NaN and the infinities become null.
    if (has_floats(columns)) needed.emplace("output_format_json_quote_denormals", "1");
  } else if (file.name == "parquet" || file.name == "avro") {
    name = file.name == "avro" ? "Avro" : "Parquet";
    return;
  }
  if (file.name == "csv") {
    needed.emplace("format_csv_delimiter",
                   std::string(1, file.delimiter == 0 ? ',' : file.delimiter));
    // Otherwise a Tuple is spread over several fields.
    if (std::ranges::any_of(columns, is_tuple))
      needed.emplace("output_format_csv_serialize_tuple_into_separate_columns", "0");
  }
  (marks_utc ? needed : defaults).emplace("date_time_output_format", marks_utc ? "iso" : "simple");
}

bool has_local_times(const Schema& columns, const std::string& zone) {
  return std::ranges::any_of(
      columns, [&](const Column& column) { return is_local_time(column.type.name, zone); });
}

bool has_floats(const Schema& columns) {
  return std::ranges::any_of(
      columns, [](const Column& column) { return contains(column.type.name, "Float"); });
}

}  // namespace dimsmith
