#pragma once

#include <string>

#include "cli/command.h"

namespace dimsmith::cli {

constexpr std::string_view kPurpose =
    "loads slowly-changing dimensions and keeps ClickHouse dictionaries right";
constexpr std::string_view kSynopsis = "[OPTIONS] COMMAND [ARGUMENTS]";
constexpr std::string_view kExitCodes =
    "0 done, 1 failed or refused, 2 bad usage or project file, 3 loaded but not published";

const std::vector<Option>& global_options();
/// Its name and arguments.
std::string usage_line(const Command& command);

/// Fills in `invocation`, and gives the command, or null if there is none. Global options may stand
/// before or after the command. Throws an Error of cause Usage.
const Command* parse_command_line(const Strings& words, Invocation& invocation);

/// The help of one command, or of the program for null.
std::string help_text(const Command* command);

}  // namespace dimsmith::cli
