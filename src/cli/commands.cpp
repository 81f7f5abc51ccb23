#include "cli/command.h"

namespace dimsmith::cli {

extern const Command kInit;
extern const Command kRun;
extern const Command kLoad;
extern const Command kPublish;
extern const Command kServe;
extern const Command kSql;

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {kInit, kRun, kLoad, kPublish, kServe, kSql};
  return commands;
}

}  // namespace dimsmith::cli
