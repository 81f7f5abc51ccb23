#include "project/file_options.h"

#include "base/error.h"
#include "project/web_url.h"

namespace dimsmith {

const Strings& file_formats() {
  static const Strings formats = {"csv",  "tsv",     "json", "jsonl",
                                  "xlsx", "parquet", "avro", "native"};
  return formats;
}

std::string file_format_of(const Source& source) {
  fs::path name =
      to_lower(source.file.empty() ? WebUrl(source.download.url).path() : source.file.string());
  if (has({".gz", ".zst"}, name.extension().string())) name = name.stem();
  const std::string extension = name.extension().string().erase(0, 1);
  if (extension == "ndjson") return "jsonl";
  if (extension == "xlsm") return "xlsx";
  return has(file_formats(), extension) ? extension : "";
}

bool is_typed_format(std::string_view format) { return has({"parquet", "avro", "native"}, format); }

std::vector<std::pair<std::string, std::string>> options_without_use(const std::string& format) {
  std::vector<std::pair<std::string, std::string>> useless;
  const auto only_for = [&](const Strings& options, const Strings& formats, const char* what) {
    if (has(formats, format)) return;
    for (const std::string& option : options) {
      useless.emplace_back(option, fmt::format("applies only to {}", what));
    }
  };
  only_for({"delimiter"}, {"csv", "tsv"}, "a CSV or TSV file");
  only_for({"skip-rows", "header", "null"}, {"csv", "tsv", "xlsx"}, "a CSV, TSV or xlsx file");
  only_for({"encoding"}, {"csv", "tsv", "json", "jsonl"}, "a text file");
  only_for({"decimal", "date-format"}, {"csv", "tsv", "json", "jsonl", "xlsx"},
           "a text or xlsx file");
  only_for({"sheet"}, {"xlsx"}, "an xlsx file");
  return useless;
}

Zone zone_named(const std::string& name) {
  const std::optional<Zone> zone = Zone::find(name);
  if (!zone) fail("unknown time zone {}; write one like Europe/Berlin or +02:00", show_value(name));
  return *zone;
}

char delimiter_of(const std::string& value) {
  if (value == "tab" || value == "\\t") return '\t';
  if (value.size() != 1 || contains("\"\r\n", value)) {
    fail("'delimiter' is 'tab', or one ASCII character other than a quote");
  }
  return value[0];
}

char decimal_mark_of(const std::string& value) {
  if (value != "." && value != ",") fail("'decimal' is '.' or ','");
  return value[0];
}

size_t line_count_of(const std::string& value) {
  const std::optional<size_t> count = parse_number<size_t>(value);
  if (!count) fail("'skip-rows' is a number of lines, such as 2");
  return *count;
}

DateOrder date_order_of(const std::string& pattern) {
  std::string order;
  for (const char c : to_lower(pattern)) {
    if (contains("dmy", {&c, 1}) && !contains(order, {&c, 1})) order += c;
  }
  if (order == "dmy") return DateOrder::DayFirst;
  if (order == "mdy") return DateOrder::MonthFirst;
  if (order != "ymd") fail("'date-format' is like DD/MM/YYYY, MM/DD/YYYY or YYYY-MM-DD");
  return DateOrder::Unstated;
}

}  // namespace dimsmith
