#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/database.h"
#include "project/model.h"

namespace dimsmith {

/// The column that a source's `incremental` names. Its values are whole numbers, or times as Micros
/// of the clock that wrote them.
class ChangeColumn {
 public:
  /// Throws unless `columns` has it, in a type that will do. `steps` is a number's default
  /// lookback.
  ChangeColumn(Database& database, const Connection& connection, const Source& source,
               const Schema& columns, uint64_t steps);

  const Column& column() const { return column_; }
  bool is_time() const { return column_.type.is_time(); }

  /// Of a quoted table. A time in the future does not count: later writes would come before it.
  std::optional<int64_t> highest(const std::string& table) const;
  /// A condition for the rows from a lookback before that value on, and for those with NULL. A time
  /// that was `reread` long enough after it was first seen needs no lookback any more.
  std::string since(int64_t value, Micros reread = 0) const;

 private:
  std::string from_lookback(int64_t value) const;
  std::optional<int64_t> highest_in(const std::string& from) const;

  Database& database_;
  Column column_;
  Zone zone_;
  int64_t lookback_ = 0;
};

/// A table or subquery, with a WHERE for those of the conditions that are not empty.
std::string filtered(const std::string& relation, Strings conditions);

/// An incremental source's `key`, or else its table's primary key. Throws if it has neither.
Schema key_of_source(Database& database, const Source& source, const Schema& columns);

}  // namespace dimsmith
