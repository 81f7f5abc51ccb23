#include "pipeline/workspace.h"

#include "engine/embedded_engine.h"

namespace dimsmith {

Workspace::Workspace(const Project& loaded)
    : project(loaded), engine(open_embedded_engine(loaded.state_folder() / "tmp")) {}

}  // namespace dimsmith
