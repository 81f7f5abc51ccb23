#pragma once

#include <string>

#include "support/clickhouse_server.h"

namespace dimsmith::test {

/// Makes the table anew, with `id` from 1 to 3 and edge values of every type that the server has.
void create_table_of_all_types(const ClickHouseServer& server, const std::string& table);

/// The bytes of each row of such a table, in hex, in order of `id`.
std::string exact_rows(const ClickHouseServer& server, const std::string& table);

}  // namespace dimsmith::test
