#include "cli/command.h"

namespace dimsmith::cli {

extern const Command kInit;
extern const Command kCheck;
extern const Command kPlan;
extern const Command kRun;
extern const Command kLoad;
extern const Command kPublish;
extern const Command kConfig;
extern const Command kServe;
extern const Command kStatus;
extern const Command kHistory;
extern const Command kUndo;
extern const Command kErase;
extern const Command kSql;
extern const Command kExport;
extern const Command kImport;
extern const Command kPing;
extern const Command kDatabases;
extern const Command kTables;
extern const Command kDescribe;
extern const Command kConvert;
extern const Command kKitchen;
extern const Command kPan;
extern const Command kUsage;

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {
      kInit,      kCheck,   kPlan,     kRun,     kLoad,    kPublish, kConfig, kServe,
      kStatus,    kHistory, kUndo,     kErase,   kSql,     kExport,  kImport, kPing,
      kDatabases, kTables,  kDescribe, kConvert, kKitchen, kPan,     kUsage};
  return commands;
}

}  // namespace dimsmith::cli
