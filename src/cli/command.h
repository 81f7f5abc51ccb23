#pragma once

#include <string_view>
#include <vector>

#include "cli/invocation.h"

namespace dimsmith::cli {

enum class Exit {
  Done = 0,
  Failed = 1,        ///< No row of the failed transform changed.
  Usage = 2,         ///< The command line or a project file is wrong.
  NotPublished = 3,  ///< Loaded, but not published.
};

struct Option {
  std::string_view name;   ///< "allow-deletes", or "param,p" to add a short form.
  std::string_view value;  ///< What help calls its value; empty for a switch.
  std::string_view help;
};

/// Dispatch, help and suggestions all read these. Each is defined in the file of its name.
struct Command {
  static constexpr int kMany = -1;

  std::string_view name;
  std::string_view arguments;  ///< For the usage line.
  std::string_view summary;
  int fewest_arguments = 0;
  int most_arguments = 0;
  std::vector<Option> options;

  /// Prints the result, as one object under --json. An Error that it throws is reported for it.
  Exit (*run)(Invocation&) = nullptr;
  /// All words after its name are its arguments, whatever they look like.
  bool has_own_flags = false;
};

const std::vector<Command>& all_commands();

}  // namespace dimsmith::cli
