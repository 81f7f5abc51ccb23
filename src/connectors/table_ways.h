#pragma once

#include <string>

#include "connectors/database.h"
#include "connectors/target.h"

/// The ways of a database with its own tables, which values="convert" follows.
namespace dimsmith {

/// What a text column overlooks when it compares.
struct Collation {
  bool ignores_case = false;
  bool ignores_accents = false;
  bool ignores_end_spaces = false;

  bool is_exact() const { return !ignores_case && !ignores_accents && !ignores_end_spaces; }
};

/// Asks the database to compare a few texts as that column would.
Collation collation_of(Database& database, const std::string& table, const std::string& column);

/// Whether it cuts off a fraction of a second that a column cannot hold, and does not round it.
bool cuts_fractions(const Connection& connection);

/// For reading what a load has written: the spaces that fill a char(n) are no part of that.
Connection without_padding(Connection connection);

/// A Target whose tables may have been made without transactions.
class TransactionGiver {
 public:
  virtual ~TransactionGiver() = default;
  /// With Access::Read it changes nothing, and only lets describe() accept such a table.
  virtual void give_transactions(const std::string& table, Access access) = 0;
};

/// Does nothing if there is no such table, or if it has transactions.
void give_transactions(Target& target, const std::string& table, Access access);

}  // namespace dimsmith
