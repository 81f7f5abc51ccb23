#include "connectors/sqlite/sqlite_target.h"

#include <algorithm>

#include <fcntl.h>
#include <sqlite3.h>

#include "base/error.h"
#include "connectors/sql_target.h"
#include "connectors/sqlite/sqlite_database.h"
#include "connectors/sqlite/sqlite_types.h"

namespace dimsmith {
namespace {

int open_flags(const Connection& connection, Access access) {
  if (access == Access::Write) return SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  return SQLITE_OPEN_READWRITE | (fs::exists(connection.database) ? 0 : SQLITE_OPEN_MEMORY);
}

/// An old value in a column's new type: a decimal gets all of its scale's digits.
std::string widened(const std::string& value, const Type& from, const Type& to) {
  if (to.kind != Kind::Decimal || !from.is_exact_number() || to.scale <= from.scale) return value;
  return fmt::format("{0} || iif(instr({0}, '.'), '', '.') || '{1}'", value,
                     std::string(to.scale - from.scale, '0'));
}

class SqliteTarget : public SqlTarget {
 public:
  SqliteTarget(const Connection& connection, Access access)
      : file_(connection.database), database_(connection, open_flags(connection, access)) {
    database_.execute("PRAGMA cache_size = -65536");
    // Erased values must not stay in the file's free pages.
    database_.execute("PRAGMA secure_delete = 1");
  }

  std::string canonical_name(const std::string& table) override {
    const auto found = database_.query(fmt::format(
        "SELECT name FROM sqlite_master WHERE name = {} COLLATE NOCASE", database_.text(table)));
    return found.empty() ? table : found[0][0].value();
  }

  bool lock(const std::string& /*table*/, int seconds) override {
    if (!lock_) lock_.emplace(fs::canonical(file_).string() + "-lock", O_RDONLY | O_CREAT, 0666);
    return lock_->lock(seconds);
  }

  std::optional<StoredColumns> describe(const std::string& table) override {
    StoredColumns columns;
    for (const Details& details : details_of(table)) {
      const std::optional<Type> type = sqlite_declared_type(details.declared);
      const bool numeric = !type && !details.declared.empty();
      StoredColumn column{
          .name = details.name,
          .type = type.value_or(Type::text()).with_nullable(!details.not_null),
          .declared = details.declared,
          .has_default = details.default_value.has_value(),
          .generated = details.generated,
      };
      column.takes_any_type = column.type.kind == Kind::String && !column.type.binary;
      column.may_alter = numeric || (column.type.kind == Kind::Decimal &&
                                     !contains(to_lower(details.declared), "text"));
      columns.push_back(std::move(column));
    }
    if (columns.empty()) return std::nullopt;
    return columns;
  }

  StoredColumns columns_for(const Schema& columns) const override {
    StoredColumns stored;
    for (const Column& column : columns) stored.push_back(sqlite_column_for(column));
    return stored;
  }

 private:
  struct Details {
    std::string name;
    std::string declared;
    bool not_null = false;
    std::optional<std::string> default_value;
    int key_position = 0;
    bool generated = false;
  };

  Database& database() override { return database_; }

  /// IMMEDIATE waits for other writers; a plain BEGIN would fail on meeting one.
  std::string begin() const override { return "BEGIN IMMEDIATE"; }

  std::vector<Details> details_of(const std::string& table) {
    std::vector<Details> columns;
    for (const TextRow& row : database_.query(
             "SELECT name, type, `notnull`, dflt_value, pk, hidden FROM pragma_table_xinfo(" +
             database_.text(table) + ")")) {
      columns.push_back(
          {*row[0], *row[1], row[2] == "1", row[3], std::stoi(*row[4]), row[5] != "0"});
    }
    return columns;
  }

  Strings alter_table(const std::string& table, const Evolution& evolution) override {
    const bool retyped =
        std::any_of(evolution.changed.begin(), evolution.changed.end(), [](const auto& change) {
          return change.from.declared != change.to.declared ||
                 change.from.type.nullable != change.to.type.nullable;
        });
    Strings statements = retyped ? rebuild(table, evolution) : Strings();
    const std::string alter = "ALTER TABLE " + database_.name(table);
    for (const auto& [from, to] : evolution.changed) {
      if (from.name == to.name) continue;
      statements.push_back(fmt::format("{} RENAME COLUMN {} TO {}", alter,
                                       database_.name(from.name), database_.name(to.name)));
    }
    for (const StoredColumn& column : evolution.added) {
      statements.push_back(fmt::format("{} ADD COLUMN {}", alter, definition(column)));
    }
    return statements;
  }

  /// SQLite changes a column's type only by copying the table.
  Strings rebuild(const std::string& table, const Evolution& evolution) {
    const std::string name = database_.name(table);
    const std::string copy = database_.name(companion_name("dimsmith_new_", table));
    std::vector<Details> columns = details_of(table);
    Strings definitions;
    Strings values;
    Strings key(columns.size());
    for (Details& column : columns) {
      values.push_back(database_.name(column.name));
      if (column.key_position > 0) key[column.key_position - 1] = column.name;
      for (const auto& [from, to] : evolution.changed) {
        if (from.name != column.name) continue;
        column.declared = to.declared;
        column.not_null = !to.type.nullable;
        values.back() = widened(values.back(), from.type, to.type);
      }
      definitions.push_back(fmt::format(
          "{} {}{}{}", database_.name(column.name), column.declared,
          column.not_null ? " NOT NULL" : "",
          column.default_value ? fmt::format(" DEFAULT ({})", *column.default_value) : ""));
    }
    std::erase(key, "");
    if (!key.empty()) definitions.push_back(fmt::format("PRIMARY KEY ({})", database_.names(key)));

    Strings statements = {
        fmt::format("CREATE TABLE {} ({})", copy, join(definitions)),
        fmt::format("INSERT INTO {} SELECT {} FROM {}", copy, join(values), name),
        "DROP TABLE " + name,
        // Without this, a view on the table stops the renaming.
        "PRAGMA legacy_alter_table = 1",
        fmt::format("ALTER TABLE {} RENAME TO {}", copy, name),
        "PRAGMA legacy_alter_table = 0",
    };
    for (const TextRow& row : database_.query(
             fmt::format("SELECT type, sql FROM sqlite_master WHERE tbl_name = {} COLLATE NOCASE "
                         "AND sql IS NOT NULL",
                         database_.text(table)))) {
      row[0] == "table" ? require_copyable(table, *row[1], columns) : statements.push_back(*row[1]);
    }
    return statements;
  }

  void require_copyable(const std::string& table, std::string created,
                        const std::vector<Details>& columns) const {
    Strings names = names_of(columns);
    names.push_back(table);
    for (const std::string& name : names) {
      // SQLite puts what it has renamed in double quotes.
      for (const char mark : {'`', '"'}) created = replace_all(created, enclose(name, mark), "");
    }
    for (const char* word : {"check", "unique", "references", "collate", "generated", "as",
                             "autoincrement", "without", "strict", "conflict"}) {
      if (find_word(created, word) == std::string::npos) continue;
      fail(
          "{}: a column of '{}' must change its type or allow NULL. SQLite does that by copying "
          "the table, and the copy would lose its {} clause; rebuild the table by hand",
          file_.string(), table, word);
    }
  }

  std::string sum_of_rows(const Schema& columns) override {
    return fmt::format("sum({})", database_.row_hash(columns));
  }

  std::string literal(const Type& type, std::string_view value) override {
    const bool is_number = type.kind != Kind::String && parse_number<int64_t>(value).has_value();
    if (type.binary) return SqlTarget::literal(type, value);
    return is_number ? std::string(value) : database_.text(value);
  }

  std::string is_among(const std::string& /*table*/, const Schema& columns,
                       const Strings& tuples) override {
    // One decimal, float or time can be stored in several spellings, so those match every row.
    for (const Column& column : columns) {
      if (column.type.kind != Kind::Integer && column.type.kind != Kind::String) return {};
    }
    return fmt::format("({}) IN (SELECT * FROM (VALUES ({})))", database_.names(names_of(columns)),
                       join(tuples, "),("));
  }

  fs::path file_;
  std::optional<File> lock_;
  SqliteDatabase database_;
};

}  // namespace

std::unique_ptr<Target> open_sqlite_target(const Connection& connection, Access access) {
  return std::make_unique<SqliteTarget>(connection, access);
}

}  // namespace dimsmith
