#pragma once

#include <string>
#include <vector>

#include "connectors/kafka/message_schema.h"
#include "connectors/kafka/reading.h"
#include "connectors/kafka/topic_columns.h"

namespace dimsmith::kafka {

/// _key, _partition, _offset and _timestamp, and with Debezium's envelope its own.
std::vector<Shape> added_fields(const Topic& topic);

/// The SQL that turns messages of one schema into rows.
class Statement {
 public:
  /// `fields` are those of the messages' rows, and `added` the added ones that are wanted.
  Statement(const Source& source, const MessageSchema& schema, const std::vector<Shape>& fields,
            const std::vector<Shape>& added, TopicColumns& columns);

  const Schema& columns() const { return columns_; }
  /// What the engine is to read of the bodies.
  const std::string& structure() const { return structure_; }
  /// What it needs beside each body, as columns of a table: some of the first four added fields.
  const Schema& beside() const { return beside_; }

  /// A SELECT that throws for a value that does not fit. `from` has the bodies and what is beside.
  std::string rows(const std::string& from) const;
  /// A SELECT of the number from 0, and the reason, of each message with such a value.
  std::string misfits(const std::string& from) const;

 private:
  /// Gives the alias under which the second step has that value.
  std::string add_first(const std::string& value);
  /// Gives the type in which the engine is to read the field.
  std::string add_column(const Column& column, const Shape& field, const std::string& raw,
                         const ReadingRules& rules);
  void add_absent(const Column& column, bool is_filled);
  std::string first_step(const std::string& from) const;

  Schema columns_;
  std::string structure_;
  Schema beside_;
  Strings firsts_;
  Strings values_;
  /// A condition, and SQL for the reason.
  std::vector<std::pair<std::string, std::string>> faults_;
};

}  // namespace dimsmith::kafka
