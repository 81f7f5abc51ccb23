#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/rejects.h"
#include "connectors/target.h"
#include "engine/engine.h"
#include "transform/storing.h"

namespace dimsmith {

/// A source's column, and the table's column that it goes into.
struct Fit {
  Column from;
  StoredColumn to;
  bool is_key = false;
  std::optional<StoredColumn> wider;  ///< What `to` may become if a value needs it.
  bool fills_null = false;            ///< With the default of its type.
};

/// Turns rows into their table's names and types, some megabytes at a time, and sends those that do
/// not fit to the rejects. Rows that need neither pass without the engine.
class Fitting : public RowStream {
 public:
  /// A value needs a column's `wider`. Call widen().
  struct TooNarrow : Error {
    TooNarrow() : Error("a column must be widened") {}
  };

  /// `fits` start from the columns that `change` gives.
  Fitting(const Engine& engine, RowStream& rows, ValueChange change, std::vector<Fit> fits,
          Rejects& rejects);

  const Schema& schema() const override { return schema_; }
  std::optional<Batch> next() override;
  /// If the source is on the engine's server, this judges all of its rows there, and gives those
  /// that fit as a stream that has a server_query(). Otherwise null, and next() gives them.
  RowStream* in_server();

  /// Reads the rest of the source, widens each column that some value needs wider, and starts over.
  void widen();
  const std::vector<Fit>& fits() const { return fits_; }
  uint64_t rows_read() const { return rows_read_; }

 private:
  struct Fault {
    std::string condition;
    size_t column;
    std::string reason;
  };

  void prepare();
  bool fit_next_chunk();
  std::optional<Table> stage_chunk();
  std::optional<Table> next_chunk();
  /// Which fits' columns this chunk needs wider.
  std::vector<bool> too_narrow(const Table& chunk) const;
  void reject_misfits(const Table& chunk) const;
  std::string fault_number() const;

  std::unique_ptr<Engine> session_;
  RowStream& rows_;
  ValueChange change_;
  std::vector<Fit> fits_;
  Rejects& rejects_;
  Schema schema_;
  std::vector<Fault> faults_;
  bool is_in_server_ = false;
  bool is_taken_ = false;  ///< Whether its one chunk was staged, if it is in the server.
  bool may_widen_ = false;
  bool passes_through_ = false;
  uint64_t rows_read_ = 0;
  /// While a column may yet be widened, all chunks are kept for the second try.
  std::vector<Table> chunks_;
  size_t next_chunk_ = 0;
  Table chunk_;
  RowStreamPtr fitted_;
};

}  // namespace dimsmith
