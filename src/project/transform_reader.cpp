#include "base/error.h"
#include "project/attributes.h"
#include "project/definitions.h"
#include "project/project_file.h"
#include "project/sql_text.h"

namespace dimsmith {
namespace {

using namespace attribute;

const Strings kFormats = {"csv", "tsv", "json", "jsonl", "parquet"};

void read_declared_column(Element& element, Source& source) {
  DeclaredColumn column;
  column.origin = element.origin();
  element.read({required(label("name", column.name)), required(text("type", column.type))});
  for (const DeclaredColumn& other : source.declared) {
    refuse_same_name("column", column, other, element);
  }
  source.declared.push_back(std::move(column));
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

/// Refuses the options of a text file that the source's format has no use for.
void check_text_options(const Element& element, const std::string& format) {
  if (!element.knows("file") || !element.knows("format")) return;
  if (format != "csv" && format != "tsv") {
    element.forbid({"delimiter", "skip-rows"}, "applies only to a CSV or TSV file");
  }
  if (format.empty() || format == "parquet") {
    element.forbid({"encoding", "decimal", "date-format"}, "applies only to a text file");
  }
}

void check_kind(const Element& element, const Source& source) {
  if (element.has("transform")) {
    element.forbid(
        {"table", "query", "file", "connection", "columns", "where", "format", "timezone"},
        "cannot go with 'transform'");
    if (source.declared.empty()) return;
    throw element.error("", "a transform's columns have their types; cast them in the SELECT");
  }
  element.forbid({"rows"}, "applies only to a transform");
  if (element.has("file")) {
    element.forbid({"table", "query", "connection", "columns", "where"}, "cannot go with 'file'");
    return;
  }
  if (element.has("query")) {
    element.forbid({"table", "columns", "where"}, "cannot go with 'query'");
  } else if (!element.has("table")) {
    throw element.error("", "<source> needs 'table', 'query', 'file' or 'transform'");
  }
  element.forbid({"format"}, "applies only to a file");
  element.forbid({"timezone"}, "applies only to a file; a database's goes on its <connection>");
  if (!element.has("connection")) throw element.error("", "<source> needs 'connection'");
}

Source read_source(Element& element, const Definitions& definitions) {
  Source source;
  source.origin = element.origin();
  TextOptions& options = source.text;
  std::string scheme;
  const auto store_connection = [&](const std::string& name) {
    scheme = definitions.connections.at(name).item.scheme;
    source.connection = name;
  };
  element.read(
      {
          required(label("name", source.name)),
          custom("connection", store_connection),
          text("table", source.table),
          list("columns", source.columns),
          sql("where", source.where, scheme),
          sql("query", source.query, scheme),
          path("file", source.file),
          label("transform", source.transform),
          choice<bool>("rows", source.history, {{"current", false}, {"history", true}}),
          word("format", source.format, kFormats),
          zone("timezone", source.zone),
          text("encoding", options.encoding),
          custom("delimiter", [&](const auto& value) { options.delimiter = delimiter_of(value); }),
          custom("skip-rows", [&](const auto& value) { options.skip_rows = line_count_of(value); }),
          custom("decimal", [&](const auto& value) { options.decimal = decimal_mark_of(value); }),
          custom("date-format",
                 [&](const auto& value) { options.date_order = date_order_of(value); }),
      },
      {{"column", Child::Count::Many,
        [&](Element& child) { read_declared_column(child, source); }}});
  check_kind(element, source);
  settle_format(source, element);
  check_text_options(element, source.format);
  return source;
}

/// An element that holds SQL, or names a file of it.
SqlText read_select(Element& element, std::vector<Attribute> attributes = {}) {
  constexpr std::string_view kDialect = "clickhouse";
  fs::path file;
  attributes.push_back(path("file", file));
  const LocatedText inside = element.read_text(attributes);
  if (!element.has("file"))
    return {split_sql(inside, kDialect, element.variables()), element.origin()};

  if (!trim(inside.text).empty()) element.forbid({"file"}, "cannot go with SQL inside the element");
  if (!element.knows("file")) return {};
  std::optional<ProjectFile> source;
  try {
    source.emplace(element.folder(), file);
  } catch (const Error& problem) {
    throw element.error("file", problem.what());
  }
  source->set_well_formed();
  const LocatedText sql{source->text(), std::bind_front(&ProjectFile::error, &*source)};
  return {split_sql(sql, kDialect, element.variables()), source->origin(0)};
}

}  // namespace

void settle_format(Source& source, const Element& element) {
  if (source.file.empty() || element.has("format")) return;
  source.format = to_lower(source.file.extension().string()).erase(0, 1);
  if (source.format == "ndjson") source.format = "jsonl";
  if (has(kFormats, source.format)) return;
  throw element.error(
      "file", fmt::format("the file's name does not tell its format; set 'format' to one of {}",
                          join(kFormats)));
}

void read_transform(Element& root, Definitions& definitions) {
  Transform transform;
  transform.origin = root.origin();
  transform.name = root.path().stem();
  bool has_select = false;
  const auto take_source = [&](Element& element) {
    Source source = read_source(element, definitions);
    for (const Source& other : transform.sources)
      refuse_same_name("source", source, other, element);
    transform.sources.push_back(std::move(source));
  };
  const auto take_select = [&](Element& element) {
    transform.select = read_select(element);
    has_select = true;
  };
  const auto take_check = [&](Element& element) {
    Check check{.origin = element.origin()};
    check.select = read_select(
        element, {required(label("name", check.name)),
                  choice<bool>("severity", check.only_warns, {{"error", false}, {"warn", true}})});
    for (const Check& other : transform.checks) refuse_same_name("check", check, other, element);
    if (has(spell_each(transform.sources, [](const Source& each) { return each.name; }),
            "result")) {
      throw element.error(
          "", "a check reads the SELECT's rows as 'result', so no source may have that name");
    }
    transform.checks.push_back(std::move(check));
  };
  const auto take_dimension = [&](Element& element) {
    transform.dimension = read_dimension(element, transform.name, definitions);
  };
  root.read({label("name", transform.name)},
            {
                {"source", Child::Count::Many, take_source},
                {"select", Child::Count::AtMostOne, take_select},
                {"check", Child::Count::Many, take_check},
                {"dimension", Child::Count::AtMostOne, take_dimension},
            });
  settle_name(transform.name, root);
  if (!has_select && transform.sources.size() != 1) {
    throw root.error("", "<transform> needs a <select>, unless it has exactly one <source>");
  }
  definitions.transforms.add(std::move(transform), root);
}

}  // namespace dimsmith
