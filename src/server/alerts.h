#pragma once

#include <string>

#include "project/project.h"
#include "project/unattended.h"

namespace dimsmith {

/// What an <alert> is told.
struct Notice {
  std::string event;     ///< "failure" or "stale".
  std::string headline;  ///< Plain text.
  Strings names;         ///< What failed or is stale; empty for everything.
  std::string error;
  std::string schedule;  ///< Its label; empty unless a scheduled run failed.
  int attempts = 0;

  /// What is posted: without secrets, and with no live markup in its `text`.
  std::string json(const Project& project) const;
};

/// Tells all alerts that take failures, side by side. It waits a few seconds at most, and only
/// warns of a receiver that did not take it.
void post_failure(const Project& project, const Notice& notice);

/// Notices that wait in the data folder until their receiver takes them. Any number of threads and
/// processes may add; only one at a time may deliver.
class AlertOutbox {
 public:
  explicit AlertOutbox(const Project& project);

  void add(const Alert& alert, const Notice& notice) const;
  /// Tries each receiver until it fails, the oldest notice first. Says whether none is left.
  bool deliver() const;

  /// Names a receiver without giving its URL away.
  static std::string id_of(const Alert& alert);

 private:
  const Project& project_;
  fs::path folder_;
};

}  // namespace dimsmith
