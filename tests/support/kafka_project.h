#pragma once

#include <optional>
#include <string>

#include "support/canned_server.h"
#include "support/copy_project.h"
#include "support/serving.h"

struct rd_kafka_s;
struct rd_kafka_mock_cluster_s;

namespace dimsmith::test {

/// librdkafka's mock of a cluster, with the topic `events`. It speaks Kafka's protocol on loopback,
/// and keeps the last 5 MiB of each partition.
class KafkaCluster {
 public:
  static constexpr int kPartitions = 4;

  KafkaCluster();
  KafkaCluster(const KafkaCluster&) = delete;
  KafkaCluster& operator=(const KafkaCluster&) = delete;
  ~KafkaCluster();

  std::string url() const;

  /// Queues a message for the partition `place` modulo their number. Without a value it is a
  /// tombstone.
  void send(uint64_t place, const std::optional<std::string>& value, const std::string& key = "",
            const std::string& schema_header = "") const;
  void send_all(const Strings& values) const;
  /// Waits until the cluster has them.
  void flush() const;
  void set_up(bool is_up) const;

 private:
  rd_kafka_s* owner_;
  rd_kafka_mock_cluster_s* cluster_;
  rd_kafka_s* producer_;
};

/// A project whose transform `t` reads the topic `events` as the source `e`, into the table `t` of
/// the connection `to`. Its schema registry is a mock.
class KafkaProject : public ServedProject {
 public:
  explicit KafkaProject(std::optional<System> target = kClickHouse);

  KafkaCluster kafka;
  CannedServer registry;
  AnyDatabase to;

  /// Writes dimsmith.xml anew, with further elements, and perhaps with another cluster.
  void connect(const std::string& elements = "", const std::string& kafka_url = "") const;
  /// The <source>'s attributes and children, and what follows it.
  void set_transform(const std::string& attributes, const std::string& children = "",
                     const std::string& rest = R"(<table connection="to"/>)") const;
  /// Gives the frame that starts a message of that schema.
  std::string add_schema(int id, const std::string& type, const std::string& text,
                         const std::string& references = "[]");

  /// Gives the number of rows that were read.
  uint64_t load(const Strings& flags = {}) const;
  /// The lines of the rejects files.
  Strings rejects() const;
};

/// The wire forms of Avro and Protobuf, written out by hand.
namespace wire {

std::string varint(uint64_t number);
std::string zigzag(int64_t number);
std::string avro_text(std::string_view text);
/// An array or map of those encoded items.
std::string avro_items(const Strings& items);
std::string proto_number(int field, uint64_t number);
std::string proto_bytes(int field, std::string_view bytes);

}  // namespace wire

}  // namespace dimsmith::test
