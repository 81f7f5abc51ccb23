#pragma once

#include <memory>

#include "connectors/database.h"
#include "connectors/table_writer.h"
#include "project/model.h"

namespace dimsmith {

/// Each connects at once, and throws if it cannot or if that system cannot play the part.
std::unique_ptr<Database> open_source(const Connection& connection);
std::unique_ptr<Target> open_target(const Connection& connection, Access access);

/// Null for a system with transactions, whose Target serves.
std::unique_ptr<TableWriter> open_table_writer(const Connection& connection,
                                               const PlainTable& table, const std::string& sender,
                                               Access access);

/// Asks a server what it is. A Kafka cluster's registry must answer too, and it must have `topic`.
std::string version_of(const Connection& connection, const std::string& topic = "");

/// How messages name a connection: "connection 'crm' (db1:3306)".
std::string label_of(const Connection& connection);

}  // namespace dimsmith
