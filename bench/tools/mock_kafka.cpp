// Runs librdkafka's mock of a broker, with topics of so many partitions, and prints its address.
//
//   mock_kafka PARTITIONS TOPIC...

#include <cstdio>
#include <span>
#include <string>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (arguments.size() < 3) return 2;
  rd_kafka_t* owner = rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0);
  rd_kafka_mock_cluster_t* cluster = rd_kafka_mock_cluster_new(owner, 1);
  for (const char* topic : arguments.subspan(2))
    rd_kafka_mock_topic_create(cluster, topic, std::stoi(arguments[1]), 1);
  std::puts(rd_kafka_mock_cluster_bootstraps(cluster));
  std::fflush(stdout);
  pause();
}
