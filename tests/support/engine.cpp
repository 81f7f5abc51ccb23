#include "support/engine.h"

#include <cstdlib>

#include "connectors/clickhouse/remote_engine.h"
#include "engine/embedded_engine.h"

namespace dimsmith::test {

std::unique_ptr<Engine> new_engine() {
  [[maybe_unused]] static const int registered = std::atexit(remove_embedded_engine_files);
  return open_embedded_engine(fs::temp_directory_path());
}

std::unique_ptr<Engine> new_engine(const Connection& connection, const std::string& cluster) {
  return clickhouse::open_remote_engine(connection, cluster, new_engine());
}

}  // namespace dimsmith::test
