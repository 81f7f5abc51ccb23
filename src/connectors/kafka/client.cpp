#include "connectors/kafka/client.h"

#include <array>
#include <memory>
#include <span>

#include <librdkafka/rdkafka.h>

#include "base/error.h"
#include "base/log.h"
#include "connectors/certificates.h"
#include "connectors/registry.h"

namespace dimsmith::kafka {
namespace {

using Settings = std::map<std::string, std::string>;

/// A user's <option>s may change these.
const Settings kDefaults = {
    {"client.id", "dimsmith"},
    // A partition that is ready waits for the fetch that is under way.
    {"fetch.wait.max.ms", "50"},
    {"fetch.max.bytes", "8388608"},
    {"fetch.error.backoff.ms", "100"},
    {"queued.min.messages", "300000"},
    {"queued.max.messages.kbytes", "32768"},
    {"reconnect.backoff.max.ms", "2000"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    {"log.connection.close", "false"},
};

/// Reading each message once rests on these.
const Settings kFixed = {
    {"auto.offset.reset", "error"},        {"enable.partition.eof", "true"},
    {"enable.auto.commit", "false"},       {"enable.auto.offset.store", "false"},
    {"allow.auto.create.topics", "false"},
};

Settings settings_of(const Connection& connection) {
  const KafkaAccess& access = connection.kafka;
  Settings settings = kFixed;
  settings["bootstrap.servers"] = join(access.brokers, ",");
  settings["security.protocol"] =
      std::string(access.sasl.empty() ? "" : "sasl_") + (connection.tls ? "ssl" : "plaintext");
  if (connection.tls) {
    settings.insert({{"ssl.ca.location", trusted_certificates(connection)},
                     {"enable.ssl.certificate.verification", "true"},
                     {"ssl.endpoint.identification.algorithm", "https"}});
  }
  if (!access.sasl.empty()) settings["sasl.mechanism"] = access.sasl;
  if (!connection.user.empty()) settings["sasl.username"] = connection.user;
  if (!connection.password.empty()) settings["sasl.password"] = connection.password;
  for (const auto& [name, value] : access.options) {
    if (settings.emplace(name, value).second) continue;
    fail_usage("{}: dimsmith sets '{}' itself, so it cannot be an <option>", connection.origin,
               name);
  }
  settings.insert(kDefaults.begin(), kDefaults.end());
  return settings;
}

}  // namespace

Client::Client(const Connection& connection)
    : label_(label_of(connection)), connect_timeout_seconds_(connection.connect_timeout_seconds) {
  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> conf(rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy);
  std::array<char, 512> reason{};
  for (const auto& [name, value] : settings_of(connection)) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), reason.data(), reason.size()) !=
        RD_KAFKA_CONF_OK) {
      fail_usage("{}: {}", connection.origin, reason.data());
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), [](const rd_kafka_t*, int, const char*, const char* line) {
    log::debug("librdkafka: {}", line);
  });
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* text, void* self) {
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;
    const std::lock_guard lock(static_cast<Client*>(self)->mutex_);
    static_cast<Client*>(self)->trouble_ = text;
  });
  handle_ = rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), reason.data(), reason.size());
  if (handle_ == nullptr) fail("{}: {}", label_, reason.data());
  std::ignore = conf.release();
}

Client::~Client() { rd_kafka_destroy(handle_); }

Client::Overview Client::overview(const std::string& topic) {
  const std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> only(
      topic.empty() ? nullptr : rd_kafka_topic_new(handle_, topic.c_str(), nullptr),
      rd_kafka_topic_destroy);
  const rd_kafka_metadata_t* answer = nullptr;
  const rd_kafka_resp_err_t code =
      rd_kafka_metadata(handle_, 0, only.get(), &answer, patience_in_milliseconds());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    refuse(fmt::format("no broker answered within the connect-timeout of {} s",
                       connect_timeout_seconds_));
  }
  const std::unique_ptr<const rd_kafka_metadata_t, decltype(&rd_kafka_metadata_destroy)> owner(
      answer, rd_kafka_metadata_destroy);
  Overview overview{.brokers = static_cast<size_t>(answer->broker_cnt)};
  if (char* id = rd_kafka_clusterid(handle_, patience_in_milliseconds())) {
    overview.cluster_id = id;
    rd_kafka_mem_free(handle_, id);
  }
  for (const rd_kafka_metadata_topic& each : std::span(answer->topics, answer->topic_cnt)) {
    if (each.topic != topic) continue;
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR)
      refuse(fmt::format("topic '{}': {}", topic, rd_kafka_err2str(each.err)));
    for (const auto& partition : std::span(each.partitions, each.partition_cnt))
      overview.partitions.push_back(partition.id);
  }
  if (!topic.empty() && overview.partitions.empty())
    refuse(fmt::format("topic '{}' has no partitions", topic));
  return overview;
}

std::string Client::take_trouble() {
  rd_kafka_poll(handle_, 0);
  const std::lock_guard lock(mutex_);
  return std::exchange(trouble_, {});
}

void Client::refuse(std::string_view reason) {
  const std::string trouble = take_trouble();
  fail("{}: {}{}{}", label_, reason, trouble.empty() ? "" : "; ", trouble);
}

}  // namespace dimsmith::kafka
