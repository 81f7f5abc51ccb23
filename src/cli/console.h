#pragma once

#include <functional>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "cli/command.h"

namespace dimsmith::cli {

using Json = nlohmann::ordered_json;

/// Results go to stdout. A failed write throws.
void print(std::string_view text);
/// The same for rows, as an OutputSink. If their reader has left, as `head` does, the process ends
/// without a failure.
bool print_for_reader(std::string_view text);
/// From now on, what is printed is logged instead.
void print_to_log();
/// One object on one line. Pass an error through redact() before putting it in.
void print_json(const Json& object);
std::string json_line(const Json& object);
/// Reports the failure of a whole command, on stderr and also as an object under --json.
void print_error(std::string_view message, bool json);

/// Sets what Ctrl-C does: `report` runs on another thread, and the process ends with its result.
/// Keep what it uses alive until the next call.
void report_interrupts_with(std::function<Exit()> report);

/// A private folder in the temporary one. finish() removes it.
fs::path scratch_until_finish();

std::string version_line();

/// Ends the process without waiting for threads or for the engine to wind down.
[[noreturn]] void finish(Exit code);

}  // namespace dimsmith::cli
