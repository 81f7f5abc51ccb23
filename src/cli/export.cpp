#include "pipeline/export.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "cli/connection_options.h"
#include "cli/console.h"
#include "cli/export_file.h"
#include "cli/format_options.h"
#include "connectors/delimiter_swap.h"
#include "pipeline/export_format.h"

namespace dimsmith::cli {
namespace {

Exit export_rows(Invocation& invocation) {
  const Stopwatch stopwatch;
  const std::string& select = invocation.arguments[0];
  const fs::path path = invocation.arguments[1];
  if (!is_query(select))
    fail_usage(
        "export takes a SELECT, as in \"SELECT * FROM events\"; 'dimsmith sql' runs other "
        "statements");
  if (path == "-" && invocation.json())
    fail_usage("--json cannot share stdout with the rows; name a file");
  const FileFormat format = chosen_format(invocation, path);
  check_exportable(format);
  const std::optional<uint64_t> max_rows = chosen_max_rows(invocation);
  const auto settings = chosen_settings(invocation);
  const Connection connection = chosen_connection(invocation);

  ExportFile file(path, format.compression);
  report_interrupts_with([aside = file.aside(), json = invocation.json()] {
    std::error_code ignored;
    fs::remove(aside, ignored);
    print_error("interrupted", json);
    return Exit::Failed;
  });
  // Never closed: after --max-rows or a failure, that could read all the rest of the result.
  static Export rows(connection, format, settings);
  DelimiterSwap swap({DelimiterSwap::kStandIn}, format.wide_delimiter);
  const uint64_t count = rows.run(select, max_rows, [&](std::string_view piece) {
    format.wide_delimiter.empty() ? file.write(piece) : file.write(swap(piece));
    return true;
  });

  // Ctrl-C must not report a failure once the file is in place.
  const Uninterrupted to_the_end;
  file.commit();
  const double seconds = std::round(stopwatch.seconds() * 1000) / 1000;
  if (invocation.json()) {
    print_json({{"file", path.string()},
                {"format", format.name},
                {"rows", count},
                {"bytes", file.size()},
                {"seconds", seconds}});
  } else if (file.aside().empty()) {
    log::info("{} exported ({:.2f} s)", count_of(count, "row"), seconds);
  } else {
    print(fmt::format("{}: {} exported ({:.2f} s)\n", path.string(), count_of(count, "row"),
                      seconds));
  }
  finish(Exit::Done);
}

}  // namespace

extern const Command kExport = {
    .name = "export",
    .arguments = "STATEMENT FILE",
    .summary = "writes a SELECT's rows to a file, or to stdout for -",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .options = with_connection_options(with_format_options({kSettingOption})),
    .run = export_rows};

}  // namespace dimsmith::cli
