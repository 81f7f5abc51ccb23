#include <cmath>
#include <future>

#include <nlohmann/json.hpp>

#include "base/interrupt.h"
#include "base/log.h"
#include "base/meter.h"
#include "cli/connection_options.h"
#include "cli/console.h"
#include "cli/format_options.h"
#include "connectors/file/file_source.h"
#include "data/function_stream.h"
#include "engine/embedded_engine.h"
#include "project/file_options.h"
#include "transform/copy.h"

namespace dimsmith::cli {
namespace {

Source described_file(const Invocation& invocation, const FileFormat& format) {
  const std::string& file = invocation.arguments[1];
  Source source{.file = file == "-" ? "/dev/stdin" : file, .format = to_lower(format.name)};
  if (!has(file_formats(), source.format)) {
    fail("import does not read {}; it reads {}", format.name, join(file_formats()));
  }
  for (const auto& [option, reason] : options_without_use(source.format)) {
    if (invocation.has(option)) fail("--{} {}", option, reason);
  }
  source.text = {.encoding = invocation.value("encoding").value_or(""),
                 .delimiter = format.delimiter,
                 .sheet = invocation.value("sheet").value_or(""),
                 .has_header = format.header,
                 .null_text = format.null_text};
  if (const auto lines = invocation.value("skip-rows"))
    source.text.skip_rows = line_count_of(*lines);
  if (const auto mark = invocation.value("decimal")) source.text.decimal = decimal_mark_of(*mark);
  if (const auto pattern = invocation.value("date-format"))
    source.text.date_order = date_order_of(*pattern);
  if (const auto name = invocation.value("timezone")) source.zone = zone_named(*name);
  return source;
}

/// Errors name the options as a source's attributes.
std::string with_flags(std::string message) {
  message = replace_all(message, "header=\"false\"", "--no-header");
  for (const char* option : {"encoding", "decimal", "date-format", "skip-rows", "sheet"}) {
    message = replace_all(message, fmt::format(" {}=\"", option), fmt::format(" --{} \"", option));
  }
  return message;
}

Exit run_import(Invocation& invocation) {
  const Stopwatch stopwatch;
  const FileFormat format = chosen_format(invocation, invocation.arguments[1]);
  Source source;
  try {
    source = described_file(invocation, format);
  } catch (const Error& error) {
    fail_usage("{}", error.what());
  }
  FileRules rules{.for_table = true,
                  .zone_is_stated = invocation.has("timezone"),
                  .format_is_stated = format.is_stated,
                  .wide_delimiter = format.wide_delimiter,
                  .max_rows = chosen_max_rows(invocation).value_or(UINT64_MAX)};
  const Connection connection = chosen_connection(invocation);
  const PlainTable table{
      .name = invocation.arguments[0], .mode = PlainTable::Mode::Append, .origin = "import"};

  const std::unique_ptr<Engine> engine = open_embedded_engine(fs::temp_directory_path());
  // The engine starts while the table is opened and the file is copied.
  const auto started =
      std::async(std::launch::async, [&] { engine->new_session()->execute("SELECT 1"); });
  std::optional<Copy> copy;
  const auto open = [&] {
    copy.emplace(*engine, table, connection,
                 CopyOptions{.sender = "(import)", .fixed_columns = true});
  };
  open();
  for (const StoredColumn& column : copy->columns().value()) {
    if (column.generated) continue;
    // ClickHouse's String takes any bytes, but a file in the wrong encoding is far more likely.
    rules.declared.push_back(
        {column.name, column.holds_whole_type ? Type::parse(column.declared) : column.type});
  }

  Meter meter("importing");
  Counts counts;
  std::optional<Uninterrupted> committing;
  bool is_fresh = true;
  const auto write = [&](RowStream& rows) {
    if (!std::exchange(is_fresh, false)) open();
    Rejects none({}, {});
    meter.set(0);
    const auto next = [&] {
      std::optional<Batch> batch = rows.next();
      if (batch) meter.add(batch->rows);
      return batch;
    };
    counts = copy->write(std::make_unique<FunctionStream>(rows.schema(), next), none,
                         [&] { committing.emplace(); });
  };
  try {
    stream_file(*engine, source, rules, write);
  } catch (const Error& error) {
    throw Error(with_flags(error.what()), error.cause());
  }
  const double seconds = std::round(stopwatch.seconds() * 1000) / 1000;
  if (invocation.json()) {
    print_json({{"table", table.name},
                {"format", source.format},
                {"rows", counts.read},
                {"seconds", seconds}});
  } else {
    print(fmt::format("{}: {} imported ({:.2f} s)\n", table.name, count_of(counts.read, "row"),
                      seconds));
  }
  try {
    copy->confirm();
  } catch (const Error& error) {
    log::warn("the next import of the very same rows will be taken for a retry: {}", error.what());
  }
  finish(Exit::Done);
}

}  // namespace

extern const Command kImport{
    .name = "import",
    .arguments = "--on CONN TABLE FILE",
    .summary = "adds a file's rows to a table, all or none, checking every value",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .options = with_connection_options(with_format_options({
        {"encoding", "NAME", "such as windows-1252, or binary for any bytes (default: UTF-8)"},
        {"decimal", "MARK", "a point or a comma (default: by each column's values)"},
        {"date-format", "F", "DD/MM/YYYY or MM/DD/YYYY (default: by each column's values)"},
        {"skip-rows", "N", "the lines above the header (default: a title is recognised)"},
        {"sheet", "NAME", "a workbook's sheet (default: the only one with values)"},
        {"timezone", "ZONE", "of date-times without an offset (default: the column's, or UTC)"},
    })),
    .run = run_import,
};

}  // namespace dimsmith::cli
