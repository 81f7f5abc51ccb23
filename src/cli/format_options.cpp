#include "cli/format_options.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/delimiter_swap.h"
#include "connectors/file/text_file.h"
#include "project/variables.h"

namespace dimsmith::cli {
namespace {

using Words = std::map<std::string, std::string>;

/// By extension, or by ClickHouse's name in lower case.
const Words kFormats = {
    {"csv", "csv"},
    {"csvwithnames", "csv"},
    {"tsv", "tsv"},
    {"tab", "tsv"},
    {"tsvwithnames", "tsv"},
    {"tabseparated", "tsv"},
    {"tabseparatedwithnames", "tsv"},
    {"json", "json"},
    {"jsonl", "jsonl"},
    {"ndjson", "jsonl"},
    {"jsoneachrow", "jsonl"},
    {"jsonlines", "jsonl"},
    {"parquet", "parquet"},
    {"avro", "avro"},
    {"xlsx", "xlsx"},
    {"native", "Native"},
    {"arrow", "Arrow"},
    {"orc", "ORC"},
};
const Words kCompressions = {{"gz", "gzip"}, {"gzip", "gzip"}, {"zst", "zstd"}, {"zstd", "zstd"}};
const Words kDelimiters = {{"comma", ","}, {"tab", "\t"},      {"\\t", "\t"},
                           {"pipe", "|"},  {"semicolon", ";"}, {"space", " "}};

std::string meaning(const Words& words, std::string_view word, const std::string& otherwise) {
  const auto found = words.find(to_lower(word));
  return found == words.end() ? otherwise : found->second;
}

std::string extension_of(const fs::path& file) { return file.extension().string().erase(0, 1); }

void set_delimiter(const std::string& word, FileFormat& format) {
  const std::string text = meaning(kDelimiters, word, word);
  const auto starts_character = [](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
  };
  if (std::ranges::count_if(text, starts_character) != 1 || !is_utf8(text) ||
      contains("\"\\\r\n", text)) {
    fail_usage(
        "--delimiter takes comma, tab, pipe, semicolon, space, or one character that is not "
        "a double quote, a backslash or a line break");
  }
  format.delimiter = text.size() == 1 ? text[0] : DelimiterSwap::kStandIn;
  if (text.size() > 1) format.wide_delimiter = text;
}

void check_text_options(const Invocation& invocation, const FileFormat& format) {
  for (const char* option : {"delimiter", "no-header", "null"}) {
    if (invocation.has(option) && !format.is_delimited())
      fail_usage("--{} is for csv and tsv, not for {}", option, format.name);
  }
  const char usual = format.name == "tsv" ? '\t' : ',';
  const std::string marks =
      std::string("\"\r\n") + (format.delimiter == 0 ? usual : format.delimiter);
  if (format.null_text && format.null_text->find_first_of(marks) != std::string::npos) {
    fail_usage("--null cannot hold the delimiter, a double quote or a line break");
  }
}

}  // namespace

std::vector<Option> with_format_options(const std::vector<Option>& others) {
  std::vector<Option> options = {
      {"format", "F", "csv, tsv, json, jsonl, parquet, ... (default: by the file's name)"},
      {"delimiter", "C", "comma, tab, pipe, semicolon or any character"},
      {"no-header", "", "the file has no line of column names"},
      {"null", "TEXT", "how the file spells NULL (default: \\N)"},
      {"max-rows", "N", "stops after that many rows"},
  };
  options.insert(options.end(), others.begin(), others.end());
  return options;
}

FileFormat chosen_format(const Invocation& invocation, const fs::path& file) {
  FileFormat format{.is_stated = invocation.has("format"),
                    .compression = meaning(kCompressions, extension_of(file), ""),
                    .header = !invocation.has("no-header"),
                    .null_text = invocation.value("null")};
  if (const auto stated = invocation.value("format")) {
    if (!is_variable_name(*stated)) fail_usage("unknown format {}", show_value(*stated));
    format.name = meaning(kFormats, *stated, *stated);
  } else {
    format.name =
        meaning(kFormats, extension_of(format.compression.empty() ? file : file.stem()), "");
  }
  if (const auto delimiter = invocation.value("delimiter")) set_delimiter(*delimiter, format);
  if (format.name.empty() && format.delimiter == 0 && file != "-") {
    fail_usage("the name {} does not tell the format; give --format",
               show_value(file.filename().string()));
  }
  if (format.name.empty()) format.name = format.delimiter == '\t' ? "tsv" : "csv";
  if (format.name == "tsv" && format.delimiter != 0 && format.delimiter != '\t')
    format.name = "csv";
  check_text_options(invocation, format);
  return format;
}

std::optional<uint64_t> chosen_max_rows(const Invocation& invocation) {
  const std::optional<std::string> text = invocation.value("max-rows");
  if (!text) return std::nullopt;
  const std::optional<uint64_t> rows = parse_number<uint64_t>(*text);
  if (!rows) fail_usage("--max-rows takes a whole number, not {}", show_value(*text));
  return rows;
}

std::map<std::string, std::string> chosen_settings(const Invocation& invocation) {
  std::map<std::string, std::string> settings;
  for (const std::string& setting :
       invocation.has("setting") ? invocation.options.at("setting") : Strings()) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos || !is_variable_name(setting.substr(0, equals)))
      fail_usage("--setting takes NAME=VALUE");
    settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return settings;
}

}  // namespace dimsmith::cli
