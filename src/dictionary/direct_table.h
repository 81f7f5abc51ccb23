#pragma once

#include <optional>
#include <string>

#include "dictionary/capabilities.h"
#include "dictionary/definition.h"
#include "project/model.h"

namespace dimsmith {

/// All rows of that table, at the dictionary's replicas or else at the connection's host.
DirectSource direct_source_for(const Dictionary& dictionary, const Connection& connection,
                               const std::string& table);

/// The table behind `source="direct"`, which ClickHouse reads with a SELECT of its own making.
class DirectTable {
 public:
  /// A dimension's table has these.
  struct Technical {
    std::string tk;
    std::string start;
    std::string end;
    Micros open_from = 0;  ///< An end that reads this day or later is open.
  };

  /// Asks the database for the table's columns. `zone` is that of its date-times without one, and
  /// `where` is in its dialect. Throws an Error if ClickHouse could not read it exactly or safely.
  DirectTable(const Dictionary& dictionary, const Connection& connection, const std::string& table,
              const SqlText& where, Zone zone, std::optional<Technical> technical);

  /// Makes a definition of the same rows read this table.
  void attach(Definition& definition, const Capabilities& server) const;

 private:
  std::string quoted(const std::string& name) const;
  std::string value_of(const std::string& column) const;
  std::string first_second_from(const std::string& column) const;
  std::string is_open() const;
  Strings conditions_on_versions() const;
  void attach_range(Definition& definition, const Capabilities& server) const;
  std::string read_in_stated_zone(const Column& column, const Capabilities& server) const;
  std::string read_as(Column& column, bool is_attribute, const ColumnTraits& traits,
                      const Capabilities& server) const;

  const Dictionary& dictionary_;
  Zone zone_;
  std::optional<Technical> technical_;
  DirectSource source_;
  Schema stored_;
  Strings exact_values_;                            ///< For each of `stored_`.
  std::map<std::string, std::string> expressions_;  ///< The project's, by lower-case name.
};

}  // namespace dimsmith
