#include "cli/summary_table.h"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/report_text.h"
#include "cli/terminal.h"

namespace dimsmith::cli {
namespace {

constexpr size_t kStatusCell = 1;

/// The first row is the heading. A row may be short, and the cells after the status are numbers.
std::string aligned_summary(const std::vector<Strings>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Strings& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  Strings lines;
  for (const Strings& row : rows) {
    Strings cells;
    for (size_t i = 0; i < row.size(); ++i) {
      cells.push_back(i > kStatusCell ? fmt::format("{:>{}}", row[i], widths[i])
                                      : fmt::format("{:<{}}", row[i], widths[i]));
    }
    const std::string& status = row[kStatusCell];
    const Colour colour = status == "failed"     ? Colour::Red
                          : status == "leftover" ? Colour::Yellow
                                                 : Colour::Green;
    if (!lines.empty()) cells[kStatusCell] = coloured(cells[kStatusCell], colour, STDOUT_FILENO);
    lines.push_back(join(cells, "  "));
  }
  lines.front() = coloured(lines.front(), Colour::Bold, STDOUT_FILENO);
  return "\n" + join(lines, "\n") + "\n";
}

}  // namespace

std::string summary_table(const RunReport& report) {
  std::vector<Strings> rows = {{"name", "status", "rows", "changed", "seconds"}};
  for (const TransformReport& each : report.transforms) {
    if (each.repair) return "";
    rows.push_back(each.error.empty() ? Strings{each.name, "ok", std::to_string(each.counts.read),
                                                std::to_string(each.counts.changed()),
                                                fmt::format("{:.2f}", each.seconds)}
                                      : Strings{each.name, "failed"});
  }
  for (const DictionaryReport& each : report.dictionaries) {
    const PublishStatus status = each.error.empty() ? each.status : PublishStatus::Failed;
    rows.push_back({"dictionary " + each.name, std::string(name_of(status))});
    if (each.rows > 0) rows.back().push_back(std::to_string(each.rows));
  }
  return rows.size() > 1 ? aligned_summary(rows) : "";
}

}  // namespace dimsmith::cli
