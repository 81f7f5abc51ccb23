#pragma once

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/database.h"
#include "engine/engine.h"
#include "project/model.h"
#include "transform/incremental_read.h"

namespace dimsmith {

/// The columns of a quoted table or a subquery: at least those that are `named`, if any are.
Schema describe_source(Database& database, const std::string& relation, const Strings& named);

/// All reads of one connection in one run, from one snapshot. Those that are staged come first, on
/// a thread of its own. The connection closes after the last read, since a load may write there
/// too.
class DatabaseReader {
 public:
  using Connections = std::vector<std::unique_ptr<Database>>;

  /// One read of a table or query, for all the sources that name it.
  struct Reading {
    const Source* source = nullptr;  ///< The first of them, whose pace it has.
    std::string relation;
    std::string condition;
    Schema columns;
    std::set<std::string> needed;
    bool is_streamed = false;
    bool is_numbered = false;  ///< Its table ends in row_number_column().
    std::unique_ptr<IncrementalRead> incremental;
    /// How many statements may read its rows. With one, they need not be copied in their server.
    int uses = 0;

    Table table;
    std::shared_future<void> staged;  ///< Ready once `table` is; it throws if the read failed.
    std::shared_ptr<Connections> connections;  ///< Until it is streamed.

    std::string from(const std::string& also = {}) const;
  };

  /// If it cannot connect, each later call throws that.
  DatabaseReader(const Connection& connection, Keeping keeping);
  DatabaseReader(const DatabaseReader&) = delete;
  DatabaseReader& operator=(const DatabaseReader&) = delete;
  /// Abandons the reads that are still going.
  ~DatabaseReader() { abandoned_ = true; }

  /// These two are for the time before start(). `source` must outlive the reading.
  Database& database() const;
  std::shared_ptr<Reading> reading_of(const Source& source, bool is_streamed);

  void start(const Engine& engine);
  void wait_for_staged() const;
  /// Of a streamed reading, once. Only one such stream may live at a time.
  RowStreamPtr stream(Reading& reading) const;

 private:
  void begin_snapshot(Connections& connections) const;
  void stage(const Engine& engine, Reading& reading);
  Table read_incrementally(const Engine& engine, const Reading& reading,
                           const std::shared_ptr<Connections>& connections);
  RowStreamPtr abandonable(RowStreamPtr rows) const;
  RowStreamPtr open(const Reading& reading, const std::shared_ptr<Connections>& connections) const;

  const Connection& connection_;
  Keeping keeping_;
  bool is_on_engines_server_ = false;
  std::shared_ptr<const ScratchFolder> scratch_;  ///< For kept copies.
  std::shared_ptr<Connections> connections_ = std::make_shared<Connections>();
  std::exception_ptr failure_;
  std::vector<std::shared_ptr<Reading>> readings_;
  std::multimap<std::string, std::shared_ptr<Reading>> shareable_;  ///< By what they read, and how.
  std::atomic<bool> abandoned_ = false;
  std::shared_future<void> done_;  ///< Last, since it waits for the thread that uses the others.
};

}  // namespace dimsmith
