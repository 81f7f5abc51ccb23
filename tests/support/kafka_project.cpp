#include "support/kafka_project.h"

#include <array>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace dimsmith::test {
namespace {

constexpr int kBrokers = 2;

rd_kafka_t* new_producer(const char* brokers) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  std::array<char, 256> reason{};
  const std::map<const char*, const char*> settings = {{"bootstrap.servers", brokers},
                                                       {"batch.num.messages", "200"},
                                                       {"reconnect.backoff.max.ms", "200"},
                                                       {"log_level", "0"}};
  for (const auto& [name, value] : settings)
    rd_kafka_conf_set(conf, name, value, reason.data(), reason.size());
  rd_kafka_t* producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason.data(), reason.size());
  if (producer == nullptr) fail("no producer: {}", reason.data());
  return producer;
}

}  // namespace

KafkaCluster::KafkaCluster()
    : owner_(new_producer("")),
      cluster_(rd_kafka_mock_cluster_new(owner_, kBrokers)),
      producer_(new_producer(rd_kafka_mock_cluster_bootstraps(cluster_))) {
  rd_kafka_mock_topic_create(cluster_, "events", kPartitions, 1);
}

KafkaCluster::~KafkaCluster() {
  rd_kafka_destroy(producer_);
  rd_kafka_mock_cluster_destroy(cluster_);
  rd_kafka_destroy(owner_);
}

std::string KafkaCluster::url() const {
  return fmt::format("kafka://{}", rd_kafka_mock_cluster_bootstraps(cluster_));
}

void KafkaCluster::send(uint64_t place, const std::optional<std::string>& value,
                        const std::string& key, const std::string& schema_header) const {
  std::string bytes = value.value_or("");
  std::vector<rd_kafka_vu_t> parts = {
      {RD_KAFKA_VTYPE_TOPIC, {.cstr = "events"}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = static_cast<int32_t>(place % kPartitions)}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}}};
  std::string own_key = key;
  if (value) parts.push_back({RD_KAFKA_VTYPE_VALUE, {.mem = {bytes.data(), bytes.size()}}});
  if (!key.empty()) parts.push_back({RD_KAFKA_VTYPE_KEY, {.mem = {own_key.data(), key.size()}}});
  if (!schema_header.empty()) {
    parts.push_back(
        {RD_KAFKA_VTYPE_HEADER,
         {.header = {"__value_schema_id", schema_header.data(), std::ssize(schema_header)}}});
  }
  if (const rd_kafka_error_t* error = rd_kafka_produceva(producer_, parts.data(), parts.size()))
    fail("cannot produce: {}", rd_kafka_error_string(error));
}

void KafkaCluster::send_all(const Strings& values) const {
  for (const std::string& value : values) send(0, value);
  flush();
}

void KafkaCluster::flush() const {
  if (rd_kafka_flush(producer_, 60'000) != RD_KAFKA_RESP_ERR_NO_ERROR) fail("cannot produce");
}

void KafkaCluster::set_up(bool is_up) const {
  for (int broker = 1; broker <= kBrokers; ++broker)
    (is_up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(cluster_, broker);
}

KafkaProject::KafkaProject(std::optional<System> target) : to(target) {
  registry.set(
      "*", http_answer("404 Not Found", R"({"error_code":40403,"message":"Schema not found"})"));
  connect();
}

void KafkaProject::connect(const std::string& elements, const std::string& kafka_url) const {
  configure(fmt::format(R"(<connection name="bus" url="{}" connect-timeout="3s" registry="{}" )"
                        R"(registry-user="etl" registry-password="s3cr3t"/>{}{})",
                        kafka_url.empty() ? kafka.url() : kafka_url, registry.url(""),
                        TestDatabase::xml(to.connection(), "to"), elements));
}

void KafkaProject::set_transform(const std::string& attributes, const std::string& children,
                                 const std::string& rest) const {
  write(
      "transforms/t.xml",
      fmt::format(
          R"(<transform><source name="e" connection="bus" topic="events" {}>{}</source>{}</transform>)",
          attributes, children, rest));
}

std::string KafkaProject::add_schema(int id, const std::string& type, const std::string& text,
                                     const std::string& references) {
  nlohmann::json answer = {{"schema", text}, {"references", nlohmann::json::parse(references)}};
  if (type != "AVRO") answer["schemaType"] = type;
  registry.set(fmt::format("/schemas/ids/{}", id), http_answer("200 OK", answer.dump()));
  registry.set(fmt::format("/subjects/s{}/versions/1", id), http_answer("200 OK", answer.dump()));
  return {0, 0, 0, static_cast<char>(id / 256), static_cast<char>(id % 256)};
}

uint64_t KafkaProject::load(const Strings& flags) const {
  kafka.flush();
  Strings arguments = {"load", "--json"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return nlohmann::json::parse(succeed(arguments)).at("transforms").at(0).at("read");
}

Strings KafkaProject::rejects() const {
  std::string all;
  for (const fs::directory_entry& file : fs::directory_iterator(path("rejects")))
    all += read_file(file.path());
  return split(trim(all), '\n');
}

namespace wire {

std::string varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

std::string zigzag(int64_t number) {
  return varint(number < 0 ? 2 * ~static_cast<uint64_t>(number) + 1
                           : 2 * static_cast<uint64_t>(number));
}

std::string avro_text(std::string_view text) { return zigzag(std::ssize(text)).append(text); }

std::string avro_items(const Strings& items) {
  return (items.empty() ? "" : zigzag(std::ssize(items)) + join(items, "")) + zigzag(0);
}

std::string proto_number(int field, uint64_t number) {
  return varint(static_cast<uint64_t>(field) * 8) + varint(number);
}

std::string proto_bytes(int field, std::string_view bytes) {
  return (varint(static_cast<uint64_t>(field) * 8 + 2) + varint(bytes.size())).append(bytes);
}

}  // namespace wire

}  // namespace dimsmith::test
