#include "server/run_ledger.h"

#include <nlohmann/json.hpp>

namespace dimsmith {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunLedger, done, doubts, exit_code, error)

std::optional<RunLedger> RunLedger::read(const fs::path& file) {
  try {
    return nlohmann::json::parse(read_file(file)).get<RunLedger>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void RunLedger::write(const fs::path& file) const {
  constexpr mode_t kMode = 0640;
  write_atomically(
      file, nlohmann::json(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
      kMode);
}

}  // namespace dimsmith
