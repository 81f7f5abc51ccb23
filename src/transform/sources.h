#pragma once

#include <map>
#include <memory>
#include <string>

#include "project/project.h"
#include "transform/select.h"

namespace dimsmith {

/// The file and database sources of one run. Each connection's tables are read from one snapshot,
/// on a thread of its own, and a table that several transforms name is read once.
class Sources {
 public:
  Sources(Engine& engine, const Project& project);
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;
  /// Abandons the reads that are still going.
  ~Sources();

  /// Gives a source's columns, and notes which of them the transform needs. Call it for all
  /// sources before start(). It reads a file at once.
  Schema add(const Transform& transform, const Source& source);
  void start();
  /// Waits for an added source's rows. It has at least the columns that were needed.
  Input take(const Source& source);

 private:
  struct Reading;
  class ConnectionReader;

  /// Those that its `columns` names, in its declared types.
  Schema own_columns(const Schema& all, const Source& source);

  Engine& engine_;
  const Project& project_;
  std::map<std::string, std::unique_ptr<ConnectionReader>> readers_;
  std::map<const Source*, std::shared_ptr<Reading>> readings_;
};

}  // namespace dimsmith
