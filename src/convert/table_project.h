#pragma once

#include <map>
#include <string>

#include "convert/tag.h"
#include "project/model.h"

namespace dimsmith {

/// A project that keeps the history of one existing table, in the default warehouse.
class TableProject {
 public:
  /// Asks the database for the table's columns and, unless `key` is given, for its primary key.
  TableProject(const Connection& connection, std::string table, Strings key);

  /// The transform and its two dictionaries, by their paths in the project. `source` is the
  /// dictionaries' attribute, or empty for the default.
  std::map<std::string, std::string> files(const std::string& connection,
                                           const std::string& source) const;
  /// A SELECT of a few point-in-time lookups.
  std::string sample_lookup() const;

 private:
  /// `wish`, or a longer name if the table has such a column.
  std::string technical_name(std::string wish) const;

  std::string table_;
  Strings key_;
  Strings columns_;
  std::string name_;
  std::string current_;
  std::string history_;
};

}  // namespace dimsmith
