#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "base/text.h"

namespace dimsmith {

/// What the attempts at one scheduled run have done, in a file. The child process writes it as it
/// goes, so that a retry leaves out what is done, and so that any `serve` can learn the result.
struct RunLedger {
  Strings done;  ///< Transforms and SQL steps, once for each time that they succeeded.
  /// Why a retry could do something twice; empty if it cannot.
  Strings doubts;
  int exit_code = -1;  ///< Of the latest attempt, like `error`; -1 until it has reported.
  std::string error;

  /// Nothing if the file is missing or damaged.
  static std::optional<RunLedger> read(const fs::path& file);
  void write(const fs::path& file) const;
};

/// In the environment of a process that `serve` starts.
constexpr const char* kLedgerVariable = "DIMSMITH_RUN_LEDGER";
/// The seconds after which it must be gone, even if its `serve` is.
constexpr const char* kLifetimeVariable = "DIMSMITH_RUN_LIFETIME";
/// With 0, 1, ... at its end: each --param, which others could read on a command line.
constexpr const char* kParameterVariable = "DIMSMITH_RUN_PARAM_";

}  // namespace dimsmith
