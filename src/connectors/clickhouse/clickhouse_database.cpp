#include "connectors/clickhouse/clickhouse_database.h"

#include <fmt/core.h>

#include "connectors/clickhouse/client.h"
#include "engine/embedded_engine.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

class ClickHouseDatabase : public Database {
 public:
  explicit ClickHouseDatabase(const Connection& connection) : client_(connection) {}

  std::string name(std::string_view identifier) const override { return sql::name(identifier); }
  std::string text(std::string_view value) const override { return sql::text(value); }

  uint64_t execute(const std::string& sql) override {
    client_.run(sql);
    return 0;
  }

  void begin_snapshot() override {}

  std::vector<ListedTable> tables() override {
    return listed(
        sql::parse_tab_separated(client_.run("SELECT name, engine LIKE '%View' FROM system.tables "
                                             "WHERE database = currentDatabase() ORDER BY name")));
  }

  /// ClickHouse's are not unique.
  Strings primary_key(const std::string& /*table*/) override { return {}; }

  Schema describe(const std::string& from) override {
    Schema schema;
    for (clickhouse::Record& row : client_.records("DESCRIBE TABLE (SELECT * FROM " + from + ")")) {
      schema.push_back({row["name"], Type::parse(row["type"])});
    }
    return schema;
  }

  /// Only the engine can tell where a Native block ends, so the rows pass through a file.
  RowStreamPtr read(const Schema& columns, const std::string& from, const Zone& /*zone*/) override {
    File& file = downloaded_.emplace(File::temporary());
    file.write(client_.run(
        fmt::format("SELECT {} FROM {} FORMAT Native", names(names_of(columns)), from)));
    return engine_->stream(
        "SELECT * FROM " + engine_->read_file(file.plain_path(), "Native", sql::structure(columns)),
        columns);
  }

  void insert(const std::string& table, RowStream& rows, const Zone& /*zone*/) override {
    while (const std::optional<Batch> batch = rows.next()) {
      client_.run(fmt::format("INSERT INTO {} ({}) FORMAT Native\n{}", table,
                              names(names_of(rows.schema())), batch->native));
    }
  }

 private:
  clickhouse::Client client_;
  std::optional<File> downloaded_;
  std::unique_ptr<Engine> engine_ = open_embedded_engine(fs::temp_directory_path());
};

}  // namespace

std::unique_ptr<Database> open_clickhouse_source(const Connection& connection) {
  return std::make_unique<ClickHouseDatabase>(connection);
}

}  // namespace dimsmith
