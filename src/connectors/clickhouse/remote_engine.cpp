#include "connectors/clickhouse/remote_engine.h"

#include <algorithm>

#include <fcntl.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "connectors/clickhouse/engine_nodes.h"
#include "connectors/clickhouse/native_rows.h"
#include "connectors/clickhouse/staged_columns.h"
#include "data/server_query.h"
#include "engine/script.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

using Node = EngineNodes::Node;

/// Ctrl-C ends our statements, and says so itself: their failures are not to be reported.
template <typename Work>
auto unless_interrupted(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    const Uninterrupted stops_here;
    throw;
  }
}

void log_statement(std::string_view sql) {
  constexpr size_t kShown = 160;
  log::debug("engine: {}",
             replace_all(sql.substr(0, std::min(kShown, sql.find(" FORMAT Native"))), "\n", " "));
}

/// Gives the number of rows written.
uint64_t insert(const Node& node, const std::string& statement, Settings settings) {
  log_statement(statement);
  // Blocks that stay in the processor's cache, and that several threads can read.
  settings["min_insert_block_size_rows"] = "16384";
  settings["min_insert_block_size_bytes"] = "4194304";
  return unless_interrupted(
      [&] { return run_insert(node.staging->client(), statement, settings); });
}

/// A staging table, and what it is to the engine's callers.
struct Staged {
  Staged(const Node& node, uint64_t number, const Schema& schema)
      : columns(schema), name(node.staging->name(number)) {
    table = {schema, 0, columns.read_from(name), unless_interrupted([&] {
               return node.staging->create(number, columns.definitions(), node.server.settings);
             })};
  }

  void fill(const Node& node, const std::string& select, const Settings& settings) {
    table.rows +=
        insert(node, fmt::format("INSERT INTO {} {}", name, columns.stored(select)), settings);
  }

  StagedColumns columns;
  std::string name;
  Table table;
};

class RemoteEngine : public Engine {
 public:
  RemoteEngine(std::shared_ptr<EngineNodes> nodes, std::unique_ptr<Engine> local)
      : nodes_(std::move(nodes)), local_(std::move(local)) {}

  std::unique_ptr<Engine> new_session() const override {
    return std::make_unique<RemoteEngine>(nodes_, local_->new_session());
  }

  std::string server() const override { return nodes_->account(); }
  Engine& local() override { return *local_; }
  std::string hash_function() const override { return first().server.hash_function; }
  fs::path scratch_parent() const override { return local_->scratch_parent(); }

  Table stage(RowStream& rows) const override {
    const ServerQuery* query = query_here(rows);
    if (query == nullptr) return upload(rows);
    Staged staged(first(), nodes_->next_number(), rows.schema());
    Settings settings = query->settings;
    settings.emplace("max_query_size", first().server.settings.at("max_query_size"));
    staged.fill(first(), query->select, settings);
    return staged.table;
  }

  Table stage_for_one_read(RowStream& rows) const override {
    const ServerQuery* query = query_here(rows);
    const std::optional<std::string> select = query != nullptr && query->settings.empty()
                                                  ? in_sessions_zone(query->select, rows.schema())
                                                  : std::nullopt;
    if (!select) return stage(rows);
    return {rows.schema(), new_session()->count(*select), sql::subquery(*select)};
  }

  std::string run(const std::string& sql, const std::string& format) override {
    log_statement(sql);
    Settings settings = session_settings();
    settings["default_format"] = format;
    return unless_interrupted([&] {
      return first().staging->client().run(is_query(sql) ? with_definitions(sql) : sql, settings);
    });
  }

  RowStreamPtr stream(const std::string& select, Schema schema) override {
    const ServerQuery query{server(), with_definitions(select), session_settings()};
    return std::make_unique<ServerRows>(query, schema, [query, schema, area = first().staging] {
      log_statement(query.select);
      Settings settings = query.settings;
      settings["default_format"] = "Native";
      return unless_interrupted([&] {
        return native_rows({area->client(), as_sent(query.select, schema), settings}, schema);
      });
    });
  }

  Table store(const std::string& select, Schema schema) override {
    Staged staged(first(), nodes_->next_number(), schema);
    staged.fill(first(), with_definitions(select), session_settings());
    return staged.table;
  }

  Table materialize_by_key(const std::string& select, const std::string& key,
                           const std::function<std::string(const std::string&)>& work) override {
    const std::vector<Node> nodes = nodes_->of_cluster();
    if (nodes.empty()) return Engine::materialize_by_key(select, key, work);

    const Schema given = describe(select);
    const uint64_t shared = nodes_->next_number();
    std::vector<Staged> shares;
    for (const Node& node : nodes) shares.emplace_back(node, shared, given);
    const StagedColumns& columns = shares.front().columns;
    const Strings names = names_of(given);
    const Strings hashed = spell_each(split(key, ','), [&](const std::string& name) {
      return StagedColumns::name_at(std::ranges::find(names, trim(name)) - names.begin());
    });
    insert(first(),
           fmt::format("INSERT INTO FUNCTION {} {}",
                       on_all_nodes(shared, fmt::format(", cityHash64({})", join(hashed))),
                       columns.stored(with_definitions(select))),
           session_settings());

    const Schema found = describe(work(sql::subquery(select)));
    const uint64_t worked = nodes_->next_number();
    std::vector<std::future<Staged>> running;
    for (size_t i = 0; i < nodes.size(); ++i) {
      running.push_back(std::async(std::launch::async, [&, i] {
        const Client& client = nodes[i].staging->client();
        log::debug("{} has a share of {} rows", client.label(),
                   trim(client.run("SELECT count() FROM " + shares[i].name)));
        Staged part(nodes[i], worked, found);
        part.fill(nodes[i], work(shares[i].table.from), nodes[i].server.settings);
        return part;
      }));
    }
    std::vector<Staged> parts;
    for (std::future<Staged>& part : running) parts.push_back(part.get());
    return gather(parts, worked);
  }

  uint64_t write_file(const std::string& select, const std::string& format,
                      const fs::path& file) override {
    const RowStreamPtr rows = query(select);
    if (format != "Native") {
      const Table copy = local_->stage(*rows);
      return local_->write_file("SELECT * FROM " + copy.from, format, file);
    }
    File out(file, O_WRONLY | O_CREAT | O_TRUNC);
    uint64_t count = 0;
    while (const std::optional<Batch> batch = rows->next()) {
      out.write(batch->native);
      count += batch->rows;
    }
    return count;
  }

  std::string read_file(const fs::path& file, const std::string& format,
                        const std::string& structure) override {
    const RowStreamPtr rows =
        format == "Native" && !structure.empty()
            ? native_rows(File(file, O_RDONLY),
                          describe(fmt::format("SELECT * FROM null({})", sql::text(structure))))
            : local_->query("SELECT * FROM " + local_->read_file(file, format, structure));
    return files_.emplace_back(stage(*rows)).from;
  }

  void define(const std::string& name, const std::string& select) override {
    definitions_[name] = select;
  }

  void set(const Settings& settings) override {
    for (const auto& [name, value] : settings) settings_[name] = value;
  }

 private:
  const Node& first() const { return nodes_->first(); }

  std::string with_definitions(const std::string& select) const override {
    if (definitions_.empty()) return select;
    const Strings names = spell_each(definitions_, [](const auto& definition) {
      return sql::name(definition.first) + " AS " + sql::subquery(definition.second);
    });
    // Without a further level the query tree is that of the SELECT itself.
    const std::vector<Statement> script = split_script(select);
    const bool is_bare =
        script.size() == 1 && find_word(script[0].text.substr(0, 7), "select") == 0;
    return fmt::format("WITH {}\n{}", join(names),
                       is_bare ? select : "SELECT * FROM " + sql::subquery(select));
  }

  Settings session_settings() const {
    Settings settings = settings_;
    settings.insert(first().server.settings.begin(), first().server.settings.end());
    return settings;
  }

  const ServerQuery* query_here(const RowStream& rows) const {
    const ServerQuery* query = rows.server_query();
    return query != nullptr && query->server == server() ? query : nullptr;
  }

  /// In several statements, since a source may be silent for longer than the server would wait.
  Table upload(RowStream& rows) const {
    constexpr size_t kStatementBytes = size_t{16} << 20U;
    const std::string structure = sql::text(sql::structure(rows.schema()));
    std::optional<Batch> batch = rows.next();
    if (!batch) return {rows.schema(), 0, fmt::format("null({})", structure)};
    Staged staged(first(), nodes_->next_number(), rows.schema());
    const std::string head =
        fmt::format("INSERT INTO {} {} FORMAT Native\n", staged.name,
                    staged.columns.stored(fmt::format("SELECT * FROM input({})", structure)));
    while (batch) {
      std::string statement = head;
      for (; batch && statement.size() < head.size() + kStatementBytes; batch = rows.next())
        statement += batch->native;
      Settings settings = first().server.settings;
      // The server takes this much of the request for the statement, and holds it in memory.
      settings["max_query_size"] = std::to_string(head.size() + 4096);
      settings["input_format_skip_unknown_fields"] = "0";
      staged.table.rows += insert(first(), statement, settings);
    }
    return staged.table;
  }

  /// Every replica counts as a shard, so that nothing hangs on replication.
  std::string on_all_nodes(uint64_t number, const std::string& sharding_key = {}) const {
    return fmt::format("clusterAllReplicas({}, {}, {}{})", sql::text(nodes_->cluster()),
                       sql::text(first().server.connection.database),
                       sql::text(first().staging->bare_name(number)), sharding_key);
  }

  Table gather(const std::vector<Staged>& parts, uint64_t number) {
    Staged all(first(), nodes_->next_number(), parts.front().table.schema);
    all.fill(first(), "SELECT * FROM " + all.columns.read_from(on_all_nodes(number)),
             session_settings());
    uint64_t expected = 0;
    for (const Staged& part : parts) expected += part.table.rows;
    if (all.table.rows != expected) {
      fail("the nodes of cluster '{}' found {}, but sent {}", nodes_->cluster(),
           count_of(expected, "row"), all.table.rows);
    }
    return all.table;
  }

  std::shared_ptr<EngineNodes> nodes_;
  std::unique_ptr<Engine> local_;
  Settings settings_;
  std::map<std::string, std::string> definitions_;
  std::vector<Table> files_;  ///< Copies of those that read_file() was given.
};

}  // namespace

std::unique_ptr<Engine> open_remote_engine(const Connection& connection, const std::string& cluster,
                                           std::unique_ptr<Engine> local) {
  return std::make_unique<RemoteEngine>(EngineNodes::open(connection, cluster), std::move(local));
}

void close_remote_engines() noexcept { EngineNodes::close_all(); }

}  // namespace dimsmith::clickhouse
