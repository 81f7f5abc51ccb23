#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "connectors/kafka/shape.h"

/// Debezium's envelope: `before`, `after`, `source` and `op`.
namespace dimsmith::kafka::debezium {

/// The fields of the row in an envelope's schema; none if it has no schema. Throws an Error if the
/// schema is not an envelope's.
std::vector<Shape> row_fields(const std::vector<Shape>& envelope);
/// The `before` and the `after` of an envelope in JSON, if they are objects.
std::vector<std::string_view> rows_in(std::string_view envelope);

/// _op, _time, _sequence and _deleted, in the types that Envelope gives them.
std::vector<Shape> added_columns();

/// SQL over an envelope.
class Envelope {
 public:
  /// `described` is empty for JSON without a schema. `offset` is SQL for the message's.
  Envelope(const std::vector<Shape>& described, std::string offset);

  /// What the engine is to read, given the wire type of a row.
  std::string structure(const std::string& row) const;
  /// The row's field at that position, from 0: as it was before a delete, and else as it is after.
  std::string field(size_t position) const;
  std::string added_column(const std::string& name) const;

  /// Whether the event need not have all of a row's values.
  std::string lacks_values() const;
  /// Conditions for an envelope that is broken, each with the reason. `fields` are SQL for all of
  /// the row's.
  std::vector<std::pair<std::string, std::string>> faults(const Strings& fields) const;

 private:
  std::string part(const char* name) const;
  /// One of `source` as text, or NULL.
  std::string about(const char* name) const;
  std::string time() const;
  std::string sequence() const;

  std::vector<Shape> parts_;
  std::string offset_;
};

}  // namespace dimsmith::kafka::debezium
