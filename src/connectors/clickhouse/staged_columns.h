#pragma once

#include <optional>
#include <string>

#include "data/schema.h"

/// SQL that makes rows on a server look as they do in the embedded engine.
namespace dimsmith::clickhouse {

/// How a staging table holds a schema. Its columns are named by position, since a server gives some
/// names a meaning. No table may have a column of the type of a bare NULL or `[]`, so for those it
/// holds a zero.
class StagedColumns {
 public:
  /// Refuses by its name a column that has such a type inside.
  explicit StagedColumns(Schema schema);

  static std::string name_at(size_t position);
  /// For CREATE TABLE.
  std::string definitions() const;
  /// A SELECT of what the table is to hold, from one that gives the schema.
  std::string stored(const std::string& select) const;
  /// A FROM expression that gives the schema.
  std::string read_from(const std::string& table) const;

 private:
  Schema schema_;
};

/// A table's date-time without a zone keeps the server's, whatever the session's is. This gives the
/// SELECT's rows with the schema's names and in the session's zone, or nothing if it cannot.
std::optional<std::string> in_sessions_zone(const std::string& select, const Schema& schema);

/// The SELECT without LowCardinality, which native_rows() does not take.
std::string as_sent(const std::string& select, const Schema& schema);

}  // namespace dimsmith::clickhouse
