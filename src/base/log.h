#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

/// Progress and problems, on stderr, with secrets masked. Thread-safe.
namespace dimsmith::log {

enum class Level { Debug, Info, Warning, Error };

void set_level(Level lowest);
void write(Level level, std::string_view message);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Debug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace dimsmith::log
