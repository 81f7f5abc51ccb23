#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/engine.h"
#include "project/project.h"

namespace dimsmith {

struct PlannedTable;

/// What the steps of one command share.
struct Workspace {
  /// Opens the engine, whose files go to the project's state folder.
  explicit Workspace(const Project& loaded);

  const Project& project;
  std::unique_ptr<Engine> engine;
  /// The rows of each transform without a target that has run, by its name.
  std::map<std::string, Table> results;
  /// Each dimension whose load was only planned, by its transform's name.
  std::map<std::string, std::shared_ptr<const PlannedTable>> planned;
};

}  // namespace dimsmith
