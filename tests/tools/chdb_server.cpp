// A recent ClickHouse server for tests: chDB, listening as the given config file says.

#include <cstdio>
#include <string>
#include <vector>

#include "engine/chdb.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: chdb_server CONFIG_FILE\n", stderr);
    return 2;
  }
  std::string config = std::string("--config-file=") + argv[1];
  std::string query =
      "--query=SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; "
      "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null";
  std::vector<char*> arguments = {argv[0], config.data(), query.data()};
  const dimsmith::Chdb& chdb = dimsmith::Chdb::api();
  auto* result = chdb.query_cmdline(static_cast<int>(arguments.size()), arguments.data());
  const char* error = result != nullptr ? chdb.result_error(result) : nullptr;
  std::fprintf(stderr, "the server ended: %s\n", error != nullptr ? error : "no reason given");
  return 1;
}
