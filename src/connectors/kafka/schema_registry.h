#pragma once

#include <map>
#include <string>

#include "project/model.h"

namespace dimsmith::kafka {

struct RegisteredSchema {
  std::string type;  ///< "AVRO", "JSON" or "PROTOBUF".
  std::string text;
  /// The texts of all that it refers to, directly or not, by the names that it calls them.
  std::map<std::string, std::string> references;
};

/// Fetches `path`, such as "ids/7", from under the registry's /schemas. Throws BadMessage if the
/// registry says that there is no such schema, and an Error for any other failure.
RegisteredSchema fetch_schema(const Connection& connection, const std::string& path);

/// Throws unless the connection's registry answers, if it has one.
void require_registry(const Connection& connection);

}  // namespace dimsmith::kafka
