#pragma once

#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/definition.h"
#include "pipeline/workspace.h"

/// `source="push"`: a dictionary reads a table on its own server, which a publish fills. Each shape
/// of its rows has a table, so no config ever reads rows of another.
namespace dimsmith {

/// Makes the definition read its table on the server of that <publish>.
void attach_pushed_table(Definition& definition, const Project& project, const Publish& publish,
                         const Capabilities& server);

/// Replaces that table's rows by the active snapshot of that definition.
void push_snapshot(Workspace& workspace, const Publish& publish, const std::string& dictionary,
                   const std::string& id);

/// Drops the dictionary's tables on that server, but for `kept`.
void drop_pushed_tables(const Connection& server, const std::string& dictionary,
                        const Strings& kept);

}  // namespace dimsmith
