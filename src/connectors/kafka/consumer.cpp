#include "connectors/kafka/consumer.h"

#include <algorithm>
#include <span>
#include <thread>

#include <librdkafka/rdkafka.h>

#include "base/error.h"

namespace dimsmith::kafka {
namespace {

/// The library's messages, which must go before its client does.
struct Held {
  explicit Held(std::shared_ptr<Client> its_client) : client(std::move(its_client)) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { std::ranges::for_each(events, rd_kafka_message_destroy); }

  std::shared_ptr<Client> client;
  std::vector<rd_kafka_message_t*> events;
};

std::optional<std::string_view> bytes_at(const void* data, size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(data), size);
}

std::string_view schema_header_of(const rd_kafka_message_t& event) {
  rd_kafka_headers_t* headers = nullptr;
  const void* data = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(&event, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    rd_kafka_header_get_last(headers, "__value_schema_id", &data, &size);
  return bytes_at(data, size).value_or("");
}

Message message_of(const rd_kafka_message_t& event, bool reads_headers) {
  const int64_t milliseconds = rd_kafka_message_timestamp(&event, nullptr);
  return {event.partition,
          event.offset,
          milliseconds < 0 ? std::nullopt : std::optional(milliseconds * 1000),
          bytes_at(event.key, event.key_len),
          bytes_at(event.payload, event.len),
          reads_headers ? schema_header_of(event) : ""};
}

}  // namespace

Consumer::Consumer(const Connection& connection, std::string topic)
    : client_(std::make_shared<Client>(connection)),
      name_(std::move(topic)),
      reads_headers_(!connection.kafka.registry.empty()),
      overview_(client_->overview(name_)),
      topic_(rd_kafka_topic_new(client_->handle(), name_.c_str(), nullptr)),
      queue_(rd_kafka_queue_new(client_->handle())) {}

Consumer::~Consumer() {
  for (const auto& [partition, offset] : reached_) rd_kafka_consume_stop(topic_, partition);
  rd_kafka_queue_destroy(queue_);
  rd_kafka_topic_destroy(topic_);
}

bool Consumer::has_grown() {
  overview_.partitions = client_->overview(name_).partitions;
  return overview_.partitions.size() > reached_.size();
}

Offsets Consumer::beginnings() const { return ask_for_offsets(RD_KAFKA_OFFSET_BEGINNING); }
Offsets Consumer::ends() const { return ask_for_offsets(RD_KAFKA_OFFSET_END); }

/// One request for each broker. It leaves out the partitions for which that fails.
Offsets Consumer::try_for_offsets(int64_t which, std::string& failure) const {
  const std::unique_ptr<rd_kafka_topic_partition_list_t,
                        decltype(&rd_kafka_topic_partition_list_destroy)>
      list(rd_kafka_topic_partition_list_new(0), rd_kafka_topic_partition_list_destroy);
  for (const int32_t partition : overview_.partitions)
    rd_kafka_topic_partition_list_add(list.get(), name_.c_str(), partition)->offset = which;
  rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(client_->handle(), list.get(),
                                                        client_->patience_in_milliseconds());
  Offsets found;
  for (const rd_kafka_topic_partition_t& each : std::span(list->elems, list->cnt)) {
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR) code = each.err;
    if (each.err == RD_KAFKA_RESP_ERR_NO_ERROR && each.offset >= 0)
      found[each.partition] = each.offset;
  }
  failure =
      code == RD_KAFKA_RESP_ERR_NO_ERROR ? "a partition has no leader" : rd_kafka_err2str(code);
  return found;
}

/// A partition that is changing its leader is asked again.
Offsets Consumer::ask_for_offsets(int64_t which) const {
  std::string failure;
  for (const Stopwatch waited; waited.seconds() * 1000 < client_->patience_in_milliseconds();) {
    Offsets found = try_for_offsets(which, failure);
    if (found.size() == overview_.partitions.size()) return found;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  client_->refuse(fmt::format("cannot learn the offsets of topic '{}' ({})", name_, failure));
}

/// Once its queue has been full, librdkafka fetches again only after a second, or when each
/// broker's thread has something else to send.
void Consumer::keep_fetching(size_t bytes_taken) {
  constexpr size_t kBytesBetween = size_t{12} << 20U;
  if ((taken_since_nudge_ += bytes_taken) < kBytesBetween || has_ended()) return;
  taken_since_nudge_ = 0;
  std::string ignored;
  try_for_offsets(RD_KAFKA_OFFSET_END, ignored);
}

void Consumer::start(const Offsets& from) {
  for (const auto& [partition, offset] : from) {
    if (reached_.contains(partition)) continue;
    if (rd_kafka_consume_start_queue(topic_, partition, offset, queue_) != 0)
      client_->refuse(rd_kafka_err2str(rd_kafka_last_error()));
    reached_[partition] = offset;
  }
}

void Consumer::stop_at(const Offsets& ends) {
  stops_ = ends;
  for (const auto& [partition, offset] : reached_) {
    if (offset < stops_[partition]) unfinished_.insert(partition);
  }
}

bool Consumer::fetch(Messages& messages, size_t most, size_t most_bytes, int milliseconds) {
  const auto held = std::make_shared<Held>(client_);
  const size_t before = messages.items.size();
  const size_t bytes_before = messages.bytes;
  const Offsets reached_before = reached_;
  while (messages.items.size() < most && messages.bytes < most_bytes && !has_ended()) {
    rd_kafka_message_t* event = rd_kafka_consume_queue(queue_, std::exchange(milliseconds, 0));
    if (event == nullptr) break;
    held->events.push_back(event);
    if (!note(*event)) {
      rd_kafka_message_destroy(event);
      held->events.pop_back();
      continue;
    }
    messages.items.push_back(message_of(*event, reads_headers_));
    messages.bytes += event->len + event->key_len;
  }
  if (messages.items.size() > before) messages.storage.push_back(held);
  // Small messages fill the queue by their number.
  keep_fetching(messages.bytes - bytes_before + 200 * (messages.items.size() - before));
  return reached_ != reached_before;
}

bool Consumer::note(const rd_kafka_message_t& event) {
  const bool is_end = event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (event.err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end) {
    client_->refuse(fmt::format("topic '{}', partition {}: {}", name_, event.partition,
                                event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET
                                    ? "the next message to read is no longer there"
                                    : rd_kafka_message_errstr(&event)));
  }
  // Compaction and transactions leave offsets without a message.
  int64_t& next = reached_.at(event.partition);
  const int64_t stop = stops_.empty() ? INT64_MAX : stops_[event.partition];
  const bool is_wanted = !is_end && event.offset >= next && event.offset < stop;
  next = std::max(next, std::min(stop, event.offset + (is_end ? 0 : 1)));
  if (next >= stop) unfinished_.erase(event.partition);
  return is_wanted;
}

}  // namespace dimsmith::kafka
