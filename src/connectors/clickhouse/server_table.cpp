#include "connectors/clickhouse/server_table.h"

#include <algorithm>
#include <future>
#include <regex>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "connectors/clickhouse/answer.h"
#include "connectors/registry.h"
#include "data/server_query.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

constexpr std::string_view kAside = "new";
constexpr std::string_view kMadeByUs = " COMMENT 'Made by dimsmith'";

constexpr const char* kZone = "session_timezone";

const Settings kWriting = {
    {"async_insert", "0"},
    {"insert_deduplicate", "0"},
    {"insert_distributed_sync", "1"},
    {"mutations_sync", "2"},
    {"max_partitions_per_insert_block", "0"},
    {"input_format_null_as_default", "0"},
    {"input_format_skip_unknown_fields", "0"},
    {"flatten_nested", "0"},
    {"insert_allow_materialized_columns", "1"},
    {"allow_suspicious_low_cardinality_types", "1"},
};

Settings with_null_rule(Settings settings, const PlainTable& rules, bool is_modern) {
  if (!is_modern || !rules.storing.null_is_default) return settings;
  for (const char* name : {"input_format_null_as_default",
                           "input_format_defaults_for_omitted_fields", "insert_null_as_default"})
    settings[name] = "1";
  return settings;
}

bool is_local_merge_tree(const std::string& engine) {
  const std::string name = engine.substr(0, engine.find_first_of("( \n"));
  return name.ends_with("MergeTree") && !name.starts_with("Replicated") &&
         !name.starts_with("Shared");
}

std::string definition(const StoredColumn& column) {
  const std::string& value = column.default_value;
  return sql::name(column.name) + " " + column.declared +
         (value.empty() ? "" : " DEFAULT " + sql::text(value));
}

/// Whether an expression, as the server prints it, has the column outside of its texts and its
/// functions' names.
bool names_column(const std::string& expression, const std::string& column) {
  static const std::regex kToken(R"('(\\.|[^'\\])*'|`(\\.|[^`\\])*`|[\w.]+\(?)");
  return std::any_of(std::sregex_token_iterator(expression.begin(), expression.end(), kToken), {},
                     [&](const std::string& token) {
                       return token == column || token == sql::name(column) ||
                              token.starts_with(column + ".");
                     });
}

std::string engine_clauses(const PlainTable& rules, const StoredColumns& columns) {
  const bool is_upsert = rules.mode == PlainTable::Mode::Upsert;
  const bool by_key = is_upsert && rules.order_by.empty();
  std::string clauses = !rules.engine.empty() ? rules.engine
                        : by_key              ? "ReplacingMergeTree()"
                                              : "MergeTree()";
  if (!rules.partition_by.empty()) clauses += fmt::format(" PARTITION BY ({})", rules.partition_by);
  if (!contains(clauses, "MergeTree") || find_word(clauses, "order") < rules.engine.size())
    return clauses;
  const std::string order = by_key ? sql::names(rules.key) : rules.order_by;
  clauses += order.empty() ? " ORDER BY tuple()" : fmt::format(" ORDER BY ({})", order);
  const bool key_has_nulls = std::ranges::any_of(columns, [&](const StoredColumn& column) {
    return column.type.nullable &&
           find_word(order + " " + rules.partition_by, column.name) != std::string::npos;
  });
  return clauses + (key_has_nulls ? " SETTINGS allow_nullable_key = 1" : "");
}

}  // namespace

StoredColumn column_for(const Column& column) {
  Type type = column.type.with_nullable(column.type.nullable && column.type.kind != Kind::Nested);
  if (type.name == "Nothing") type = Type::text().with_nullable(true);
  const std::string declared =
      type.low_cardinality ? fmt::format("LowCardinality({})", type.sql()) : type.sql();
  type = Type::parse(declared);
  type.binary = type.kind == Kind::String;
  return {.name = column.name, .type = type, .declared = declared, .holds_whole_type = true};
}

std::string hash_of_row(const Schema& columns) {
  // Older servers hash no NULL, also inside an array.
  const Strings values = spell_each(columns, [](const Column& column) {
    std::string name = sql::name(column.name);
    if (column.type.kind == Kind::Nested || column.type.kind == Kind::Other)
      name = fmt::format("toString({})", name);
    return column.type.nullable ? fmt::format("ifNull(cityHash64({}), 1)", name) : name;
  });
  return fmt::format("cityHash64({})", join(values));
}

ServerTable::ServerTable(const Connection& connection, PlainTable rules, Settings settings)
    : client_(connection),
      rules_(std::move(rules)),
      settings_(std::move(settings)),
      name_(sql::name(rules_.name)),
      owner_hash_(sha256_hex(rules_.name).substr(0, 10)),
      session_(random_hex(4)),
      version_(std::stoi(client_.run("SELECT version()"))),
      is_modern_(version_ >= 22) {
  for (Record& database : client_.records(
           fmt::format("SELECT name, engine, (SELECT max(value) FROM system.settings WHERE name = "
                       "'{}') AS zone FROM system.databases WHERE name = currentDatabase()",
                       kZone))) {
    database_ = database["name"];
    database_engine_ = database["engine"];
    if (database["zone"].empty()) continue;
    profile_zone_[kZone] = database["zone"];
    settings_[kZone] = "";
  }
  if (is_modern_) settings_.insert(kWriting.begin(), kWriting.end());
  takes_parts_ = is_modern_ && (rules_.engine.empty() || is_local_merge_tree(rules_.engine));
  engine_ = rules_.engine.substr(0, rules_.engine.find_first_of("( \n"));
}

ServerTable ServerTable::beside(PlainTable rules) const {
  ServerTable other = as_twin(rules.name);
  other.rules_ = std::move(rules);
  other.exists_ = false;
  other.columns_.reset();
  other.expressions_.clear();
  other.created_as_.clear();
  return other;
}

ServerTable ServerTable::as_twin(const std::string& twin) const {
  ServerTable other = *this;
  other.rules_.name = twin;
  other.name_ = sql::name(twin);
  return other;
}

void ServerTable::look() {
  for (Record& table : client_.records(fmt::format(
           "SELECT engine, length(dependencies_table) AS views, create_table_query AS created "
           "FROM system.tables WHERE database = currentDatabase() AND name = {}",
           sql::text(rules_.name)))) {
    exists_ = true;
    engine_ = table["engine"];
    const std::string& created = table["created"];
    created_as_ = created.substr(std::min(created.find(" (`"), created.size()));
    takes_parts_ = is_modern_ && is_local_merge_tree(engine_) && table["views"] == "0";
    columns_.emplace();
    expressions_.clear();
    for (Record& column : client_.records("DESCRIBE TABLE " + name_)) {
      StoredColumn& stored =
          columns_->emplace_back(column_for({column["name"], Type::parse(column["type"])}));
      const std::string& kind = column["default_type"];
      stored.generated = !kind.empty() && kind != "DEFAULT";
      if (stored.generated) expressions_[stored.name] = column["default_expression"];
      // For a NULL, an old server knows only the default of the type.
      const bool knows_default = is_modern_ || !rules_.storing.null_is_default;
      stored.has_default = (kind == "DEFAULT" && knows_default) || kind == "MATERIALIZED";
      stored.may_become_nullable = contains(created, kMadeByUs);
    }
  }
}

Strings ServerTable::computed_from(const Strings& columns) const {
  Strings computed;
  for (Strings sources = columns; !sources.empty();) {
    const std::string source = sources.back();
    sources.pop_back();
    for (const auto& [name, expression] : expressions_) {
      if (has(computed, name) || !names_column(expression, source)) continue;
      computed.push_back(name);
      sources.push_back(name);
    }
  }
  return computed;
}

std::string ServerTable::is_named_by(std::string_view column) const {
  return fmt::format("database = currentDatabase() AND {} = {}", column, sql::text(rules_.name));
}

std::string ServerTable::final_rows(const std::string& table) const {
  return table + (engine_.ends_with("ingMergeTree") ? " FINAL" : "");
}

void ServerTable::require_replaceable() const {
  const bool is_shared = database_engine_ == "Replicated" || database_engine_ == "Shared";
  const bool holds_rows = is_local_merge_tree(engine_) ||
                          (is_shared && engine_.ends_with("MergeTree")) ||
                          engine_.ends_with("Log") || has({"Memory", "Join", "Set"}, engine_);
  if (!exists_ || holds_rows) return;
  fail(
      "{}: '{}' is a {} table, and swapping it on one server would not change the rows behind it; "
      "use mode=\"append\"",
      label_of(client_.connection()), rules_.name, engine_);
}

void ServerTable::require_whole_rows() const {
  const bool folds =
      engine_.ends_with("ingMergeTree") ? !keeps_one_per_key() : contains(engine_, "Graphite");
  const bool stores = engine_.ends_with("MergeTree") || engine_.ends_with("Log") ||
                      has({"", "Memory", "Distributed"}, engine_);
  if (stores && !folds) return;
  fail("{}: '{}' is a {} table, so an incremental append cannot see which rows it has",
       label_of(client_.connection()), rules_.name, engine_);
}

void ServerTable::require_lossless_swap(bool keeps_rows) const {
  if (!exists_ || !engine_.ends_with("MergeTree")) return;
  if (is_modern_ || trim(run("EXISTS TABLE system.detached_parts")) == "1")
    require_none_detached(count("system.detached_parts WHERE " + is_named_by("table")));
  // Older servers may lack the settings.
  if (!keeps_rows || version_ < 24) return;
  const uint64_t seen = std::stoull(
      run("SELECT count() FROM " + name_, {{"apply_deleted_mask", "0"}, {"final", "0"}}));
  require_all_seen(seen, std::stoull(run("SELECT sum(rows) FROM system.parts WHERE active AND NOT "
                                         "startsWith(partition_id, 'patch-') AND " +
                                         is_named_by("table"))));
}

void ServerTable::require_none_detached(uint64_t parts) const {
  if (parts == 0) return;
  fail(
      "table '{}' has {}, which swapping the table would destroy; attach or drop what "
      "system.detached_parts lists",
      rules_.name, count_of(parts, "detached part"));
}

void ServerTable::require_all_seen(uint64_t seen, uint64_t stored) const {
  // A merge between the two counts can only have dropped rows.
  if (stored <= seen) return;
  fail(
      "table '{}' has rows that this user does not see, which a load would lose or repeat; a row "
      "policy hides them, or someone is inserting",
      rules_.name);
}

std::string ServerTable::run(const std::string& sql, Settings settings) const {
  settings.insert(settings_.begin(), settings_.end());
  return patient_client().run(sql, with_null_rule(std::move(settings), rules_, is_modern_));
}

/// One statement may copy a whole table. A read-only user is refused this client's settings.
Client ServerTable::patient_client() const {
  return is_modern_ ? Client(client_.connection(), "dimsmith-table-") : client_;
}

std::vector<TextRow> ServerTable::rows(const std::string& select, Settings settings) const {
  return sql::parse_tab_separated(run(select + "\nFORMAT TabSeparated", std::move(settings)));
}

uint64_t ServerTable::count(const std::string& from) const {
  return std::stoull(run("SELECT count() FROM " + from));
}

uint64_t ServerTable::fill_in_server(const std::string& table, const RowStream& rows) const {
  const ServerQuery& query = *rows.server_query();
  Settings settings = kWriting;
  settings.insert(query.settings.begin(), query.settings.end());
  settings.insert(settings_.begin(), settings_.end());
  // The query keeps the time zone that it has on its own.
  if (!profile_zone_.empty())
    settings[kZone] = (query.settings.contains(kZone) ? query.settings : profile_zone_).at(kZone);
  // A default such as today() must not be worked out in the query's time zone.
  const bool has_defaults =
      columns_ && std::ranges::any_of(*columns_, [&](const StoredColumn& column) {
        return column.has_default && (rules_.storing.null_is_default ||
                                      find_named(rows.schema(), column.name) == nullptr);
      });
  const std::string first = has_defaults ? make_heap(rows.schema()) : table;
  const std::string names = sql::names(names_of(rows.schema()));
  const uint64_t count = run_insert(patient_client(),
                                    fmt::format("INSERT INTO {} ({}) SELECT * FROM {}", first,
                                                names, sql::subquery(query.select)),
                                    settings);
  if (has_defaults)
    run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", table, names, first));
  return count;
}

uint64_t ServerTable::fill(const std::string& table, RowStream& rows) const {
  const ServerQuery* query = rows.server_query();
  if (query != nullptr && query->server == client_.connection().account())
    return fill_in_server(table, rows);
  constexpr size_t kMostBytes = size_t{16} << 20U;
  const std::string head = fmt::format("INSERT INTO {} ({}) FORMAT Native\n", table,
                                       sql::names(names_of(rows.schema())));
  uint64_t total = 0;
  // The server sorts one body while it gets the next, unless the order of parts decides which
  // rows its engine keeps.
  const bool overlaps = engine_ == "MergeTree";
  std::future<void> earlier;
  for (std::optional<Batch> batch = rows.next(); batch; batch = rows.next()) {
    std::string body;
    body.reserve(kMostBytes + 2 * batch->native.size());
    body = head;
    for (const uint64_t before = total; batch; batch = rows.next()) {
      body += batch->native;
      total += batch->rows;
      if (body.size() >= kMostBytes ||
          (rules_.batch_rows > 0 && total - before >= rules_.batch_rows))
        break;
    }
    std::future<void> sending =
        std::async(std::launch::async, [this, sent = std::move(body)]() mutable {
          client_.finish(
              *client_.start(std::move(sent), with_null_rule(settings_, rules_, is_modern_)));
        });
    if (overlaps) std::swap(sending, earlier);
    if (sending.valid()) sending.get();
  }
  if (earlier.valid()) earlier.get();
  return total;
}

std::string ServerTable::ddl(const std::string& table, const Evolution& evolution) const {
  if (!exists_) {
    return fmt::format("CREATE TABLE {} (\n  {}) ENGINE = {}{}", table,
                       join(spell_each(evolution.added, definition), ",\n  "),
                       engine_clauses(rules_, evolution.added), is_modern_ ? kMadeByUs : "");
  }
  Strings clauses = spell_each(evolution.changed, [](const auto& change) {
    return "MODIFY COLUMN " + definition(change.to);
  });
  for (const StoredColumn& column : evolution.added)
    clauses.push_back("ADD COLUMN " + definition(column));
  return fmt::format("ALTER TABLE {} {}", table, join(clauses));
}

void ServerTable::evolve(const Evolution& evolution) {
  const Strings grown =
      spell_each(evolution.changed, [](const auto& change) { return definition(change.to); });
  if (!evolution.empty()) {
    with_context(grown.empty() ? "table " + name_ : "the rows need " + join(grown),
                 [&] { run(ddl(name_, evolution)); });
  }
  exists_ = true;
}

std::string ServerTable::helper_name(std::string_view kind, std::string_view rest) const {
  return fmt::format("dimsmith_{}_{}_{}", kind, owner_hash_, rest);
}

Strings ServerTable::helpers(std::string_view kind, std::string_view rest) const {
  return spell_each(client_.records(fmt::format("SELECT name FROM system.tables WHERE database = "
                                                "currentDatabase() AND position(name, '{}') = 1",
                                                helper_name(kind, rest))),
                    [](const Record& table) { return table.at("name"); });
}

std::string ServerTable::aside_prefix() { return fmt::format("dimsmith_{}_", kAside); }

std::string ServerTable::aside_prefix(bool own) const {
  return helper_name(kAside, own ? session_ : "");
}

/// A random name is safe from the last statement of a killed run.
std::string ServerTable::new_aside_name() const { return aside_prefix(true) + random_hex(4); }

std::string ServerTable::make_twin(const Evolution& evolution) const {
  std::string twin = new_aside_name();
  Evolution rest = evolution;
  // No ALTER changes the type of a key's column, even in an empty table.
  std::string created = created_as_;
  std::erase_if(rest.changed, [&](const Evolution::Change& change) {
    const std::string before = definition(change.from);
    const size_t at = created.find(before);
    if (at != std::string::npos) created.replace(at, before.size(), definition(change.to));
    return at != std::string::npos;
  });
  if (exists_) run(fmt::format("CREATE TABLE {}{}", twin, is_modern_ ? created : " AS " + name_));
  if (!rest.empty()) run(ddl(twin, rest));
  return twin;
}

std::string ServerTable::make_heap(const Schema& columns) const {
  std::string heap = new_aside_name();
  run(fmt::format("CREATE TABLE {} ({}) ENGINE = MergeTree() ORDER BY tuple()", heap,
                  sql::structure(columns)));
  return heap;
}

void ServerTable::drop_helpers() const noexcept {
  try {
    for (const std::string& helper : helpers(kAside)) run("DROP TABLE IF EXISTS " + helper);
  } catch (const std::exception& error) {
    log::info("the next run will drop the tables {}*: {}", helper_name(kAside, ""), error.what());
  }
}

void ServerTable::swap_with(const std::string& twin) {
  run(swap_sql(twin, name_, std::exchange(exists_, true)));
}

std::string ServerTable::swap_sql(const std::string& twin, const std::string& table,
                                  bool exists) const {
  if (!exists) return fmt::format("RENAME TABLE {} TO {}", twin, table);
  if (database_engine_ == "Ordinary")
    return fmt::format("RENAME TABLE {0} TO {1}_old, {1} TO {0}, {1}_old TO {1}", table, twin);
  return fmt::format("EXCHANGE TABLES {} AND {}", twin, table);
}

}  // namespace dimsmith::clickhouse
