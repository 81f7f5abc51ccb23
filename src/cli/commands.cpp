#include "cli/command.h"

namespace dimsmith::cli {

extern const Command kInit;

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {kInit};
  return commands;
}

}  // namespace dimsmith::cli
