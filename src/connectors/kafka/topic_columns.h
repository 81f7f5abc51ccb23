#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "connectors/kafka/decoder.h"
#include "connectors/kafka/shape.h"

namespace dimsmith::kafka {

/// The columns of a topic, which grow with the fields that its messages show. Thread-safe.
class TopicColumns {
 public:
  TopicColumns(Schema declared, const DecodingRules& rules);

  /// Whether a field of that name is read at all.
  bool takes(std::string_view name) const;
  /// Whether a <column> or the table gives its type, so that none need be guessed.
  bool is_stated(std::string_view name) const;
  /// The type that a field would have as a column, if no earlier message had it.
  Type type_for(const Column& seen) const;
  /// Whether a message may leave it out though it takes no NULL, for the type's default.
  bool is_filled(std::string_view name) const;
  /// Whether null would pass for such an absence. An array or a map that is null is empty.
  bool refuses_null(std::string_view name) const;
  const clickhouse::ColumnDefaults& defaults() const { return defaults_; }
  /// The type that earlier messages suggested; Nothing if none has.
  Type seen_as(std::string_view name) const;

  /// Takes in the fields of some messages, and gives all columns as they are then.
  Schema learn(const std::vector<Shape>& fields);
  Schema all() const;
  /// That of one of the source's added columns.
  Column added(const Shape& field) const;

  std::string memory() const;

 private:
  Schema columns() const;

  Schema declared_;
  StoredColumns of_table_;
  clickhouse::ColumnDefaults defaults_;
  Strings only_;
  Strings added_;
  bool may_widen_table_;
  mutable std::mutex mutex_;
  Schema seen_;
  Strings with_long_integers_;
};

}  // namespace dimsmith::kafka
