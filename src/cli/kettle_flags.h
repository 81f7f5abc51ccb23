#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.h"

namespace dimsmith::cli {

/// A command line of Kettle's kitchen or pan.
struct KettleFlags {
  /// Throws for a flag without its value.
  KettleFlags(const Strings& words, bool is_pan);

  /// Empty if it was not given.
  std::string value(const std::string& flag) const;
  bool is_on(const std::string& flag) const;
  /// Those that were given and need a repository, as they are spelled.
  Strings repository_flags() const;

  std::map<std::string, std::string> values;
  std::map<std::string, std::string> parameters;
  std::vector<std::pair<std::string, std::string>> path_map;
  Strings other_words;
};

std::string kettle_usage(bool is_pan);

}  // namespace dimsmith::cli
