#pragma once

#include <string>

#include "pipeline/publish.h"

namespace dimsmith {

/// What publish_dictionary() would do. It writes nothing, not even a token. A refusal, and rows
/// that cannot be read or shaped, are the report's error; a server that is down is not.
DictionaryReport plan_dictionary(Workspace& workspace, const std::string& name,
                                 const PublishOptions& options);

}  // namespace dimsmith
