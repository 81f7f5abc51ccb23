#include "connectors/clickhouse/table_writer.h"

#include "base/error.h"
#include "connectors/clickhouse/appends.h"
#include "connectors/clickhouse/table_lock.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

using Mode = PlainTable::Mode;

class Writer : public TableWriter {
 public:
  Writer(const Connection& connection, const PlainTable& rules, const std::string& sender,
         Access access)
      : rules_(rules), table_(connection, rules), appends_(table_, sender) {
    if (access == Access::Write && table_.can_lock()) lock_.emplace(table_.client(), rules.name);
    table_.look();
    if (rules.mode != Mode::Append) table_.require_replaceable();
  }

  const std::optional<StoredColumns>& columns() const override { return table_.columns(); }
  bool has_rows() override {
    return !table_.run("SELECT 1 FROM " + table_.name() + " LIMIT 1").empty();
  }
  void drop_receipts() override { appends_.drop_receipts(); }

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
    table_.drop_helpers();
    appends_.finish_earlier();
    try {
      const Outcome outcome = rules_.mode == Mode::Append ? append(evolution, rows, last_moment)
                                                          : rebuild(evolution, rows, last_moment);
      table_.drop_helpers();
      return outcome;
    } catch (const std::exception&) {
      table_.drop_helpers();
      throw;
    }
  }

 private:
  void run_each(const std::vector<SqlText>& statements) const {
    for (const SqlText& statement : statements) {
      with_context(statement.origin, [&] { table_.run(statement.render(sql::text)); });
    }
  }

  Outcome append(const Evolution& evolution, RowStream& rows,
                 const std::function<void()>& last_moment) {
    const std::string helper =
        table_.takes_parts() ? table_.make_twin(evolution) : table_.make_heap(rows.schema());
    const uint64_t count = table_.fill(helper, rows);
    const std::string digest = appends_.digest_of(helper, rows.schema());
    if (lock_) lock_->renew();
    const bool was_retry = appends_.has_receipt(digest);
    last_moment();
    if (!was_retry) {
      table_.evolve(evolution);
      run_each(rules_.before);
      appends_.commit(helper, digest, count);
    }
    with_context("the rows are in, and the next run will not add them again",
                 [&] { run_each(rules_.after); });
    return {.was_retry = was_retry};
  }

  Outcome rebuild(const Evolution& evolution, RowStream& rows,
                  const std::function<void()>& last_moment) {
    const std::string twin = table_.make_twin(evolution);
    const std::string incoming =
        rules_.mode == Mode::Upsert ? table_.make_heap(rows.schema()) : twin;
    const uint64_t count = table_.fill(incoming, rows);
    if (incoming != twin) require_unique_keys(incoming);
    if (lock_) lock_->renew();
    // The user's statements may name the table, and a failed <after> needs something to go back to.
    const bool has_statements = !rules_.before.empty() || !rules_.after.empty();
    if (!columns() && has_statements) table_.evolve(evolution);
    run_each(rules_.before);
    const uint64_t matched = incoming == twin ? 0 : merge(incoming, count, rows.schema(), twin);
    last_moment();
    table_.swap_with(twin);
    try {
      run_each(rules_.after);
    } catch (const Error&) {
      table_.swap_with(twin);
      throw;
    }
    return {.matched = matched};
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
    const auto insert = [&](const std::string& columns, const std::string& from) {
      table_.run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", twin, columns, from));
    };
    if (!columns()) {
      insert(names, incoming);
      return 0;
    }
    Strings stored;
    Strings unloaded;
    for (const StoredColumn& column : *columns()) {
      if (!column.generated) stored.push_back(column.name);
      if (!column.generated && find_named(loaded, column.name) == nullptr)
        unloaded.push_back(column.name);
    }
    const std::string is_incoming = fmt::format("({0}) IN (SELECT {0} FROM {1})", key, incoming);
    const std::string replaced = fmt::format("{} WHERE {}", table_.name(), is_incoming);
    const std::string fresh =
        fmt::format("{} WHERE ({}) NOT IN (SELECT {} FROM {})", incoming, key, key, replaced);
    insert(sql::names(stored),
           fmt::format("{} WHERE NOT ifNull({}, 0)", table_.name(), is_incoming));
    insert(names, unloaded.empty() ? incoming : fresh);
    if (!unloaded.empty()) {
      const std::string kept = sql::names(unloaded);
      insert(
          names + ", " + kept,
          fmt::format(
              "{0} AS i ALL INNER JOIN (SELECT {1}, {2} FROM {3} LIMIT 1 BY {1}) AS t USING ({1})",
              incoming, key, kept, replaced));
    }
    return count - table_.count(fresh);
  }

  const PlainTable& rules_;
  ServerTable table_;
  Appends appends_;
  std::optional<TableLock> lock_;
};

}  // namespace

std::unique_ptr<TableWriter> open_writer(const Connection& connection, const PlainTable& table,
                                         const std::string& sender, Access access) {
  return std::make_unique<Writer>(connection, table, sender, access);
}

}  // namespace dimsmith::clickhouse
