#pragma once

#include <memory>
#include <set>
#include <string>

#include "connectors/kafka/client.h"
#include "connectors/kafka/messages.h"

struct rd_kafka_message_s;
struct rd_kafka_queue_s;
struct rd_kafka_topic_s;

namespace dimsmith::kafka {

/// Reads a topic's committed messages from given offsets. It skips none, and stores no offset in
/// the cluster. For one thread, though its messages may go to others and outlive it.
class Consumer {
 public:
  Consumer(const Connection& connection, std::string topic);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  Client& client() const { return *client_; }
  const std::string& cluster_id() const { return overview_.cluster_id; }
  /// Asks the cluster again, and says whether the topic has partitions that are not being read.
  bool has_grown();

  /// Those of the oldest messages that are kept, and of the next to come.
  Offsets beginnings() const;
  Offsets ends() const;

  /// Begins to read those of the partitions that are not being read.
  void start(const Offsets& from);
  /// Leaves out each partition's messages from that offset on.
  void stop_at(const Offsets& ends);
  bool has_ended() const { return !stops_.empty() && unfinished_.empty(); }

  /// Adds what has come until `messages` has `most` items or `most_bytes`. Waits that long for the
  /// first. Gives whether any offset moved on.
  bool fetch(Messages& messages, size_t most, size_t most_bytes, int milliseconds);
  /// Where to go on after the messages that were fetched.
  const Offsets& reached() const { return reached_; }

 private:
  Offsets try_for_offsets(int64_t which, std::string& failure) const;
  Offsets ask_for_offsets(int64_t which) const;
  void keep_fetching(size_t bytes_taken);
  /// Gives whether it is a message to pass on.
  bool note(const rd_kafka_message_s& event);

  std::shared_ptr<Client> client_;
  std::string name_;
  bool reads_headers_;
  Client::Overview overview_;
  rd_kafka_topic_s* topic_;
  rd_kafka_queue_s* queue_;
  Offsets reached_;
  Offsets stops_;
  std::set<int32_t> unfinished_;
  size_t taken_since_nudge_ = 0;
};

}  // namespace dimsmith::kafka
