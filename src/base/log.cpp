#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/log_sink.h"
#include "base/secrets.h"

namespace dimsmith::log {
namespace {

class PrintingSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  std::function<void(Level, std::string_view)> printer;

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    printer(static_cast<Level>(message.level - spdlog::level::debug),
            {line.data(), line.size() - 1});
  }
  void flush_() override {}
};

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("dimsmith", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    return made;
  }();
  return instance;
}

std::function<void(Level, std::string_view)> diversion;

spdlog::level::level_enum to_spdlog(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

std::string_view label(Level level) {
  if (level == Level::Error) return "error: ";
  return level == Level::Warning ? "warning: " : "";
}

}  // namespace

void set_level(Level lowest) {
  logger().set_level(to_spdlog(lowest));
  logger().set_pattern(lowest == Level::Debug ? "%T.%e %v" : "%v", spdlog::pattern_time_type::utc);
}

void print_with(std::function<void(Level, std::string_view)> printer) {
  const auto sink = std::make_shared<PrintingSink>();
  sink->printer = std::move(printer);
  logger().sinks() = {sink};
  set_level(static_cast<Level>(logger().level() - spdlog::level::debug));
}

void divert(std::function<void(Level, std::string_view)> sink) { diversion = std::move(sink); }

void write(Level level, std::string_view message) {
  if (diversion) return diversion(level, redact(message));
  if (!logger().should_log(to_spdlog(level))) return;
  logger().log(to_spdlog(level), "{}{}", label(level), redact(message));
}

}  // namespace dimsmith::log
