#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "connectors/rejects.h"
#include "project/project.h"
#include "transform/database_reader.h"
#include "transform/queried_variables.h"
#include "transform/select.h"

namespace dimsmith {

/// Names a source in a message.
std::string context_of(const Source& source);

/// The file and database sources of one run. Each connection's tables are read from one snapshot,
/// on a thread of its own, and a table that several transforms name is read once.
class Sources {
 public:
  Sources(Engine& engine, const Project& project, Keeping keeping)
      : engine_(engine), project_(project), keeping_(std::move(keeping)) {}

  /// Gives a source's columns, and notes which of them the transform needs. Call it for all
  /// sources before start(). Of a file it gives none: that is for read_file().
  Schema add(const Transform& transform, const Source& source);
  /// The same for a database's source without declared types, whose rows are not to be kept.
  Schema add_streamed(const Source& source);
  /// That of a database's source, to ask about its tables before start().
  Database& database_of(const Source& source) { return reader_of(source).database(); }

  void start();
  /// The calls below may come from several threads at once.
  /// Waits until all of a connection's staged sources have been read, or have failed.
  void wait_for(const std::string& connection) const { readers_.at(connection).wait_for_staged(); }
  /// Reads an added file, with `rejects` and `earlier` guesses, and gives its columns.
  Schema read_file(Engine& session, const Source& source, Rejects* rejects, const Schema& earlier);
  /// Waits for an added source's rows. It has at least the columns that were needed.
  Input take(Engine& session, const Source& source);
  RowStreamPtr take_stream(const Source& source);

 private:
  using Reading = DatabaseReader::Reading;

  DatabaseReader& reader_of(const Source& source);
  /// The source with the SQL that its database is to get.
  const Source& as_sent(const Transform& transform, const Source& source);

  Engine& engine_;
  const Project& project_;
  Keeping keeping_;
  std::map<const Transform*, QueriedValues> queried_;
  std::deque<Source> sent_;
  std::map<const Source*, std::shared_ptr<Reading>> readings_;
  std::map<std::string, DatabaseReader> readers_;
};

}  // namespace dimsmith
