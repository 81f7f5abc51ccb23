#include "transform/upsert_rows.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/registry.h"
#include "engine/conform.h"
#include "engine/conversion.h"
#include "engine/hash.h"
#include "engine/sql.h"
#include "transform/load_log.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

bool is_among(const Strings& names, const std::string& name) {
  return std::ranges::any_of(names,
                             [&](const auto& each) { return equals_ignoring_case(each, name); });
}

/// Builds two SELECTs that meet on a hash of the key: of the incoming rows, and of the stored ones.
class Upsert {
 public:
  Upsert(Engine& engine, const PlainTable& table, const Destination& destination, Table rows)
      : engine_(engine), table_(table), destination_(destination), rows_(std::move(rows)) {
    require_columns();
    conform_insert_only();
    for (size_t i = 0; i < rows_.schema.size(); ++i) add_column(i);
  }

  Table rows(uint64_t& unchanged) {
    const std::string incoming = fmt::format(
        "SELECT *, {} AS key, {} AS hash, {} AS suspect FROM {}", hash_of(engine_, given_key_),
        hash_of(engine_, given_values_), sql::any_of(suspicions_), by_position(rows_));
    require_unique(incoming);
    const std::string stored = stored_rows();
    const std::string from =
        fmt::format("FROM ({}) AS i LEFT JOIN ({}) AS s ON key = its_key", incoming, stored);
    const std::string differs = "(isNull(found) OR suspect OR hash != its_hash)";
    unchanged +=
        engine_.count(fmt::format("SELECT key {} GROUP BY key HAVING NOT max({})", from, differs));
    Schema schema = rows_.schema;
    if (!table_.technical_key.empty()) {
      const Type type = Type::integer(64);
      schema.insert(schema.begin(), {table_.technical_key, type});
      written_.insert(written_.begin(),
                      sql::cast(fmt::format("if(isNull(found), {} + toInt64(row_number() OVER "
                                            "(ORDER BY isNotNull(found), {})), its_tk)",
                                            highest_tk(stored), join(given_key_)),
                                type));
    }
    const std::string select = fmt::format("SELECT {} {} WHERE {} ORDER BY {}", join(written_),
                                           from, differs, join(given_key_));
    return engine_.store(sql::renamed(select, names_of(schema)), schema);
  }

 private:
  const StoredColumn* stored(const std::string& name) const {
    return find_named(destination_.columns, name);
  }

  void require_columns() const {
    for (const Strings& names : {table_.key, table_.insert_only}) {
      for (const std::string& name : names) {
        if (find_named(rows_.schema, name) != nullptr) continue;
        fail_usage("{}: the column '{}' is not in the SELECT{}", table_.origin, name,
                   did_you_mean(name, names_of(rows_.schema)));
      }
    }
    Strings needed = table_.key;
    if (!table_.technical_key.empty()) {
      if (find_named(rows_.schema, table_.technical_key) != nullptr)
        fail_usage("{}: the SELECT cannot give the technical key '{}'", table_.origin,
                   table_.technical_key);
      needed.push_back(table_.technical_key);
    }
    for (const std::string& name : needed) {
      if (!destination_.columns.empty() && stored(name) == nullptr)
        fail("table '{}' has no column '{}' for the key", table_.name, name);
    }
  }

  /// Stored values will stand in for some of theirs, so both need one type.
  void conform_insert_only() {
    Schema wanted = rows_.schema;
    for (Column& column : wanted) {
      if (!is_among(table_.insert_only, column.name) || destination_.columns.empty()) continue;
      if (stored(column.name) != nullptr) column.type = stored(column.name)->type;
      column.type.nullable = column.type.kind != Kind::Nested;
    }
    if (wanted == rows_.schema) return;
    rows_ = engine_.store(conformed(engine_, "SELECT * FROM " + rows_.from, rows_.schema, wanted),
                          wanted);
  }

  void add_column(size_t position) {
    const auto& [name, type] = rows_.schema[position];
    const std::string given = raw_column(position);
    const StoredColumn* column = stored(name);
    const bool is_key = is_among(table_.key, name);
    const Slot slot{.after = column != nullptr ? *column : StoredColumn{name, type.plain()}};
    const std::string kept = column != nullptr ? read(*column) : null_of(slot.after.type);
    written_.push_back(given);
    if (is_among(table_.insert_only, name)) {
      carried_.push_back(fmt::format("{} AS its_{}", kept, given));
      written_.back() = sql::cast(fmt::format("if(isNull(found), {0}, its_{0})", given), type);
      return;
    }
    const bool blanks =
        !is_key && table_.storing.empty_is_null && slot.after.type.kind == Kind::String;
    (is_key ? given_key_ : given_values_).push_back(stored_form(given, type, slot));
    (is_key ? stored_key_ : stored_values_)
        .push_back(blanks ? fmt::format("nullIf({}, '')", kept) : kept);
    suspicions_.push_back(convert(given, type, slot.after.type).lossy);
  }

  /// Has the column read, and gives its value.
  std::string read(const StoredColumn& column) {
    read_.push_back(column.column());
    return stored_form(raw_column(read_.size() - 1), column.type, {.after = column});
  }

  /// With a technical key, each row of a key is updated by itself. Without, one stands for all.
  std::string stored_rows() {
    const StoredColumn* tk = stored(table_.technical_key);
    carried_.push_back(
        sql::cast(tk != nullptr ? read(*tk) : "NULL", Type::integer(64).with_nullable(true)) +
        " AS its_tk");
    const std::string select = fmt::format(
        "SELECT {} AS its_key, {} AS its_hash, toUInt8(1) AS found, {}",
        hash_of(engine_, stored_key_), hash_of(engine_, stored_values_), join(carried_));
    if (read_.empty()) return select + " LIMIT 0";
    stored_ = read_destination(engine_, destination_, read_);
    if (tk != nullptr) return fmt::format("{} FROM {}", select, by_position(stored_));
    // Rows of one key that differ among themselves cannot all be up to date.
    return fmt::format(
        "SELECT * REPLACE (if(varies, toUInt128(0), its_hash) AS its_hash) FROM (SELECT *, "
        "uniqExact(its_hash) OVER (PARTITION BY its_key) > 1 "
        "AS varies FROM ({} FROM {})) LIMIT 1 BY its_key",
        select, by_position(stored_));
  }

  std::string highest_tk(const std::string& stored) const {
    // The table may be a dimension's too, whose record knows the tks that are no longer in it.
    const std::unique_ptr<Target> target = open_target(destination_.connection, Access::Read);
    const LoadRecord record =
        LoadLog(*target, target->canonical_name(table_.name)).newest().value_or(LoadRecord());
    return engine_
        .texts(fmt::format("SELECT greatest(ifNull(max(its_tk), 0), {}) FROM ({})",
                           record.state.last_tk, stored))
        .at(0)
        .at(0)
        .value();
  }

  void require_unique(const std::string& incoming) const {
    for (const TextRow& row :
         engine_.texts(fmt::format("SELECT any(toString(tuple({}))) FROM ({}) WHERE NOT suspect "
                                   "GROUP BY key HAVING count() > 1 LIMIT 1",
                                   join(given_key_), incoming))) {
      fail("duplicate key: more than one row has ({}) = {}", join(table_.key), row.at(0).value());
    }
  }

  Engine& engine_;
  const PlainTable& table_;
  const Destination& destination_;
  Table rows_;
  Table stored_;
  Schema read_;
  Strings given_key_, stored_key_;
  Strings given_values_ = {"0"}, stored_values_ = {"0"};
  Strings suspicions_ = {"0"};  ///< That a value cannot be stored, which the write will name.
  Strings carried_;
  Strings written_;
};

}  // namespace

bool compares_first(const PlainTable& table) {
  return table.mode == PlainTable::Mode::Upsert &&
         (table.storing.empty_is_null || !table.insert_only.empty() ||
          !table.technical_key.empty());
}

Table rows_to_upsert(Engine& engine, const PlainTable& table, const Destination& destination,
                     const Table& rows, uint64_t& unchanged) {
  return Upsert(engine, table, destination, rows).rows(unchanged);
}

}  // namespace dimsmith
