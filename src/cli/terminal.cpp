#include "cli/terminal.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log_sink.h"
#include "base/meter.h"
#include "base/text.h"

namespace dimsmith::cli {
namespace {

constexpr double kSecondsBeforeBar = 0.5;
constexpr auto kFrameTime = std::chrono::milliseconds(100);

struct Screen {
  bool in_use = false;
  bool wants_colour = false;
  std::atomic<bool> has_bars = false;
  std::mutex mutex;
  bool bars_are_drawn = false;
  bool in_mid_line = false;
} screen;

std::string_view environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void erase_bars() {
  if (std::exchange(screen.bars_are_drawn, false)) write_to_stderr("\x1b[J");
}

/// Counting a source's rows would cost a read of its own, so a bar shows motion and not a share.
std::string moving_bar(double seconds) {
  constexpr int kRoom = 10;
  const int left = std::abs(static_cast<int>(seconds * 10) % (2 * kRoom) - kRoom);
  return fmt::format("[{:{}}{}{:{}}]", "", left, coloured("====", Colour::Cyan, STDERR_FILENO), "",
                     kRoom - left);
}

std::string bar_line(const Meter::Reading& work) {
  std::string start =
      fmt::format("{} {:3.0f} s  {}", moving_bar(work.seconds), work.seconds, work.label);
  if (work.rows == 0) return start;
  return fmt::format("{}: {}, {:.0f} rows/s", start, count_of(work.rows, "row"),
                     static_cast<double>(work.rows) / work.seconds);
}

/// The cursor stays above the bars, so whatever else is written covers them and is never erased.
void draw_bars() {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const size_t most = size.ws_row > 1 ? size.ws_row - 1 : 8;
  Strings lines;
  for (const Meter::Reading& work : Meter::readings()) {
    if (work.seconds >= kSecondsBeforeBar && lines.size() < most) lines.push_back(bar_line(work));
  }
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  const bool in_background = foreground > 0 && foreground != getpgrp();

  const std::lock_guard lock(screen.mutex);
  if (lines.empty() || in_background || screen.in_mid_line || !screen.has_bars) return erase_bars();
  // Wrapping is off meanwhile, so that each bar takes one line.
  write_to_stderr(fmt::format("\x1b[?7l{}\x1b[K\n\x1b[J\x1b[?7h\x1b[{}A", join(lines, "\x1b[K\n"),
                              lines.size()));
  screen.bars_are_drawn = true;
}

void write_log_line(log::Level level, std::string_view line) {
  const Colour colour = level == log::Level::Error     ? Colour::Red
                        : level == log::Level::Warning ? Colour::Yellow
                                                       : Colour::Faint;
  const std::string text =
      (level == log::Level::Info ? std::string(line) : coloured(line, colour, STDERR_FILENO)) +
      "\n";
  const auto room = make_room_for(text, STDERR_FILENO);
  write_to_stderr(text);
}

/// Its reader may be a pager, which needs the screen for itself.
bool prints_to_pipe() {
  struct stat out {};
  return fstat(STDOUT_FILENO, &out) == 0 && (S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode));
}

}  // namespace

void use_terminal(bool bars) {
  const bool is_dumb = environment_text("TERM") == "dumb";
  screen.in_use = true;
  screen.wants_colour = !is_dumb && environment_text("NO_COLOR").empty();
  if (isatty(STDERR_FILENO) == 0) return;
  log::print_with(write_log_line);
  if (!bars || is_dumb || prints_to_pipe()) return;
  screen.has_bars = true;
  std::thread([] {
    for (; screen.has_bars; std::this_thread::sleep_for(kFrameTime)) draw_bars();
  }).detach();
}

bool prints_to_terminal() { return screen.in_use && isatty(STDOUT_FILENO) != 0; }

std::string coloured(std::string_view text, Colour colour, int descriptor) {
  if (!screen.wants_colour || isatty(descriptor) == 0) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

std::unique_lock<std::mutex> make_room_for(std::string_view text, int descriptor) {
  if (!screen.has_bars || text.empty() || isatty(descriptor) == 0) return {};
  std::unique_lock lock(screen.mutex);
  erase_bars();
  screen.in_mid_line = !text.ends_with('\n');
  return lock;
}

void remove_bars() {
  if (!screen.has_bars.exchange(false)) return;
  const std::lock_guard lock(screen.mutex);
  erase_bars();
}

}  // namespace dimsmith::cli
