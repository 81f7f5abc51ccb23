#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/target.h"
#include "transform/pending_rows.h"

/// values="convert" and empty="null": what becomes of a SELECT's values before they meet a table.
namespace dimsmith {

struct Destination {
  Storing storing;
  Connection connection;
  TableName table;
  StoredColumns columns;  ///< Empty if there is no such table yet.
  Strings key;
  std::string time;  ///< A column of the SELECT that is not stored, but read as an instant.
  bool abbreviates_flags = true;  ///< A Bool in a text column is Y or N.
};

/// The same rows, with each value rounded, cut or spelled as the database would have stored it. A
/// value that the database would refuse is left as it is, for the usual checks to name. A key that
/// the table's collation equates with a stored one gets that one's spelling.
Table as_stored(Engine& engine, const Destination& destination, const Table& rows);

/// The same for rows that are yet to be computed, which must outlive the result.
std::unique_ptr<PendingRows> as_stored(Engine& engine, Destination destination, PendingRows& rows);

/// The same for any part of the rows by itself, so for a destination without a key.
struct ValueChange {
  Schema schema;
  std::function<Table(Engine&, const Table&)> apply;  ///< Empty if no value changes.
};
ValueChange value_change(const Destination& destination, const Schema& selected);

inline bool changes_values(const Storing& storing) {
  return storing.converts || storing.empty_is_null;
}

/// Those columns of all of the table's rows.
Table read_destination(Engine& engine, const Destination& destination, const Schema& columns);

}  // namespace dimsmith
