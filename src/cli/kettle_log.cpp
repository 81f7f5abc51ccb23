#include "cli/kettle_log.h"

#include <cstdio>
#include <memory>

#include <fcntl.h>

#include "base/error.h"
#include "base/log_sink.h"
#include "cli/console.h"

namespace dimsmith::cli {
namespace {

/// Nothing if no line is shown.
std::optional<log::Level> lowest_shown(const std::string& level) {
  const std::string name = to_lower(level);
  if (name == "nothing") return std::nullopt;
  if (name == "error") return log::Level::Error;
  if (name == "minimal") return log::Level::Warning;
  return has({"detailed", "debug", "rowlevel"}, name) ? log::Level::Debug : log::Level::Info;
}

}  // namespace

void log_as_kettle(const std::string& level, const fs::path& file, const Zone& zone, bool json) {
  std::shared_ptr<File> copy;
  if (!file.empty()) copy = std::make_shared<File>(file, O_WRONLY | O_CREAT | O_APPEND, 0666);
  log::divert([=, lowest = lowest_shown(level)](log::Level kind, std::string_view message) {
    if (!lowest || kind < *lowest) return;
    const bool is_error = kind == log::Level::Error;
    const std::string line = fmt::format(
        "{} - {}{}\n", replace_all(format_time(zone.to_local(floor_to(now(), kSecond))), "-", "/"),
        is_error                      ? "ERROR: "
        : kind == log::Level::Warning ? "WARNING: "
                                      : "",
        message);
    std::FILE* out = is_error || json ? stderr : stdout;
    std::fwrite(line.data(), 1, line.size(), out);
    std::fflush(out);
    try {
      if (copy) copy->write(line);
    } catch (const Error& problem) {
      // A full disk must not stop a job between two of its steps.
      std::fprintf(stderr, "%s\n", problem.what());
    }
  });
  if (!json) print_to_log();
}

}  // namespace dimsmith::cli
