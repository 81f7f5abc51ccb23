#include <csignal>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/log_format.h"
#include "cli/unwatched.h"
#include "data/schema.h"

namespace dimsmith::cli {
namespace {

void print_text_or_json(const Invocation& invocation, const char* key, const std::string& text,
                        const std::string& value) {
  invocation.json() ? print_json({{key, value}}) : print(text);
}

/// A mistake in the words is logged in the format that they ask for.
const Command* read_command_line(const Strings& words, Invocation& invocation) {
  try {
    return parse_command_line(words, invocation);
  } catch (const Error&) {
    set_up_logging(invocation);
    throw;
  }
}

Exit dispatch(const Strings& words, Invocation& invocation) {
  const Command* command = read_command_line(words, invocation);
  // Such a command logs in a way of its own.
  if (command == nullptr || !command->has_own_flags) set_up_logging(invocation);
  if (invocation.has("version")) {
    print_text_or_json(invocation, "version", version_line(), DIMSMITH_VERSION);
    return Exit::Done;
  }
  if (invocation.has("help")) {
    print_text_or_json(invocation, "help", help_text(command), help_text(command));
    return Exit::Done;
  }
  if (command == nullptr) fail_usage("no command given; 'dimsmith --help' lists them");
  if (has({"run", "load", "publish"}, command->name)) prepare_unwatched(invocation, command->name);
  return command->run(invocation);
}

Exit report_failure(const std::exception& failure, bool json) noexcept {
  try {
    print_error(failure.what(), json);
  } catch (const std::exception&) {
    // stdout is gone; stderr has the message.
  }
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->cause() == Error::Cause::Usage ? Exit::Usage : Exit::Failed;
}

[[noreturn]] void run_program(const Strings& words) {
  // A closed socket or a file size limit is then an error that names its cause, not a death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const bool json = has(words, "--json");
  Invocation invocation;
  try {
    report_interrupts_with([json] { return report_failure(Error("interrupted"), json); });
    finish(dispatch(words, invocation));
  } catch (const std::exception& failure) {
    finish(report_failure(failure, json));
  }
}

/// Called through a link such as kitchen.sh, the program is that command.
Strings words_of(const Strings& given) {
  if (given.empty()) return {};
  Strings words = given;
  words.front() = fs::path(given.front()).stem();
  const Command* command = find_named(all_commands(), words.front());
  if (command == nullptr || !command->has_own_flags) words.erase(words.begin());
  return words;
}

}  // namespace

std::string version_line() { return "dimsmith " DIMSMITH_VERSION "\n"; }

}  // namespace dimsmith::cli

int main(int argc, char** argv) {
  using namespace dimsmith::cli;
  run_program(words_of({argv, argv + argc}));
}
