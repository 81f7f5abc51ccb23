#pragma once

#include <string>

namespace dimsmith {

/// What a ClickHouse server's dictionaries can do. The default is a recent server.
struct Capabilities {
  std::string version;
  std::string timezone;       ///< The server's own; empty if it was not asked.
  bool credentials = true;    ///< Its HTTP source sends a user and a password.
  bool polls_configs = true;  ///< It finds a config file on a timer, and follows one that moves.
  /// Nullable, Decimal, Bool, arrays, and Date32 and DateTime64 from 1900 on; such ranges too.
  bool modern_types = true;
  bool address_types = true;  ///< IPv4 and IPv6.
  /// hashed_array, complex_key_range_hashed, and max_array_size for flat.
  bool modern_layouts = true;
  bool lists_rows = true;  ///< The table function dictionary(), and dictHas with a range.
  bool ddl = true;         ///< CREATE DICTIONARY with a comment, and EXCHANGE DICTIONARIES.

  /// Throws an Error for a text that is no version, or one older than 18.16.
  static Capabilities of_version(const std::string& version);
};

}  // namespace dimsmith
