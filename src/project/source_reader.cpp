#include <algorithm>

#include "base/error.h"
#include "base/size.h"
#include "project/attributes.h"
#include "project/definitions.h"
#include "project/download_reader.h"
#include "project/file_options.h"
#include "project/kafka_reader.h"
#include "project/sql_text.h"

namespace dimsmith {
namespace {

using namespace attribute;

constexpr uint64_t kMostParallel = 64;

void read_declared_column(Element& element, Source& source) {
  DeclaredColumn column;
  column.origin = element.origin();
  element.read({required(label("name", column.name)), required(text("type", column.type))});
  for (const DeclaredColumn& other : source.declared) {
    refuse_same_name("column", column, other, element);
  }
  source.declared.push_back(std::move(column));
}

Rate rate_of(const std::string& value) {
  const size_t digits = value.find_first_not_of("0123456789.");
  const double count = parse_number<double>(value.substr(0, digits)).value_or(0);
  const std::string unit = to_lower(trim(value.substr(std::min(digits, value.size()))));
  if (count > 0 && unit == "rows/s") return {.rows = count};
  const uint64_t bytes =
      unit.ends_with("/s") ? parse_size(value.substr(0, value.rfind('/'))).value_or(0) : 0;
  if (bytes > 0) return {.bytes = static_cast<double>(bytes)};
  fail("'max-rate' is like 12MB/s or 1000rows/s");
}

uint64_t lookback_of(const std::string& value) {
  if (const auto number = parse_number<int64_t>(value); number >= 0)
    return static_cast<uint64_t>(*number);
  if (const std::optional<Micros> time = parse_duration(value))
    return static_cast<uint64_t>(*time / kSecond);
  fail("'lookback' is a time such as 90s, 30m, 2h or 7d, or a whole number");
}

void check_incremental(const Element& element, const Source& source) {
  if (!element.has("table") && !element.has("tables"))
    element.forbid({"incremental"}, "applies only to a 'table'");
  if (!element.has("incremental")) element.forbid({"lookback", "key"}, "needs 'incremental'");
  if (source.incremental == "*") element.forbid({"lookback"}, "needs a column in 'incremental'");
}

/// Each of these reads a table in parts, or many tables.
void check_whole_read(const Element& element, const Source& source) {
  const bool has_variable = std::ranges::any_of(
      source.where.pieces, [](const auto& piece) { return !piece.variable.empty(); });
  if (has_variable) element.forbid({"incremental", "tables"}, "cannot go with a <variable>");
  if (element.has("row-number")) {
    element.forbid({"incremental", "split-by", "tables"}, "cannot go with 'row-number'");
  }
}

void check_text_options(const Element& element, const std::string& format) {
  if (!element.knows("file") || !element.knows("url") || !element.knows("format")) return;
  for (const auto& [option, reason] : options_without_use(format)) element.forbid({option}, reason);
}

void check_kind(const Element& element, const Source& source) {
  if (!element.has("url")) {
    element.forbid({"ca-file", "max-size", "timeout"}, "applies only to a 'url'");
    if (!source.download.headers.empty()) throw element.error("", "<header> needs a 'url'");
  }
  if (element.has("transform") || element.has("file") || element.has("url")) {
    element.forbid({"tables", "split-by", "parallel", "max-rate"}, "applies only to a database");
  }
  if (!element.has("split-by")) element.forbid({"parallel"}, "needs 'split-by'");
  if (element.has("transform")) {
    element.forbid({"table", "query", "file", "url", "connection", "columns", "where", "format",
                    "timezone", "row-number", "empty"},
                   "cannot go with 'transform'");
    if (source.declared.empty()) return;
    throw element.error("", "a transform's columns have their types; cast them in the SELECT");
  }
  element.forbid({"rows"}, "applies only to a transform");
  if (element.has("url")) {
    element.forbid({"file", "table", "query", "connection", "columns", "where"},
                   "cannot go with 'url'");
    if (to_lower(source.download.url).starts_with("http:"))
      element.forbid({"ca-file"}, "needs an https URL");
    return;
  }
  if (element.has("file")) {
    element.forbid({"table", "query", "connection", "columns", "where"}, "cannot go with 'file'");
    return;
  }
  if (!source.query.empty()) {
    element.forbid({"table", "tables", "columns", "where"}, "cannot go with 'query'");
  } else if (element.has("tables")) {
    element.forbid({"table", "columns"}, "cannot go with 'tables'");
    if (!source.declared.empty()) element.forbid({"tables"}, "cannot go with <column>");
  } else if (!element.has("table")) {
    throw element.error("",
                        "<source> needs 'table', 'query', 'file', 'url', 'topic' or 'transform'");
  }
  element.forbid({"format"}, "applies only to a file");
  element.forbid({"timezone"}, "applies only to a file; a database's goes on its <connection>");
  if (!element.has("connection")) throw element.error("", "<source> needs 'connection'");
}

}  // namespace

std::vector<Attribute> with_file_attributes(Source& source, std::vector<Attribute> others,
                                            const Strings& other_formats) {
  Strings formats = file_formats();
  std::ranges::copy_if(other_formats, std::back_inserter(formats),
                       [](const std::string& each) { return !has(file_formats(), each); });
  TextOptions& options = source.text;
  others.insert(
      others.end(),
      {
          word("format", source.format, formats),
          zone("timezone", source.zone),
          text("encoding", options.encoding),
          text("sheet", options.sheet),
          flag("header", options.has_header),
          custom("null", [&](const auto& value) { options.null_text = value; }),
          custom("delimiter", [&](const auto& value) { options.delimiter = delimiter_of(value); }),
          custom("skip-rows", [&](const auto& value) { options.skip_rows = line_count_of(value); }),
          custom("decimal", [&](const auto& value) { options.decimal = decimal_mark_of(value); }),
          custom("date-format",
                 [&](const auto& value) { options.date_order = date_order_of(value); }),
      });
  return others;
}

Child declared_columns(Source& source) {
  return {"column", Child::Count::Many,
          [&](Element& child) { read_declared_column(child, source); }};
}

void settle_format(Source& source, const Element& element) {
  if (source.is_file() && !element.has("format")) {
    source.format = file_format_of(source);
    if (source.format.empty()) {
      throw element.error(
          source.file.empty() ? "url" : "file",
          fmt::format("the file's name does not tell its format; set 'format' to one of {}",
                      join(file_formats())));
    }
  }
  check_text_options(element, source.format);
}

Source read_source(Element& element, const Definitions& definitions, const Strings& queried) {
  Source source;
  source.origin = element.origin();
  std::string scheme;
  const auto store_connection = [&](const std::string& name) {
    scheme = definitions.connections.at(name).item.scheme;
    source.connection = name;
  };
  const auto source_sql = [&](const std::string& name, SqlText& target) {
    return Attribute{
        name, [&, name](const Element&, const LocatedText& value) {
          target = {split_sql(value, scheme, element.variables(), queried), element.origin(name)};
          return true;
        }};
  };
  const auto take_query = [&](Element& child) {
    element.forbid({"query", "file", "url", "transform"}, "cannot go with <query>");
    source.query = {split_sql(child.read_text({}), scheme, element.variables(), queried),
                    child.origin()};
  };
  element.read(
      with_file_attributes(
          source,
          with_topic_attributes(
              source.topic,
              {
                  required(label("name", source.name)),
                  custom("connection", store_connection),
                  text("table", source.table),
                  list("columns", source.columns),
                  source_sql("where", source.where),
                  source_sql("query", source.query),
                  text("row-number", source.row_number),
                  choice<bool>("empty", source.empty_is_null, {{"text", false}, {"null", true}}),
                  text("tables", source.tables),
                  text("incremental", source.incremental),
                  custom("lookback",
                         [&](const auto& value) { source.lookback = lookback_of(value); }),
                  list("key", source.key),
                  text("split-by", source.split_by),
                  count("parallel", source.parallel, kMostParallel),
                  custom("max-rate", [&](const auto& value) { source.max_rate = rate_of(value); }),
                  path("file", source.file),
                  url_attribute(source.download),
                  path("ca-file", source.download.ca_file),
                  max_size_attribute(source.download),
                  duration("timeout", source.download.timeout_seconds),
                  label("transform", source.transform),
                  choice<bool>("rows", source.history, {{"current", false}, {"history", true}}),
              }),
          topic_formats()),
      {declared_columns(source),
       {"query", Child::Count::AtMostOne, take_query},
       {"header", Child::Count::Many,
        [&](Element& child) { read_header(child, source.download); }}});
  if (element.has("topic")) {
    settle_topic_source(element, source, definitions);
    return source;
  }
  element.forbid({"envelope", "start", "batch-rows", "batch-wait", "max-errors"},
                 "applies only to a 'topic'");
  if (!source.format.empty() && !has(file_formats(), source.format))
    element.forbid({"format"}, "names one that only a 'topic' has");
  check_kind(element, source);
  check_incremental(element, source);
  check_whole_read(element, source);
  if (element.has("split-by") && !element.has("parallel")) source.parallel = 4;
  settle_format(source, element);
  return source;
}

}  // namespace dimsmith
