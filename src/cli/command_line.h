#pragma once

#include <string>

#include "cli/command.h"

namespace dimsmith::cli {

/// Fills in `invocation`, and gives the command, or null if there is none. Global options may stand
/// before or after the command. Throws an Error of cause Usage.
const Command* parse_command_line(const Strings& words, Invocation& invocation);

/// The help of one command, or of the program for null.
std::string help_text(const Command* command);

}  // namespace dimsmith::cli
