#include "cli/command.h"

namespace dimsmith::cli {

extern const Command kInit;
extern const Command kServe;
extern const Command kSql;

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {kInit, kServe, kSql};
  return commands;
}

}  // namespace dimsmith::cli
