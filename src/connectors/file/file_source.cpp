#include "connectors/file/file_source.h"

#include "base/error.h"
#include "connectors/declared_types.h"
#include "connectors/file/parquet_table.h"
#include "connectors/file/text_table.h"

namespace dimsmith {
namespace {

Table read_in_format(Engine& engine, const Source& source, const Schema& declared) {
  std::error_code error;
  const fs::file_status status = fs::status(source.file, error);
  if (!fs::exists(status)) fail("cannot read it: {}", error.message());
  if (fs::is_directory(status)) fail("it is a folder, not a file");

  const std::string extension = to_lower(source.file.extension().string());
  const std::string format =
      source.format.empty() && !extension.empty() ? extension.substr(1) : source.format;
  if (format == "csv" || format == "tsv") {
    const auto rows = open_delimited(engine, source, format == "tsv", names_of(declared));
    return read_text_table(engine, *rows, declared, source);
  }
  if (format == "json" || format == "jsonl") {
    return read_text_table(engine, *open_json(engine, source), declared, source);
  }
  if (format != "parquet") fail_usage("state its format: csv, tsv, json, jsonl or parquet");
  if (fs::is_empty(source.file, error)) return empty_table(engine, declared);
  return read_parquet_table(engine, declared, source);
}

}  // namespace

Table read_file_source(Engine& engine, const Source& source, Rejects* /*rejects*/) {
  const Schema declared = declared_types(engine, source.declared);
  return with_context(source.file.string(),
                      [&] { return read_in_format(engine, source, declared); });
}

}  // namespace dimsmith
