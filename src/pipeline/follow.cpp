#include "pipeline/follow.h"

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "connectors/registry.h"
#include "pipeline/claims.h"
#include "pipeline/feed.h"

namespace dimsmith {
namespace {

class Backoff {
 public:
  Micros next() { return std::exchange(pause_, std::min(pause_ * 2, kLongest)); }

 private:
  static constexpr Micros kLongest = 10 * kSecond;
  Micros pause_ = kSecond / 4;
};

class Follower {
 public:
  Follower(const Workspace& shared, const std::string& name, const RunOptions& options,
           const PublishOptions& publishing, const FollowListener& listener)
      : shared_(shared),
        project_(shared.project),
        name_(name),
        options_(options),
        publishing_(publishing),
        listener_(listener) {}

  void run() {
    // A failure may have come in an outage that is just over, or from a lock that is soon free.
    constexpr int kMostStrikes = 5;
    for (Backoff backoff;;) {
      const uint64_t batches = batches_;
      TransformReport failure{.name = name_};
      failure.attempt([&] { follow(); });
      if (batches_ > batches) backoff = {};
      const bool is_outage = !failure.bad_usage && !all_answer();
      strikes_ = is_outage ? 0 : strikes_ + 1;
      if (failure.bad_usage || strikes_ == kMostStrikes) return listener_.loaded(failure);
      const Micros pause = backoff.next();
      log::warn("transform '{}': {}; trying again in {} s", name_, failure.error,
                static_cast<double>(pause) / kSecond);
      std::this_thread::sleep_for(std::chrono::microseconds(pause));
    }
  }

 private:
  [[noreturn]] void follow() {
    Workspace workspace = Workspace::beside(shared_);
    RunOptions options = options_;
    options.full = options.full && batches_ == 0;
    Feed feed(workspace, project_.transform(name_), options, true);
    // The last run may have ended between a load and its publish.
    std::optional<Micros> publish_at;
    if (feed.has_table()) publish_at = now();
    for (Backoff backoff;;) {
      if (feed.wait(publish_at)) {
        load(feed);
        if (feed.has_table() && !publish_at) publish_at = now();
      }
      if (!publish_at || now() < *publish_at) continue;
      publish_at = publish() ? std::nullopt : std::optional(now() + backoff.next());
      if (!publish_at) backoff = {};
    }
  }

  void load(Feed& feed) {
    Workspace workspace = Workspace::beside(shared_);
    RunOptions options = options_;
    options.time = floor_to(now(), kSecond);
    options.jobs = 1;
    options.feed = &feed;
    Attempted first_failure;
    run_transforms(workspace, {name_}, options, [&](const TransformReport& report) {
      if (first_failure.error.empty()) first_failure = report;
      if (report.name == name_ && report.error.empty()) listener_.loaded(report);
    });
    if (first_failure.bad_usage) fail_usage("{}", first_failure.error);
    if (!first_failure.error.empty()) fail("{}", first_failure.error);
    ++batches_;
    strikes_ = 0;
  }

  /// Gives whether all were published.
  bool publish() const {
    Workspace workspace = Workspace::beside(shared_);
    bool all = true;
    for (const std::string& dictionary : dictionaries_showing(project_, name_)) {
      const DictionaryReport report = publish_dictionary(workspace, dictionary, publishing_);
      listener_.published(report);
      all = all && report.error.empty();
    }
    return all;
  }

  bool all_answer() const {
    Attempted asking;
    asking.attempt([&] {
      const Transform& transform = project_.transform(name_);
      const auto ask = [](const Connection& server, const std::string& topic = "") {
        if (!server.host.empty()) version_of(server, topic);
      };
      ask(target_of(project_, transform));
      ask(project_.connection(project_.engine().connection));
      for (const Source& source : transform.sources)
        ask(project_.connection(source.connection), source.topic.name);
    });
    return asking.error.empty();
  }

  const Workspace& shared_;
  const Project& project_;
  const std::string& name_;
  const RunOptions& options_;
  const PublishOptions& publishing_;
  const FollowListener& listener_;
  uint64_t batches_ = 0;
  int strikes_ = 0;  ///< Failures in a row while all servers answered.
};

}  // namespace

void follow_topics(const Workspace& workspace, const Strings& transforms, const RunOptions& options,
                   const PublishOptions& publishing, const FollowListener& listener) {
  std::vector<std::jthread> followers;
  for (const std::string& name : transforms) {
    followers.emplace_back([&] { Follower(workspace, name, options, publishing, listener).run(); });
  }
}

}  // namespace dimsmith
