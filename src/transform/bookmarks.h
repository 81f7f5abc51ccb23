#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/messages.h"

namespace dimsmith {

/// A place in a database's log of changes.
struct LogMoment {
  Micros time = 0;
  std::string sequence;

  auto operator<=>(const LogMoment&) const = default;  // NOLINT(modernize-use-nullptr): see <=>
};

/// How far a table has come in one topic.
struct Bookmark {
  std::string cluster;
  kafka::Offsets next;
  std::string memory;  ///< The decoder's.
  /// Of Debezium's events: the latest snapshot row in each partition, and the latest truncates.
  std::map<int32_t, LogMoment> snapshots;
  std::vector<LogMoment> truncates;

  bool operator==(const Bookmark&) const = default;
};

/// Those of one table, which are stored with its rows as one text.
struct Bookmarks {
  std::map<std::string, Bookmark> by_topic;
  /// They say where `start="latest"` began, and so count though the table has yet to be made.
  bool precede_table = false;

  /// An empty text has none. Throws for one from a later version of dimsmith.
  static Bookmarks parse(const std::string& text);
  std::string text() const;

  std::optional<Bookmark> find(const std::string& topic) const;
};

}  // namespace dimsmith
