#include "connectors/mysql/mysql_target.h"

#include <algorithm>
#include <future>
#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "connectors/mysql/mysql_database.h"
#include "connectors/mysql/mysql_load_data.h"
#include "connectors/mysql/mysql_types.h"
#include "connectors/sql_target.h"
#include "connectors/table_ways.h"
#include "data/shared_stream.h"

namespace dimsmith {
namespace {

/// In characters of four bytes, with room for some numbers beside them.
constexpr uint64_t kLongestKey = 720;

/// Else MariaDB compares every pair of rows where a table has no index on the key.
constexpr const char* kJoinByHash =
    "SET sql_safe_updates = 0 /*M! , join_cache_level = 4, join_buffer_size = 16777216, "
    "join_buffer_space_limit = 33554432 */";

/// A target's columns allow NULL only if they say so.
Connection without_null_zero_dates(Connection connection) {
  connection.null_zero_dates = false;
  return connection;
}

/// A connection on which no value is cut or replaced silently, and tk 0 stays 0.
class StrictDatabase : public MysqlDatabase {
 public:
  explicit StrictDatabase(const Connection& connection)
      : MysqlDatabase(without_null_zero_dates(connection)) {
    // A statement that waits for a lock holds up the table's readers, so it does not wait long.
    MysqlDatabase::execute(
        "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
        "sql_quote_show_create = 1, sql_safe_updates = 0, lock_wait_timeout = 60"
        // MariaDB would turn a long list of keys into a join, which is slower than looking them up.
        "/*M!100318 , in_predicate_conversion_threshold = 0 */");
    // Else loads of two tables deadlock on the gaps between rows of `dimsmith_loads` and
    // `dimsmith_undo`. A binary log of statements allows no writes at this level.
    if (query("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'").at(0).at(0) == "0")
      MysqlDatabase::execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }
};

class MysqlTarget : public SqlTarget, public TransactionGiver {
 public:
  explicit MysqlTarget(const Connection& connection) : database_(connection) {}

  std::string canonical_name(const std::string& table) override {
    const std::string sql =
        fmt::format("SELECT IF(@@lower_case_table_names, LOWER({0}), {0})", database_.text(table));
    return database_.query(sql).at(0).at(0).value();
  }

  bool lock(const std::string& table, int seconds) override {
    // Short waits, so that none runs into the connection's timeout.
    const std::string attempt =
        fmt::format("SELECT GET_LOCK('{}', {})", lock_name(table), std::min(seconds, 1));
    for (const Stopwatch waited; database_.query(attempt).at(0).at(0) != "1";) {
      if (waited.seconds() >= seconds) return false;
    }
    return true;
  }

  std::optional<StoredColumns> describe(const std::string& table) override {
    // Unlike SHOW, a SELECT waits for a table that another load is just making.
    if (!exists(table)) return std::nullopt;
    const std::vector<TextRow> details =
        database_.query("SHOW COLUMNS FROM " + database_.name(table));
    require_transactions(table);
    const Schema schema = database_.describe(database_.name(table));
    StoredColumns columns;
    // Field, Type, Null, Key, Default, Extra.
    for (const TextRow& row : details) {
      const Column* visible = find_named(schema, row.at(0).value());
      if (visible == nullptr) continue;
      const std::string extra = row.at(5).value_or("");
      StoredColumn& column = columns.emplace_back(StoredColumn{
          .name = visible->name,
          .type = visible->type.with_nullable(row.at(2) == "YES"),
          .declared = row.at(1).value(),
          .has_default = row.at(4).has_value() || contains(extra, "auto_increment"),
          .generated = contains(extra, " GENERATED"),
      });
      set_mysql_limits(column);
    }
    return columns;
  }

  void give_transactions(const std::string& table, Access access) override {
    const std::optional<TextRow> engine = engine_without_transactions(table);
    if (!engine || !engine->front()) return;
    log::info("{} table '{}' from {} to InnoDB, so that a failed load can be rolled back",
              access == Access::Write ? "changing" : "a load will change", table, *engine->front());
    if (access == Access::Read) {
      to_be_changed_ = table;
      return;
    }
    database_.execute(
        fmt::format("ALTER TABLE {} ENGINE = InnoDB, ROW_FORMAT = DYNAMIC", database_.name(table)));
  }

  StoredColumns columns_for(const Schema& columns) const override {
    return mysql_columns_for(columns);
  }

  Strings cascades_from(const std::string& table) override {
    return spell_each(
        database_.query("SELECT TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE "
                        "UNIQUE_CONSTRAINT_SCHEMA = DATABASE() "
                        "AND DELETE_RULE IN ('CASCADE', 'SET NULL') AND REFERENCED_TABLE_NAME = " +
                        database_.text(table)),
        [](const TextRow& row) { return row.at(0).value(); });
  }

  void commit(const ChangeSet& changes, const std::function<ChangeSet()>& seal) override {
    try {
      for (const TableChange& change : changes) {
        is_atomic(change) ? fill_aside(change) : evolve_alone(change);
        if (change.evolution.creation == Evolution::Creation::None && change.evolution.active)
          index_by(change.table.name, change.evolution.active->column.name);
        if (change.evolution.creation == Evolution::Creation::InPlace)
          made_in_place_ = change.table.name;
        if (change.upserts) database_.execute(kJoinByHash);
      }
      // Unlike BEGIN, this starts another transaction after a user's DDL has ended one.
      database_.execute("SET autocommit = 0");
      for (const TableChange& change : changes) {
        if (!is_atomic(change)) write(change);
      }
      write_all(seal());
      made_in_place_.clear();
      database_.execute("COMMIT");
      database_.execute("SET autocommit = 1");
      // A record whose table does not exist is ignored, so this is the step that counts.
      if (new_table_.empty()) return;
      if (indexing_.valid()) indexing_.get();
      database_.execute(
          fmt::format("RENAME TABLE {} TO {}", locate(new_table_), database_.name(new_table_)));
      new_table_.clear();
    } catch (const Error&) {
      abandon();
      throw;
    }
  }

 private:
  static bool is_atomic(const TableChange& change) {
    return change.evolution.creation == Evolution::Creation::Atomic;
  }

  static std::string aside_name(const std::string& table) {
    return companion_name("dimsmith_new_", table);
  }

  Database& database() override { return database_; }

  std::string locate(const std::string& table) override {
    return database_.name(table == new_table_ ? aside_name(table) : table);
  }

  /// Its first value is the engine, or NULL for a view.
  std::optional<TextRow> engine_without_transactions(const std::string& table) {
    const auto rows = database_.query(
        fmt::format("SELECT t.ENGINE, e.TRANSACTIONS FROM information_schema.TABLES t LEFT JOIN "
                    "information_schema.ENGINES e ON e.ENGINE = t.ENGINE "
                    "WHERE t.TABLE_SCHEMA = DATABASE() AND t.TABLE_NAME = {}",
                    database_.text(table)));
    if (rows.empty() || rows[0][1] == "YES") return std::nullopt;
    return rows[0];
  }

  void require_transactions(const std::string& table) {
    const std::optional<TextRow> engine = engine_without_transactions(table);
    if (!engine || table == to_be_changed_) return;
    fail("{}: '{}' is {}, so a failed load could not be rolled back; it must be an InnoDB table",
         label_of(database_.settings()), table, engine->front().value_or("a view"));
  }

  Strings create_table(const std::string& table, const Evolution& evolution) override {
    Evolution unindexed = evolution;
    Strings index = std::exchange(unindexed.index, {});
    // A key that is too long to be indexed whole cannot be primary.
    const Strings& primary = evolution.primary_key;
    if (!primary.empty() &&
        index_parts(evolution, primary, kLongestKey) != database_.names(primary)) {
      index = std::exchange(unindexed.primary_key, {});
    }
    std::string statement = SqlTarget::create_table(table, unindexed).front();
    if (!index.empty()) {
      statement.insert(statement.size() - 1,
                       fmt::format(",\n  KEY ({})", index_parts(evolution, index)));
    }
    return {statement + " ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COLLATE=utf8mb4_bin"};
  }

  /// An index has at most 16 parts and 3,072 bytes, so long strings go in by their beginnings.
  std::string index_parts(const Evolution& evolution, const Strings& index,
                          uint64_t most_characters = 255) const {
    const size_t count = std::min<size_t>(index.size(), 16);
    const auto is_string = [&](const auto& name) {
      return find_named(evolution.added, name)->type.kind == Kind::String;
    };
    const uint64_t longest =
        std::min(most_characters,
                 kLongestKey / std::max<uint64_t>(1, std::ranges::count_if(index, is_string)));
    Strings parts;
    for (size_t i = 0; i < count; ++i) {
      const StoredColumn& column = *find_named(evolution.added, index[i]);
      const bool cut = column.type.kind == Kind::String &&
                       (column.type.length == 0 || column.type.length > longest);
      parts.push_back(database_.name(column.name) + (cut ? fmt::format("({})", longest) : ""));
    }
    return join(parts);
  }

  Strings alter_table(const std::string& table, const Evolution& evolution) override {
    Strings clauses;
    for (const auto& [from, to] : evolution.changed) {
      clauses.push_back(fmt::format("CHANGE {} {} {}{}", database_.name(from.name),
                                    database_.name(to.name), to.declared,
                                    attributes_of(table, from, to)));
    }
    for (const StoredColumn& column : evolution.added) {
      const bool is_text = column.type.kind == Kind::String && !column.type.binary;
      StoredColumn added = column;
      if (is_text) added.declared += " COLLATE utf8mb4_bin";
      clauses.push_back("ADD COLUMN " + definition(added));
    }
    return {fmt::format("ALTER TABLE {} {}", database_.name(table), join(clauses))};
  }

  /// CHANGE drops whatever it does not repeat: the character set, default, comment and so on.
  std::string attributes_of(const std::string& table, const StoredColumn& from,
                            const StoredColumn& to) {
    const std::string created =
        database_.query("SHOW CREATE TABLE " + database_.name(table)).at(0).at(1).value();
    const std::string start = fmt::format("\n  {} {}", database_.name(from.name), from.declared);
    const size_t at = created.find(start);
    if (at == std::string::npos) fail("cannot find column '{}' in table '{}'", from.name, table);
    std::string attributes = created.substr(at + start.size());
    attributes.erase(attributes.find('\n'));
    if (attributes.ends_with(',')) attributes.pop_back();
    const auto erase = [&](std::string_view words, bool with_next_word) {
      const size_t found = attributes.find(words);
      if (found == std::string::npos || found > attributes.find('\'')) return;
      const size_t end = found + words.size();
      attributes.erase(found, (with_next_word ? attributes.find(' ', end) : end) - found);
    };
    if (to.type.nullable) erase(" NOT NULL", false);
    if (to.type.kind != Kind::String || to.type.binary) {
      erase(" CHARACTER SET ", true);
      erase(" COLLATE ", true);
    }
    return attributes;
  }

  std::string sum_of_rows(const Schema& columns) override {
    return fmt::format("SUM({})", database_.row_hash(columns));
  }

  std::string update_from(const std::string& table, const std::string& values,
                          const std::string& condition, const Strings& columns) override {
    const Strings settings =
        spell_each(columns, [](const auto& each) { return fmt::format("t.{0} = v.{0}", each); });
    return fmt::format("UPDATE {1} AS v JOIN {0} AS t ON {2} SET {3}", table, values, condition,
                       join(settings));
  }

  /// Most collations overlook spaces at the end.
  std::string same_key(const Schema& key) override {
    std::string condition = SqlTarget::same_key(key);
    for (const auto& [name, type] : key) {
      if (type.kind != Kind::String) continue;
      condition +=
          fmt::format(" AND CHAR_LENGTH(t.{0}) = CHAR_LENGTH(v.{0})", database_.name(name));
    }
    return condition;
  }

  std::string drop_temporary(const std::string& table) override {
    return "DROP TEMPORARY TABLE " + table;
  }

  /// Loads that begin together take turns. A second CREATE would wait for the first one's whole
  /// transaction, and hold up all others meanwhile.
  void evolve_alone(const TableChange& change) {
    if (change.evolution.creation != Evolution::Creation::IfMissing) return evolve(change);
    const std::string& table = change.table.name;
    constexpr int kPatienceSeconds = 60;
    if (!lock(table, kPatienceSeconds))
      fail("another run has been making table '{}' for {} s", table, kPatienceSeconds);
    if (!exists(table)) evolve(change);
    database_.query(fmt::format("SELECT RELEASE_LOCK('{}')", lock_name(table)));
  }

  bool exists(const std::string& table) {
    return database_.query_if_exists(fmt::format("SELECT 1 FROM {} LIMIT 0", database_.name(table)))
        .has_value();
  }

  std::string lock_name(const std::string& table) const {
    return "dimsmith " +
           sha256_hex(to_lower(database_.settings().database) + '/' + table).substr(0, 40);
  }

  void fill_aside(const TableChange& change) {
    new_table_ = change.table.name;
    database_.execute("DROP TABLE IF EXISTS " + locate(new_table_));
    Evolution unindexed = change.evolution;
    unindexed.index.clear();
    database_.execute(create_table(aside_name(new_table_), unindexed).front());
    const unsigned writers = std::clamp(std::thread::hardware_concurrency(), 2U, 4U);
    for (const Rows& rows : change.inserts) {
      share_among_threads(*rows(), writers, [&](RowStream& share, unsigned writer) {
        if (mysql_load_data(database_.settings(), locate(new_table_),
                            database_.names(names_of(share.schema())), share, change.table.zone))
          return;
        std::optional<StrictDatabase> helper;
        MysqlDatabase& connection = writer == 0 ? database_ : helper.emplace(database_.settings());
        connection.execute("BEGIN");
        connection.insert(locate(new_table_), share, change.table.zone);
        connection.execute("COMMIT");
      });
    }
    if (!change.evolution.index.empty()) start_indexing(change.evolution);
  }

  /// Building the index and sealing the load each scan the table on one core, so they overlap. The
  /// build ends only once the transaction that seals has.
  void start_indexing(const Evolution& evolution) {
    indexing_ = std::async(
        std::launch::async,
        [helper = std::make_unique<StrictDatabase>(database_.settings()),
         sql = fmt::format("ALTER TABLE {} ADD KEY ({})", locate(new_table_),
                           index_parts(evolution, evolution.index))] { helper->execute(sql); });
    // It needs the table to itself for a moment; if the seal came first, they would take turns.
    indexing_.wait_for(std::chrono::milliseconds(15));
  }

  /// A failure only costs later loads time.
  void index_by(const std::string& table, const std::string& column) {
    try {
      const std::string indexes =
          fmt::format("SHOW INDEX FROM {} WHERE Seq_in_index = 1 AND Column_name = {}",
                      database_.name(table), database_.text(column));
      if (!database_.query(indexes).empty()) return;
      log::info("adding an index on '{}' to table '{}', which is now mostly history", column,
                table);
      database_.execute(fmt::format("ALTER TABLE {} ADD KEY ({}), LOCK = NONE",
                                    database_.name(table), database_.name(column)));
    } catch (const Error& error) {
      log::warn("table '{}' gets no index on '{}': {}", table, column, error.what());
    }
  }

  void abandon() {
    try {
      database_.execute("ROLLBACK");
      if (indexing_.valid()) indexing_.wait();
      if (!made_in_place_.empty()) database_.execute("DROP TABLE " + locate(made_in_place_));
      if (!new_table_.empty()) database_.execute("DROP TABLE IF EXISTS " + locate(new_table_));
    } catch (const Error& error) {
      log::debug("the next load will clean up: {}", error.what());
    }
  }

  StrictDatabase database_;
  std::string new_table_;  ///< The one that is being filled aside.
  std::string made_in_place_;
  std::string to_be_changed_;
  std::future<void> indexing_;
};

}  // namespace

std::unique_ptr<Target> open_mysql_target(const Connection& connection, Access /*access*/) {
  return std::make_unique<MysqlTarget>(connection);
}

}  // namespace dimsmith
