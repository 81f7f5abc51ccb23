#pragma once

#include <string_view>

namespace dimsmith::odbc {

/// What ODBC does not say about a system and its driver. Each is empty or false where not known.
struct Dialect {
  std::string_view system;          ///< What the driver calls it.
  std::string_view driver_options;  ///< `KEY=VALUE;`s that make the driver stream, and keep values.
  std::string_view session_setup;
  std::string_view snapshot;        ///< Makes the transaction that it starts one.
  std::string_view current_schema;  ///< A query.
  std::string_view all_databases;   ///< A query, where the driver's list of catalogs is not that.
  std::string_view literal_prefix;
  bool backslash_is_plain = false;  ///< In a string literal.
  bool is_sqlite = false;           ///< Whose columns may hold values of any type and length.
  bool is_postgres = false;
};

const Dialect& dialect_of(std::string_view system);

}  // namespace dimsmith::odbc
