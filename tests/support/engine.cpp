#include "support/engine.h"

#include <cstdlib>

#include "engine/embedded_engine.h"

namespace dimsmith::test {

std::unique_ptr<Engine> new_engine() {
  [[maybe_unused]] static const int registered = std::atexit(remove_embedded_engine_files);
  return open_embedded_engine(fs::temp_directory_path());
}

}  // namespace dimsmith::test
