#pragma once

#include <optional>
#include <string>

#include "connectors/kafka/consumer.h"
#include "connectors/kafka/decoder.h"
#include "connectors/rejects.h"
#include "transform/change_stream.h"

namespace dimsmith {

/// The messages of one topic source from a bookmark on, as rows. For one thread. After a failure,
/// destroy it.
class TopicReader {
 public:
  struct Options {
    bool follows = false;      ///< Else it stops at the ends that the topic has now.
    bool allows_gaps = false;  ///< It goes on from the oldest message if the next one is gone.
  };

  /// Without a bookmark it begins where the source says.
  TopicReader(Engine& engine, kafka::DecodingRules rules, const std::optional<Bookmark>& from,
              Options options);

  /// Takes in what has come, up to `most` messages in all, and waits that long if nothing has.
  /// Gives whether it has room for more.
  bool gather(size_t most, int milliseconds);
  size_t gathered() const { return gathered_.items.size(); }

  /// The rows of what was gathered, or else of all up to the ends if `to_ends`. Nothing if no
  /// column is known yet.
  std::optional<Input> read(Engine& engine, Rejects& rejects, bool to_ends);
  /// Of those rows, if they are Debezium's.
  const StreamFacts& facts() const { return facts_; }
  /// Where to go on after them.
  Bookmark bookmark() const;

 private:
  class Decoding;

  kafka::Offsets first_offsets(const std::optional<Bookmark>& from) const;
  /// Checks that each partition still has its next message.
  kafka::Offsets without_gaps(kafka::Offsets next) const;
  void look_after_brokers();
  kafka::Messages next_chunk(bool to_ends);

  const Source& source_;
  const Connection& connection_;
  Options options_;
  clickhouse::ColumnDefaults defaults_;
  kafka::Consumer consumer_;
  std::unique_ptr<kafka::Decoder> decoder_;
  Strings unwanted_;  ///< The added columns that are only for as_changes().
  Bookmark bookmark_;
  StreamFacts facts_;
  kafka::Messages gathered_;
  Stopwatch since_look_;
};

}  // namespace dimsmith
