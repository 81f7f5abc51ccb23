#pragma once

#include <cstdint>
#include <functional>
#include <map>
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
  /// The same for rows that just one statement will read. Those on the engine's server may be left
  /// where they are, and so may change until then.
  virtual Table stage_for_one_read(RowStream& rows) const { return stage(rows); }

  /// The Connection::account() of the server that it runs on; empty for this process.
  virtual std::string server() const { return {}; }
  /// A session in this process, to parse files in. Its tables are not this engine's.
  virtual Engine& local() { return *this; }
  /// The function that gives 128 bits of hash.
  virtual std::string hash_function() const { return "xxh3_128"; }

  /// A local folder for a ScratchFolder's files, which goes when the process ends.
  virtual fs::path scratch_parent() const = 0;

  /// Runs any statement, and gives all of its output in that ClickHouse format.
  virtual std::string run(const std::string& sql, const std::string& format) = 0;
  /// Streams a SELECT whose columns are known to be `schema`.
  virtual RowStreamPtr stream(const std::string& select, Schema schema) = 0;
  /// Stores the rows of a SELECT whose columns are known to be `schema`.
  virtual Table store(const std::string& select, Schema schema) = 0;
  /// The rows of `work`, which makes a SELECT from a FROM expression that holds those of `select`.
  /// A cluster runs it on each node, over a share that has all or none of the rows of each `key`.
  virtual Table materialize_by_key(const std::string& select, const std::string& key,
                                   const std::function<std::string(const std::string&)>& work);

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
  Table materialize(const std::string& select) { return store(select, describe(select)); }
  uint64_t count(const std::string& select);
  /// A small result as ClickHouse prints it. Takes any types.
  std::vector<TextRow> texts(const std::string& sql);
  /// Makes `name` stand for a SELECT in this session, in place of what it stood for.
  virtual void define(const std::string& name, const std::string& select);
  /// Sets ClickHouse's settings for the rest of the session.
  virtual void set(const std::map<std::string, std::string>& settings);
  /// The lines of EXPLAIN QUERY TREE, in which a defined name is a temporary table or a CTE.
  std::vector<std::string> query_tree(const std::string& select);

 protected:
  /// A SELECT as the engine must be given it to know the names that were defined.
  virtual std::string with_definitions(const std::string& select) const { return select; }
};

}  // namespace dimsmith
