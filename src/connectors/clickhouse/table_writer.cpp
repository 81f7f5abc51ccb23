#include "connectors/clickhouse/table_writer.h"

#include "base/error.h"
#include "connectors/clickhouse/appends.h"
#include "connectors/clickhouse/bookmark_table.h"
#include "connectors/clickhouse/table_lock.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

using Mode = PlainTable::Mode;

constexpr std::string_view kPositions = "positions";

class Writer : public TableWriter {
 public:
  Writer(const Connection& connection, const PlainTable& rules, const std::string& sender,
         Access access)
      : rules_(rules), access_(access), table_(connection, rules), appends_(table_, sender) {
    if (access == Access::Write && table_.can_lock())
      lock_.emplace(table_.client(), rules.name).renew();
    table_.look();
    if (rules.mode != Mode::Append) table_.require_replaceable();
  }

  const std::optional<StoredColumns>& columns() const override { return table_.columns(); }
  bool has_rows() override {
    return !table_.run("SELECT 1 FROM " + table_.name() + " LIMIT 1").empty();
  }
  void drop_receipts() override { appends_.drop_receipts(); }

  void set_position(const Position& position) override { position_ = position; }
  std::string position_of(int64_t reader) override {
    if (table_.helpers(kPositions).empty()) return {};
    return std::string(trim(table_.run(
        fmt::format("SELECT position FROM {} FINAL WHERE reader = {}", positions(), reader))));
  }
  std::string bookmarks() override { return BookmarkTable(table_).newest(); }
  void set_bookmarks(const std::string& text) override { bookmarks_ = text; }
  void store_bookmarks(const std::string& text) override {
    const BookmarkTable stored(table_);
    stored.store(stored.numbered(text));
  }
  /// Without its helper, a RENAME that a killed run still has under way commits nothing.
  void finish_earlier() override {
    if (access_ == Access::Read || std::exchange(is_finished_, true)) return;
    table_.drop_helpers();
    appends_.finish_earlier();
  }

  void require_readable() override {
    table_.require_whole_rows();
    if (access_ == Access::Write) appends_.finish_earlier();
  }

  StoredColumns columns_for(const Schema& columns) const override {
    StoredColumns stored;
    for (const Column& column : columns) stored.push_back(column_for(column));
    return stored;
  }

  Strings ddl(const Evolution& evolution) override {
    return evolution.empty() ? Strings() : Strings{table_.ddl(table_.name(), evolution)};
  }

  Outcome write(const Evolution& evolution, RowStream& rows,
                const std::function<void()>& last_moment) override {
    finish_earlier();
    if (position_ && position_->starts_over) table_.run("DROP TABLE IF EXISTS " + positions());
    try {
      const Outcome outcome = rules_.mode == Mode::Append ? append(evolution, rows, last_moment)
                                                          : rebuild(evolution, rows, last_moment);
      table_.drop_helpers();
      if (position_) store(*position_);
      // An upsert that is repeated does no harm.
      if (bookmarks_ && rules_.mode != Mode::Append) store_bookmarks(*bookmarks_);
      return outcome;
    } catch (const std::exception&) {
      table_.drop_helpers();
      throw;
    }
  }

 private:
  std::string positions() const { return table_.helper_name(kPositions, "all"); }

  void store(const Position& position) const {
    table_.run(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (reader Int64, position String) ENGINE = "
                    "ReplacingMergeTree() ORDER BY reader",
                    positions()));
    table_.run(fmt::format("INSERT INTO {} VALUES ({}, {})", positions(), position.reader,
                           sql::text(position.value)));
  }

  void run_each(const std::vector<SqlText>& statements) const {
    for (const SqlText& statement : statements) {
      with_context(statement.origin, [&] { table_.run_as_written(statement.render(sql::text)); });
    }
  }

  /// The user's statements may name the table and alter it, so twins are made only after them.
  void run_before(Evolution& evolution) {
    table_.evolve(std::exchange(evolution, {}));
    run_each(rules_.before);
    table_.look();
  }

  void insert(const std::string& table, const std::string& columns, const std::string& from) const {
    table_.run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", table, columns, from));
  }

  std::string twin_of(const std::string& heap, const Schema& loaded) const {
    std::string twin = table_.make_twin({});
    insert(twin, sql::names(names_of(loaded)), heap);
    return twin;
  }

  Outcome append(Evolution evolution, RowStream& rows, const std::function<void()>& last_moment) {
    const bool fills_twin = table_.takes_parts() && rules_.before.empty();
    std::string helper = fills_twin ? table_.make_twin(evolution) : table_.make_heap(rows.schema());
    const uint64_t count = table_.fill(helper, rows);
    const std::string digest = bookmarks_ ? "" : appends_.digest_of(helper, rows.schema());
    if (lock_) lock_->renew();
    const bool was_retry = !bookmarks_ && appends_.has_receipt(digest);
    last_moment();
    if (!was_retry) {
      rules_.before.empty() ? table_.evolve(evolution) : run_before(evolution);
      if (!fills_twin && table_.takes_parts()) helper = twin_of(helper, rows.schema());
      bookmarks_ ? appends_.commit_with(*bookmarks_, helper, count)
                 : appends_.commit(helper, digest, count);
    }
    with_context("the rows are in, and the next run will not add them again",
                 [&] { run_each(rules_.after); });
    return {.was_retry = was_retry};
  }

  Outcome rebuild(Evolution evolution, RowStream& rows, const std::function<void()>& last_moment) {
    const bool is_upsert = rules_.mode == Mode::Upsert;
    table_.require_lossless_swap(is_upsert);
    const bool fills_twin = !is_upsert && rules_.before.empty();
    std::string twin = fills_twin ? table_.make_twin(evolution) : "";
    const std::string incoming = fills_twin ? twin : table_.make_heap(rows.schema());
    const uint64_t count = table_.fill(incoming, rows);
    if (is_upsert) require_unique_keys(incoming);
    if (lock_) lock_->renew();
    // A failed <after> needs a table to go back to.
    if (!rules_.before.empty() || (!columns() && !rules_.after.empty())) run_before(evolution);
    Outcome outcome;
    if (is_upsert) {
      twin = table_.make_twin(evolution);
      outcome.matched = merge(incoming, count, rows.schema(), twin);
    } else if (!fills_twin) {
      twin = twin_of(incoming, rows.schema());
    }
    table_.require_lossless_swap(false);
    last_moment();
    table_.swap_with(twin);
    try {
      run_each(rules_.after);
    } catch (const Error&) {
      table_.swap_with(twin);
      throw;
    }
    return outcome;
  }

  void require_unique_keys(const std::string& incoming) const {
    for (const TextRow& row : sql::parse_tab_separated(
             table_.run(fmt::format("SELECT {0} FROM {1} GROUP BY {0} HAVING count() > 1 LIMIT 1",
                                    sql::names(rules_.key), incoming)))) {
      fail("duplicate key: more than one row has {} = {}", join(rules_.key),
           join(spell_each(row, show_value_or_null)));
    }
  }

  /// Fills the twin with the incoming rows and the table's others. Gives the number that replace
  /// one.
  uint64_t merge(const std::string& incoming, uint64_t count, const Schema& loaded,
                 const std::string& twin) const {
    const std::string key = sql::names(rules_.key);
    const std::string names = sql::names(names_of(loaded));
    Strings stored;
    Strings unloaded;
    for (const StoredColumn& column : columns().value_or(StoredColumns())) {
      // Other rows keep their MATERIALIZED values, which may not be computable again.
      if (!column.generated || column.has_default) stored.push_back(column.name);
      if (!column.generated && find_named(loaded, column.name) == nullptr)
        unloaded.push_back(column.name);
    }
    const std::string old = table_.final_rows(table_.name());
    const std::string is_incoming = fmt::format("({0}) IN (SELECT {0} FROM {1})", key, incoming);
    const std::string others = fmt::format("{} WHERE NOT ifNull({}, 0)", old, is_incoming);
    const std::string replaced = fmt::format("{} WHERE {}", old, is_incoming);
    const std::string fresh =
        fmt::format("{} WHERE ({}) NOT IN (SELECT {} FROM {})", incoming, key, key, replaced);
    if (columns()) insert(twin, sql::names(stored), others);
    insert(twin, names, unloaded.empty() ? incoming : fresh);
    if (!unloaded.empty()) {
      const std::string kept = sql::names(unloaded);
      insert(
          twin, names + ", " + kept,
          fmt::format(
              "{0} AS i ALL INNER JOIN (SELECT {1}, {2} FROM {3} LIMIT 1 BY {1}) AS t USING ({1})",
              incoming, key, kept, replaced));
    }
    if (table_.keeps_one_per_key() &&
        table_.count(table_.final_rows(twin)) < count + (columns() ? table_.count(others) : 0)) {
      fail(
          "table '{}' keeps one row for each value of its ORDER BY, so it would lose rows that "
          "differ in the key ({})",
          rules_.name, join(rules_.key));
    }
    return columns() ? count - table_.count(fresh) : 0;
  }

  const PlainTable& rules_;
  Access access_;
  ServerTable table_;
  Appends appends_;
  std::optional<TableLock> lock_;
  std::optional<Position> position_;
  std::optional<std::string> bookmarks_;
  bool is_finished_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> open_writer(const Connection& connection, const PlainTable& table,
                                         const std::string& sender, Access access) {
  return std::make_unique<Writer>(connection, table, sender, access);
}

}  // namespace dimsmith::clickhouse
