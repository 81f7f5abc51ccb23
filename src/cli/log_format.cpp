#include "cli/log_format.h"

#include <array>
#include <cstdio>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log_sink.h"
#include "cli/console.h"
#include "cli/terminal.h"

namespace dimsmith::cli {
namespace {

bool has_json_log = false;

void write_json_log_line(log::Level level, std::string_view message) {
  constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};
  const std::string time = replace_all(format_time(now()), " ", "T") + "Z";
  const std::string line = json_line({{"time", time},
                                      {"level", kLevelNames.at(static_cast<size_t>(level))},
                                      {"message", message}});
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

void set_up_logging(const Invocation& invocation) {
  const std::string format = invocation.value("log-format").value_or("text");
  if (format != "text" && format != "json") {
    fail_usage("--log-format takes text or json, not {}", show_value(format));
  }
  const log::Level lowest = invocation.has("verbose") ? log::Level::Debug
                            : invocation.has("quiet") ? log::Level::Warning
                                                      : log::Level::Info;
  log::set_level(lowest);
  has_json_log = format == "json";
  if (!has_json_log) return use_terminal(lowest != log::Level::Warning);
  log::divert([lowest](log::Level level, std::string_view message) {
    if (level >= lowest) write_json_log_line(level, message);
  });
}

bool logs_json() { return has_json_log; }

}  // namespace dimsmith::cli
