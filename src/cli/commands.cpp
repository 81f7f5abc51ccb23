#include "cli/command.h"

namespace dimsmith::cli {

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {};
  return commands;
}

}  // namespace dimsmith::cli
