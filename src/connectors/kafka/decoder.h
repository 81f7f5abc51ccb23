#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/clickhouse/column_defaults.h"
#include "connectors/kafka/messages.h"
#include "connectors/target.h"
#include "engine/engine.h"

namespace dimsmith::kafka {

struct DecodingRules {
  const Source& source;
  const Connection& connection;
  /// The columns of the table that the rows go straight into, if any. They stand in for declared
  /// ones, but give the rows no column that no message has.
  StoredColumns of_table;
  clickhouse::ColumnDefaults defaults;  ///< That table's, for fields that a message leaves out.
  Strings added_columns;  ///< Those of the topic's added_columns() that the rows must have.
  std::string memory;     ///< What memory() gave when the last messages were loaded; or empty.
};

struct Decoded {
  struct Rows {
    Schema schema;
    std::vector<Batch> batches;
  };
  struct Misfit {
    size_t index = 0;  ///< Of the message.
    std::string reason;
  };

  std::vector<Rows> rows;
  std::vector<Misfit> misfits;  ///< In the messages' order.
};

/// Turns a topic's messages into rows. Thread-safe, with a session in this process for each thread.
class Decoder {
 public:
  Decoder(Engine& session, const DecodingRules& rules);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  /// Each message gives one row with its exact values, or is a misfit, or is a tombstone and gives
  /// neither. It may stop once there are more misfits than max-errors allows. What is no message's
  /// fault throws: a registry that is down, a full disk.
  Decoded decode(Engine& session, std::span<const Message> messages);

  /// All that this decoder and those before it have met or were told of, then the added columns.
  /// Empty if it knows of none but those. Each is as wide as any that decode() gave under its name.
  Schema columns() const;
  /// What a later decoder must know, as JSON.
  std::string memory() const;

 private:
  struct State;
  class Chunk;
  std::unique_ptr<State> state_;
};

}  // namespace dimsmith::kafka
