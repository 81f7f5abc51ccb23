#include "connectors/clickhouse/bookmark_table.h"

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

std::pair<uint64_t, std::string> parts_of(const std::string& numbered_text) {
  return {std::stoull(numbered_text), numbered_text.substr(numbered_text.find(' ') + 1)};
}

}  // namespace

BookmarkTable::BookmarkTable(const ServerTable& table)
    : table_(table), name_(table.helper_name("bookmarks", "all")) {}

std::pair<uint64_t, std::string> BookmarkTable::highest() const {
  if (!table_.can_lock())
    fail("{}: loading a topic needs ClickHouse 22 or later", table_.client().label());
  // An append's helper goes only once its text is stored, so in this order none is missed.
  std::pair<uint64_t, std::string> found;
  bool exists = false;
  for (const TextRow& row : table_.rows(fmt::format(
           "SELECT name, comment FROM system.tables WHERE database = currentDatabase() AND "
           "(name = '{}' OR startsWith(name, '{}'))",
           name_, table_.helper_name("sent", kSender)))) {
    exists = exists || row.at(0) == name_;
    if (row.at(0) != name_) found = std::max(found, parts_of(row.at(1).value()));
  }
  if (!exists) return found;
  for (const TextRow& row : table_.rows(fmt::format(
           "SELECT serial, bookmarks FROM {} WHERE id = 1 ORDER BY serial DESC LIMIT 1", name_))) {
    found = std::max(found, {std::stoull(row.at(0).value()), row.at(1).value()});
  }
  return found;
}

std::string BookmarkTable::identity() const {
  return fmt::format("ifNull((SELECT max(toString(uuid)) FROM system.tables WHERE {}), '')",
                     table_.is_named_by("name"));
}

std::string BookmarkTable::newest() const {
  auto [serial, text] = highest();
  if (text.empty() || !table_.columns() || table_.helpers("bookmarks").empty()) return text;
  const bool is_another =
      table_.count(
          fmt::format("{} WHERE id = 2 AND serial = {} AND bookmarks != '' AND bookmarks != {}",
                      name_, serial, identity())) > 0;
  // One that has rows was filled from the old one and has taken its place.
  const bool is_new =
      is_another && table_.rows(fmt::format("SELECT 1 FROM {} LIMIT 1", table_.name())).empty();
  return is_new ? "" : text;
}

std::string BookmarkTable::numbered(const std::string& text) const {
  return fmt::format("{} {}", highest().first + 1, text);
}

void BookmarkTable::store(const std::string& numbered_text) const {
  const auto [serial, text] = parts_of(numbered_text);
  table_.run(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (id UInt8, serial UInt64, bookmarks String) "
                  "ENGINE = ReplacingMergeTree(serial) ORDER BY id",
                  name_));
  const std::string uuid = table_.rows("SELECT " + identity()).at(0).at(0).value();
  table_.run(fmt::format("INSERT INTO {0} VALUES (1, {1}, {2}), (2, {1}, {3})", name_, serial,
                         sql::text(text), sql::text(uuid)));
}

}  // namespace dimsmith::clickhouse
