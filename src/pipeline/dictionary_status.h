#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/report.h"
#include "project/project.h"

namespace dimsmith {

/// What one <publish>'s server holds.
struct ServerHolding {
  enum class State {
    Current,    ///< The published rows, as verified. Its last reload did not fail.
    Stale,      ///< Other rows or another definition, or its last reload failed.
    NotLoaded,  ///< It has a config, and loads on the first query, as after a restart.
    Missing,
    Unreachable,
  };

  std::string server;
  State state = State::Unreachable;
  std::optional<uint64_t> rows;  ///< Nothing unless it is loaded, in a layout that holds them all.
  std::string error;  ///< ClickHouse's last exception, or why it cannot be asked. Not redacted.
};

/// "current", "not loaded", ...
std::string_view name_of(ServerHolding::State state);

struct DictionaryStatus : Attempted {
  std::string name;
  bool published = false;
  bool is_behind = false;  ///< Its dimension has changed since.
  uint64_t rows = 0;
  Micros time = 0;  ///< When these rows were first published. An unchanged publish leaves it.
  std::vector<ServerHolding> servers;

  /// Whether a publish is due.
  bool is_stale() const;
};

/// Reads the manifest and asks each server. It needs no engine and writes nothing.
/// A failure is in the result.
DictionaryStatus dictionary_status(const Project& project, const std::string& name);

}  // namespace dimsmith
