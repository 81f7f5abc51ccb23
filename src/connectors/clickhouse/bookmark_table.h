#pragma once

#include <string>

#include "connectors/clickhouse/server_table.h"

namespace dimsmith::clickhouse {

/// Where a table's bookmarks are kept, in a helper beside it. Each text has a serial number and the
/// highest counts, so the last statement of a killed run cannot put an older one back.
class BookmarkTable {
 public:
  explicit BookmarkTable(const ServerTable& table);

  /// The text that counts, which may be that of an append that is committed and not finished.
  /// Empty if it is that of a table which has since been dropped and made anew.
  std::string newest() const;
  /// `text` with the next serial number before it.
  std::string numbered(const std::string& text) const;
  void store(const std::string& numbered_text) const;

  /// Stands for the sender in the name of an append's helper whose comment is a numbered text.
  static constexpr std::string_view kSender = "topic_";

 private:
  std::pair<uint64_t, std::string> highest() const;
  /// SQL for the table's UUID, which is empty while there is no table.
  std::string identity() const;

  const ServerTable& table_;
  std::string name_;
};

}  // namespace dimsmith::clickhouse
