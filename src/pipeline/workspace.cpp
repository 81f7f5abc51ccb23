#include "pipeline/workspace.h"

#include "connectors/clickhouse/remote_engine.h"
#include "engine/embedded_engine.h"

namespace dimsmith {

Workspace::Workspace(const Project& loaded)
    : project(loaded), engine(open_embedded_engine(loaded.state_folder() / "tmp")) {
  const EngineSite& site = project.engine();
  if (site.connection.empty()) return;
  engine = clickhouse::open_remote_engine(project.connection(site.connection), site.cluster,
                                          std::move(engine));
}

}  // namespace dimsmith
