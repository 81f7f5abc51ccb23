#include <algorithm>

#include "base/error.h"
#include "convert/datax/job.h"
#include "convert/datax/values.h"
#include "project/variables.h"

namespace dimsmith::datax {
namespace {

/// Fills in a source's columns, and gives a value for each of the reader's.
class FileColumns {
 public:
  FileColumns(const Job& job, Tag& source) : job_(job), source_(source) {}

  Strings values() {
    const Field columns = job_.reader.parameter["column"];
    const std::vector<Field> items = columns.items();
    Strings values;
    if (items.empty() || (!items[0].is_object() && columns.texts() == Strings{"*"})) {
      if (job_.columns.empty() && job_.writer.is_database())
        fail("neither the reader nor the writer lists its columns; list one's");
      while (values.size() < job_.columns.size())
        values.push_back(declare(values.size(), text_type()));
    } else {
      for (const Field& column : items) values.push_back(value_of(column));
    }
    for (const auto& [index, type] : types_) {
      if (!type.empty())
        source_.children.push_back({"column", {{"name", name_of(index)}, {"type", type}}});
    }
    return values;
  }

 private:
  static std::string name_of(size_t index) { return fmt::format("column{}", index + 1); }

  std::string text_type() const {
    return job_.reader.parameter["nullFormat"].is_null() ? "String" : "Nullable(String)";
  }

  std::string declare(size_t index, const std::string& type) {
    if (types_.try_emplace(index, type).first->second != type)
      fail("the field {} is read as two types", index);
    return name_of(index);
  }

  std::string value_of(const Field& column) {
    if (column["index"].is_blank())
      return constant_of(column, column["format"].raw(), job_.timezone);
    const auto index = parse_number<uint16_t>(trim(column["index"].raw()));
    if (!index) fail("'{}' must be a whole number", column["index"].path());
    const ValueType type = type_of(column);
    const std::string format = column["format"].raw();
    if (type == ValueType::Text) return declare(*index, text_type());
    if (type == ValueType::Long) return declare(*index, "Nullable(Int64)");
    if (type == ValueType::Bool) return declare(*index, "Nullable(Bool)");
    // DataX keeps its digits, and so does the type that is guessed.
    if (type == ValueType::Double) return declare(*index, "");
    source_.set("timezone", job_.timezone);
    const DatePattern pattern(format);
    if (!pattern.order.empty()) {
      if (!has({"", pattern.order}, source_.get("date-format")))
        fail("dates with the day first and with the month first cannot share a file");
      source_.set("date-format", pattern.order);
    }
    return declare(*index,
                   pattern.has_time ? "Nullable(DateTime64(3, 'UTC'))" : "Nullable(Date32)");
  }

  const Job& job_;
  Tag& source_;
  std::map<size_t, std::string> types_;  ///< Empty for one that is to be guessed.
};

std::string delimiter_of(const Field& parameter) {
  const std::string delimiter = parameter["fieldDelimiter"].raw();
  if (delimiter.size() > 1 && delimiter != "\\t")
    fail("'fieldDelimiter' must be one ASCII character");
  return delimiter.empty() ? "," : delimiter == "\\t" ? "\t" : delimiter;
}

bool is_utf8(const Field& encoding) {
  return has({"", "utf-8", "utf8"}, to_lower(trim(encoding.raw())));
}

/// One word for the shell, in which it fills in the variables.
std::string shell_word(const std::string& text) {
  std::string word = "\"";
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "${") == 0 && text.find('}', at) != std::string::npos) {
      const size_t end = text.find('}', at);
      const std::string name = text.substr(at + 2, end - at - 2);
      if (is_variable_name(name)) {
        word += "${" + name + ":?}";
        at = end;
        continue;
      }
    }
    if (contains("\"\\$`", {&text[at], 1})) word += '\\';
    word += text[at];
  }
  return word + '"';
}

/// The arguments of `export` that give the rows.
std::string statement_of(const Job& job) {
  const std::vector<Tag>& parts = job.transform.children;
  if (parts.size() == 1 && parts[0].name == "select") return shell_word(parts[0].text);
  if (parts.size() == 1 && !parts[0].get("query").empty()) {
    return fmt::format("--on {} {}", parts[0].get("connection"), shell_word(parts[0].get("query")));
  }
  if (parts.empty()) return "";  // The reader was refused.
  fail(
      "a txtfilewriter is supported only for one table or query of a database, whose columns are "
      "named or can be named as 'header' says");
}

std::string format_options(const Job& job) {
  const Field& parameter = job.writer.parameter;
  const std::string format = parameter["fileFormat"].raw();
  if (!has({"", "text", "csv"}, format))
    fail("the fileFormat {} is not supported", show_value(format));
  const std::string delimiter = shell_word(delimiter_of(parameter));
  const std::string null =
      shell_word(parameter["nullFormat"].is_null() ? "null" : parameter["nullFormat"].text());
  if (format == "csv") {
    return fmt::format("--format csv --delimiter {} --null {}{}", delimiter, null,
                       job.columns.empty() ? " --no-header" : "");
  }
  return fmt::format(
      "--format CustomSeparated{} --setting format_custom_escaping_rule=Raw \\\n  --setting "
      "format_custom_field_delimiter={} --setting format_tsv_null_representation={}",
      job.columns.empty() ? "" : "WithNames", delimiter, null);
}

}  // namespace

void read_text_files(Job& job) {
  const Field& parameter = job.reader.parameter;
  const std::string delimiter = delimiter_of(parameter);
  if (delimiter == " ") fail("a space as 'fieldDelimiter' is not supported");
  if (const std::string packing = to_lower(trim(parameter["compress"].raw()));
      !packing.empty() && packing != "gzip") {
    fail("'compress' may be gzip, but not {}", show_value(packing));
  }
  if (!has({"", "text", "csv"}, parameter["fileFormat"].raw()))
    fail("the reader's 'fileFormat' may be text or csv");
  parameter.ignore({"bufferSize", "charset"});  // DataX reads only `encoding`.
  parameter["csvReaderConfig"].ignore({"safetySwitch", "skipEmptyRecords"});
  Tag source{.name = "source",
             .attributes = {
                 {"file", ""},
                 {"format", "csv"},
                 {"delimiter", delimiter == "\t" ? "tab" : delimiter},
                 {"header", "false"},
                 {"skip-rows", parameter["skipHeader"].flag() ? "1" : ""},
                 {"null", literally(parameter["nullFormat"].raw())},
                 {"encoding", is_utf8(parameter["encoding"]) ? "" : parameter["encoding"].text()}}};
  const Strings values = FileColumns(job, source).values();

  Strings names;
  for (const std::string& path : parameter["path"].texts()) {
    fs::path file =
        path.starts_with('$') ? fs::path(path) : job.project.locate(path, fs::current_path());
    std::error_code ignored;
    if (!file.has_filename() || fs::is_directory(file, ignored)) file /= "*";
    names.push_back(job.add_source(source.set("file", file), "lines"));
  }
  if (names.empty()) fail("the reader has no 'path'");
  const std::string all = join(
      spell_each(names, [](const auto& name) { return "SELECT * FROM " + name; }), " UNION ALL ");
  if (values.empty()) return job.add_select(all);
  job.select_values(values, names.size() == 1 ? names[0] : "(" + all + ")");
}

void write_text_file(Job& job) {
  const Field& parameter = job.writer.parameter;
  parameter.ignore({"charset"});
  if (!is_utf8(parameter["encoding"])) fail("the writer's 'encoding' may only be UTF-8");
  for (const char* key : {"dateFormat", "format"}) {
    if (!has({"", "yyyy-MM-dd HH:mm:ss"}, parameter[key].raw()))
      fail("the writer's '{}' may only be yyyy-MM-dd HH:mm:ss; format dates in the query", key);
  }
  const std::string mode(trim(parameter["writeMode"].raw()));
  if (!has({"truncate", "append", "nonConflict"}, mode))
    fail("'writeMode' must be truncate, append or nonConflict");
  const std::string folder = parameter["path"].text();
  if (folder.empty() || parameter["fileName"].is_blank())
    fail("the writer needs 'path' and 'fileName'");
  const fs::path place =
      folder.starts_with('$') ? fs::path(folder) : job.project.locate(folder, fs::current_path());
  const std::string file =
      shell_word(place / parameter["fileName"].text()) +
      (mode == "append" ? R"sh(__"$(date +%s%N)")sh" : "") +
      (parameter["suffix"].is_blank() ? "" : shell_word(parameter["suffix"].text()));

  const std::string guard =
      mode != "nonConflict"
          ? ""
          : R"(if [ -e "$file" ]; then echo "$file exists already" >&2; exit 1; fi)"
            "\n";
  const std::string path = fmt::format("exports/{}.sh", job.name);
  job.project.add_text_file(
      path, fmt::format("#!/bin/sh\nset -e\nfile={}\n{}mkdir -p \"$(dirname \"$file\")\"\ndimsmith "
                        "-C \"$(dirname \"$0\")/..\" export {} \"$file\" \\\n  {}\n",
                        file, guard, statement_of(job), format_options(job)));
  job.note(fmt::format("a file is written by export and not by a transform, so run: sh {}", path));
}

}  // namespace dimsmith::datax
