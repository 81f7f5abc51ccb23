#pragma once

#include <mutex>
#include <string>

#include "base/text.h"
#include "project/model.h"

struct rd_kafka_s;

namespace dimsmith::kafka {

/// A consumer's link to a cluster. It belongs to no group, and connects and reconnects by itself.
/// Failures throw an Error that names the connection.
class Client {
 public:
  /// What the cluster says about itself.
  struct Overview {
    std::string cluster_id;  ///< Empty if it has none.
    size_t brokers = 0;
    std::vector<int32_t> partitions;
  };

  explicit Client(const Connection& connection);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  rd_kafka_s* handle() const { return handle_; }
  int patience_in_milliseconds() const { return connect_timeout_seconds_ * 1000; }

  /// With a topic, it has that one's partitions, and throws if there is no such topic.
  Overview overview(const std::string& topic = "");
  /// What last went wrong with a broker since this was last asked; empty if nothing did.
  std::string take_trouble();
  /// Throws, with that trouble after the reason.
  [[noreturn]] void refuse(std::string_view reason);

 private:
  std::string label_;
  int connect_timeout_seconds_;
  std::mutex mutex_;
  std::string trouble_;
  rd_kafka_s* handle_ = nullptr;
};

}  // namespace dimsmith::kafka
