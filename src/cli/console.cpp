#include "cli/console.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <nlohmann/json.hpp>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/secrets.h"
#include "cli/terminal.h"
#include "cli/unwatched.h"
#include "connectors/clickhouse/remote_engine.h"
#include "engine/embedded_engine.h"

namespace dimsmith::cli {
namespace {

bool prints_to_log = false;
std::atomic<const ScratchFolder*> scratch = nullptr;

}  // namespace

void print_to_log() { prints_to_log = true; }

fs::path scratch_until_finish() {
  static const ScratchFolder folder(fs::temp_directory_path());
  scratch = &folder;
  return folder.path();
}

void print(std::string_view text) {
  if (prints_to_log) return log::write(log::Level::Info, trim(text));
  const auto room = make_room_for(text, STDOUT_FILENO);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write the output: {}", std::generic_category().message(errno));
  }
}

bool print_for_reader(std::string_view text) {
  try {
    print(text);
    return true;
  } catch (const Error&) {
    pollfd out{.fd = STDOUT_FILENO};
    if (poll(&out, 1, 0) == 1 && (out.revents & POLLERR) != 0) finish(Exit::Done);
    throw;
  }
}

std::string json_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void print_json(const Json& object) { print(json_line(object)); }

void print_error(std::string_view message, bool json) {
  log::write(log::Level::Error, message);
  note_error(message);
  if (json) print_json({{"error", redact(message)}});
}

void report_interrupts_with(std::function<Exit()> report) {
  static std::mutex mutex;
  static std::function<Exit()> current;
  const std::lock_guard lock(mutex);
  if (std::exchange(current, std::move(report))) return;
  on_interrupt([] {
    mutex.lock();  // Never unlocked: the command must not go on to replace `current`.
    try {
      finish(current());
    } catch (const Error&) {
      finish(Exit::Failed);
    }
  });
}

void finish(Exit code) {
  remove_bars();
  report_outcome(code);
  clickhouse::close_remote_engines();
  remove_embedded_engine_files();
  if (const ScratchFolder* folder = scratch) folder->remove();
  std::_Exit(static_cast<int>(code));
}

}  // namespace dimsmith::cli
