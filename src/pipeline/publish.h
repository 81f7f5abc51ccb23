#pragma once

#include <string>

#include "pipeline/report.h"
#include "pipeline/workspace.h"

namespace dimsmith {

/// What the user allows that is refused by default.
struct PublishOptions {
  bool allow_deletes = false;  ///< Emptying a dictionary.
  bool allow_drop = false;     ///< Removing a live attribute.
  bool adopt = false;          ///< Taking over a name that another config defines.
  /// Keeps no snapshot for an earlier config in generated/, or a server that has left the project.
  bool forget_earlier = false;
  bool compare = false;  ///< A plan also compares the answers with those of the live dictionary.
};

/// Writes a snapshot of the dictionary's rows and brings each server up to date with it. A server
/// that does not take it keeps its previous config and data; the others stay published.
/// Never throws for a failure of this dictionary: it is in the report.
DictionaryReport publish_dictionary(Workspace& workspace, const std::string& name,
                                    const PublishOptions& options);

}  // namespace dimsmith
