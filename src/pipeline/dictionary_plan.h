#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/workspace.h"

namespace dimsmith {

/// What a publish would do to one config.
struct ConfigPlan {
  std::string server;  ///< A <publish>'s connection; empty for the file in generated/.
  std::string layout;
  std::string layout_reason;
  std::string published;  ///< XML or DDL as last published, with stars for secrets; empty if none.
  std::string planned;    ///< The same for the next publish. Equal texts mean no change.
  /// Why the server could not be asked. Then `planned` is for the version that it last had.
  std::string unreachable;
  /// Why a publish without flags would fail there. `planned` is empty if no config is possible.
  std::string refusal;
};

struct DictionaryPlan {
  uint64_t rows = 0;
  std::vector<ConfigPlan> configs;  ///< One for each <publish>, or one for generated/.
};

/// Takes the rows from read_output(), and writes nothing, not even a token. Throws an Error if the
/// rows cannot be read or shaped, but not for a failure of a server.
DictionaryPlan plan_dictionary(Workspace& workspace, const std::string& name);

}  // namespace dimsmith
