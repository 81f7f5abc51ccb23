#include "connectors/file/file_source.h"

#include "base/error.h"
#include "connectors/declared_types.h"
#include "connectors/file/input_files.h"
#include "connectors/file/joined_rows.h"
#include "connectors/file/text_table.h"
#include "connectors/file/typed_file.h"
#include "data/metered_stream.h"
#include "data/numbered_rows.h"
#include "project/file_options.h"

namespace dimsmith {

void stream_file(Engine& engine, const Source& source, const FileRules& rules,
                 const ConsumeRows& consume) {
  const ScratchFolder folder(engine.scratch_parent());
  const std::vector<InputFile> files = input_files(source, folder.path());
  const std::string format = source.format.empty() ? file_format_of(source) : source.format;
  if (format.empty()) {
    fail_usage("{}: state its format: {}", files[0].name, join(file_formats()));
  }
  if (is_typed_format(format)) {
    return stream_typed_files(engine, files, format, source.zone, rules, consume);
  }
  JoinedRows rows(files, rules.max_rows, [&](const InputFile& file) {
    return format.starts_with("json") ? open_json(engine, file, source.text)
                                      : open_delimited(engine, file, format, source.text, rules);
  });
  stream_text_rows(engine, rows, source, rules, consume);
}

Table read_file_source(Engine& engine, const Source& source, Rejects* rejects,
                       const Schema& earlier) {
  const FileRules rules{
      .declared = declared_types(engine.local(), source.declared),
      .earlier = earlier,
      .rejects = rejects != nullptr && rejects->are_allowed() ? rejects : nullptr};
  Table table;
  stream_file(engine.local(), source, rules, [&](RowStream& read) {
    MeteredStream metered(read, "reading " + show_value(source.name));
    RowStream& rows = metered;
    FunctionStream counted = numbered(rows);
    table = engine.stage(source.row_number.empty() ? rows : counted);
  });
  // ClickHouse has no table without columns.
  if (table.schema.size() == (source.row_number.empty() ? 0U : 1U)) table = {.from = "numbers(0)"};
  return table;
}

}  // namespace dimsmith
