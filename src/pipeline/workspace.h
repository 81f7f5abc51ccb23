#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/engine.h"
#include "project/project.h"

namespace dimsmith {

struct PlannedTable;

/// What the steps of one command share. It is for one thread.
struct Workspace {
  /// Opens the engine that the project asks for. Its files go to the project's state folder.
  explicit Workspace(const Project& loaded);
  /// For another thread: a session of `other`'s engine, and no results yet.
  static Workspace beside(const Workspace& other) {
    return {other.project, other.engine->new_session()};
  }

  const Project& project;
  std::unique_ptr<Engine> engine;
  /// The rows of each transform without a target that has run, by its name.
  std::map<std::string, Table> results;
  /// Each dimension whose load was only planned, by its transform's name.
  std::map<std::string, std::shared_ptr<const PlannedTable>> planned;

 private:
  Workspace(const Project& loaded, std::unique_ptr<Engine> session)
      : project(loaded), engine(std::move(session)) {}
};

}  // namespace dimsmith
