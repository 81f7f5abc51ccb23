#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "data/row_cursor.h"
#include "data/row_stream.h"

namespace dimsmith {

/// Rows that an engine holds for as long as a copy of this object lives. Any session can read them.
struct Table {
  Schema schema;
  uint64_t rows = 0;
  std::string from;  ///< What to write after FROM.
  std::shared_ptr<void> storage;
};

/// A session of the engine, which runs ClickHouse SQL. It is for one thread, and runs one statement
/// at a time: finish or destroy a stream before the next call. Failures throw an Error with
/// ClickHouse's reason and no stack trace. Outer joins give NULL, and the time zone is UTC.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Another session, with names of its own. Thread-safe.
  virtual std::unique_ptr<Engine> new_session() const = 0;
  /// Takes in all of a stream. Thread-safe, and does not use the session.
  virtual Table stage(RowStream& rows) const = 0;

  /// A local folder for a ScratchFolder's files, which goes when the process ends.
  virtual fs::path scratch_parent() const = 0;

  /// Runs any statement, and gives all of its output in that ClickHouse format.
  virtual std::string run(const std::string& sql, const std::string& format) = 0;
  /// Streams a SELECT whose columns are known to be `schema`.
  virtual RowStreamPtr stream(const std::string& select, Schema schema) = 0;
  virtual Table materialize(const std::string& select) = 0;

  /// Writes a SELECT's rows over a local file, unsynced, and gives their number.
  virtual uint64_t write_file(const std::string& select, const std::string& format,
                              const fs::path& file) = 0;
  /// A FROM expression over a local file, whatever characters its path has. `structure` is
  /// ClickHouse's list of names and types; empty infers it.
  virtual std::string read_file(const fs::path& file, const std::string& format,
                                const std::string& structure) = 0;

  void execute(const std::string& sql) { run(sql, "Null"); }
  Schema describe(const std::string& select);
  RowStreamPtr query(const std::string& select) { return stream(select, describe(select)); }
  uint64_t count(const std::string& select);
  /// A small result as ClickHouse prints it. Takes any types.
  std::vector<TextRow> texts(const std::string& sql);
  /// Makes `name` stand for a SELECT in this session, in place of what it stood for.
  void define(const std::string& name, const std::string& select);
};

}  // namespace dimsmith
