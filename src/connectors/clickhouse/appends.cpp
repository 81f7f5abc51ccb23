#include "connectors/clickhouse/appends.h"

#include <algorithm>
#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "connectors/clickhouse/bookmark_table.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

constexpr std::string_view kSent = "sent";
/// Stands for the table's rows before, when parts are moved and so need no count.
constexpr std::string_view kByParts = "parts";
enum NamePart : size_t { kRows = 5, kRowsBefore };

}  // namespace

Appends::Appends(const ServerTable& table, const std::string& sender)
    : table_(table), sender_(sha256_hex(sender).substr(0, 8) + "_") {}

void Appends::finish_earlier() const {
  for (std::string sent : table_.helpers(kSent)) {
    if (!table_.columns()) {
      table_.run("DROP TABLE " + sent);
      continue;
    }
    // The last statement of a killed run goes on in the server.
    while (table_.count(fmt::format("system.processes WHERE position(query_id, '{}') = 1", sent)) >
           0)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (table_.count(sent) > 0) sent = finish(sent);
    if (!sent.starts_with(table_.helper_name(kSent, BookmarkTable::kSender))) continue;
    for (const TextRow& row : table_.rows(fmt::format(
             "SELECT comment FROM system.tables WHERE database = currentDatabase() AND name = '{}'",
             sent))) {
      BookmarkTable(table_).store(row.at(0).value());
    }
    table_.run("DROP TABLE IF EXISTS " + sent);
  }
}

/// Gives the name that it has in the end.
std::string Appends::finish(const std::string& sent) const {
  log::info("finishing an append to {} that was cut off", table_.name());
  try {
    deliver(sent, true);
    return sent;
  } catch (const Error& error) {
    // Parts no longer fit a table that has been altered since.
    if (!sent.ends_with(kByParts) || !contains(error.what(), "different")) throw;
  }
  std::string by_rows =
      sent.substr(0, sent.size() - kByParts.size()) + std::to_string(table_.count(table_.name()));
  table_.run(fmt::format("RENAME TABLE {} TO {}", sent, by_rows));
  deliver(by_rows, false);
  return by_rows;
}

std::string Appends::digest_of(const std::string& helper, const Schema& columns) const {
  return sha256_hex(table_.run(fmt::format("SELECT sum({}) FROM {}", hash_of_row(columns), helper)))
      .substr(0, 16);
}

bool Appends::has_receipt(const std::string& digest) const {
  // A table that has been emptied since needs the rows again.
  return std::ranges::any_of(table_.helpers(kSent, sender_ + digest), [&](const std::string& sent) {
    return table_.count(table_.name()) >= std::stoull(split(sent, '_').at(kRows));
  });
}

void Appends::commit(const std::string& helper, const std::string& digest, uint64_t rows) const {
  drop_receipts();
  send(helper, sender_ + digest, rows);
}

void Appends::commit_with(const std::string& bookmarks, const std::string& helper,
                          uint64_t rows) const {
  const BookmarkTable stored(table_);
  const std::string numbered = stored.numbered(bookmarks);
  table_.run(fmt::format("ALTER TABLE {} MODIFY COMMENT {}", helper, sql::text(numbered)));
  const std::string sent = send(helper, std::string(BookmarkTable::kSender) + random_hex(8), rows);
  stored.store(numbered);
  table_.run("DROP TABLE " + sent);
}

std::string Appends::send(const std::string& helper, const std::string& mark, uint64_t rows) const {
  std::string sent = table_.helper_name(
      kSent, fmt::format("{}_{}_{}", mark, rows,
                         table_.takes_parts() ? std::string(kByParts)
                                              : std::to_string(table_.count(table_.name()))));
  table_.run(fmt::format("RENAME TABLE {} TO {}", helper, sent));
  deliver(sent, false);
  return sent;
}

void Appends::drop_receipts() const {
  for (const std::string& sent : table_.helpers(kSent, sender_)) {
    if (table_.count(sent) == 0) table_.run("DROP TABLE IF EXISTS " + sent);
  }
}

void Appends::deliver(const std::string& sent, bool may_have_begun) const {
  with_context(fmt::format("the next run finishes this append from the table {}", sent), [&] {
    const std::string before = split(sent, '_').at(kRowsBefore);
    if (before != kByParts) return insert_rest(sent, std::stoull(before), may_have_begun);
    for (Record& part : table_.client().records(
             fmt::format("SELECT DISTINCT partition_id FROM system.parts WHERE database = "
                         "currentDatabase() AND table = '{}' AND active",
                         sent))) {
      table_.run(fmt::format("ALTER TABLE {} MOVE PARTITION ID {} TO TABLE {}", sent,
                             sql::text(part["partition_id"]), table_.name()),
                 {{"query_id", sent + "_" + random_hex(4)}});
    }
  });
}

void Appends::insert_rest(const std::string& sent, uint64_t rows_before,
                          bool may_have_begun) const {
  Schema columns;
  for (Record& column : table_.client().records("DESCRIBE TABLE " + sent)) {
    if (!column["default_type"].empty() && column["default_type"] != "DEFAULT") continue;
    columns.push_back({column["name"], Type::parse(column["type"])});
  }
  std::string rest = sent;
  if (may_have_begun && table_.count(table_.name()) != rows_before) {
    rest += fmt::format(
        " WHERE {0} NOT IN (SELECT {0} FROM {1} WHERE {0} GLOBAL IN (SELECT {0} FROM {2}))",
        hash_of_row(columns), table_.name(), sent);
  }
  table_.run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", table_.name(),
                         sql::names(names_of(columns)), rest),
             {{"query_id", sent}});
  table_.run("TRUNCATE TABLE " + sent);
}

}  // namespace dimsmith::clickhouse
