#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/registry.h"
#include "data/row_cursor.h"
#include "engine/sql.h"
#include "support/clickhouse_types.h"
#include "support/dimension_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::unique_ptr<Database> open_as(Connection connection, const std::string& user) {
  connection.user = user;
  return open_source(connection);
}

std::vector<uint64_t> batch_sizes(Database& database, const std::string& from,
                                  uint64_t limit = UINT64_MAX) {
  const RowStreamPtr rows = database.read(database.describe(from), from, {});
  rows->limit_batches(limit);
  std::vector<uint64_t> sizes;
  while (const std::optional<Batch> batch = rows->next()) sizes.push_back(batch->rows);
  CHECK_FALSE(rows->next());
  return sizes;
}

}  // namespace

TEST_CASE("a read-only user reads every ClickHouse type exactly",
          "[clickhouse][clickhouse-source]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  CAPTURE(server.takes_xml());
  create_table_of_all_types(server, "source_types");
  const auto source = open_as(server.connection(), "reader");
  const Schema columns = source->describe("source_types");
  CHECK(find_named(columns, "c13")->type.has_zone);
  CHECK(find_named(columns, "c14")->type.name == "DateTime('Europe/Berlin')");
  CHECK(find_named(columns, "c24")->type.low_cardinality);
  CHECK(find_named(columns, "c24")->type.sql() == "Nullable(String)");

  for (const uint64_t limit : {1, 2, 100}) {
    server.query("DROP TABLE IF EXISTS source_types_again");
    server.query("CREATE TABLE source_types_again (" + sql::structure(columns) + ") ENGINE = Log");
    const RowStreamPtr rows = source->read(columns, "source_types", {});
    rows->limit_batches(limit);
    open_source(server.connection())->insert("source_types_again", *rows, {});
    CHECK(exact_rows(server, "source_types_again") == exact_rows(server, "source_types"));
  }
  CHECK(batch_sizes(*source, "source_types", 2) == std::vector<uint64_t>{2, 1});
  CHECK(batch_sizes(*source, "source_types WHERE id > 3").empty());
  CHECK(read_as_text(*source->read({*find_named(columns, "c24")}, "source_types WHERE c24 = 'y'",
                                   {})) == std::vector<TextRow>{{"y"}});
  CHECK_THROWS_WITH(source->read({{"id", Type::text()}}, "source_types", {}),
                    Contains("column 'id' is UInt32, not String"));
  if (server.takes_xml()) return;

  CHECK(find_named(columns, "c35")->type.name ==
        "Tuple(a Int8, `b c` Tuple(d Nullable(String), e Array(Date)))");
  CHECK(batch_sizes(*source,
                    "(SELECT sumSimpleState(1) AS s, [(1, 2)]::Ring AS r, tuple() AS t, NULL AS n, "
                    "[] AS e)") == std::vector<uint64_t>{1});
  CHECK_THROWS_WITH(batch_sizes(*source, "(SELECT 1 AS id, '{}'::JSON AS doc)"),
                    Contains("column 'doc' has the type JSON"));
}

TEST_CASE("a broken ClickHouse read never looks like the end", "[clickhouse][clickhouse-source]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  CAPTURE(server.takes_xml());
  const auto source = open_as(server.connection(), "reader");
  const auto numbers = [](const std::string& values) {
    return "(SELECT " + values + " FROM system.numbers LIMIT 1000000)";
  };
  for (const char* values : {"throwIf(number = 5) AS t", "number, throwIf(number = 900000) AS t",
                             "toString(number + throwIf(number = 900000)) AS t"}) {
    CHECK_THROWS_WITH(batch_sizes(*source, numbers(values)),
                      Contains("connection 'test'") && Contains("throwIf") && !Contains("Code:"));
  }
  // A value that reads like an error is a value.
  CHECK(batch_sizes(
            *source,
            R"((SELECT 'Code: 1, e.displayText() = DB::Exception: x, e.what() = y\n' AS t))") ==
        std::vector<uint64_t>{1});

  CHECK_THROWS_WITH(batch_sizes(*open_as(server.connection(), "capped"), numbers("number")),
                    Contains("Limit for result"));

  FaultyLink link(server.connection());
  const auto through_link = open_source(link.connection());
  link.fail_after(3'000'000);
  CHECK_THROWS_WITH(batch_sizes(*through_link, numbers("number")), Contains("broke off"));
}

TEST_CASE("ClickHouse feeds a dimension and a dictionary", "[clickhouse][clickhouse-source]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  CAPTURE(server.takes_xml());
  create_table_of_all_types(server, "fed_types");
  Connection reader = server.connection();
  reader.user = "reader";
  const DimensionProject project(System::Sqlite);
  project.write("dimsmith.xml", "<project>" + project.db.xml("db") +
                                    TestDatabase::xml(reader, "ch") + "</project>");
  // A dimension's times end at microseconds.
  project.set_transform(fmt::format(
      R"(<source name="s" connection="ch" table="fed_types"/><select>SELECT * {} FROM s</select>)",
      server.takes_xml() ? "" : "EXCEPT c32"));
  CHECK(project.load(1) == "3 0 0 0 0");
  CHECK(project.load(2) == "0 0 0 0 3");
  CHECK(project.db.lines("SELECT c13, c14, c24, `n.v` FROM d WHERE id = 2") ==
        Strings{"2103-02-04 02:40:00|2023-10-29 01:30:00|y|[]"});

  project.write(
      "dictionaries/direct.xml",
      R"(<dictionary connection="ch" query="SELECT id, c14, c23 FROM fed_types" key="id"/>)");
  project.succeed({"run", "direct"});
  CHECK(project.succeed(
            {"sql", "SELECT dictGet(direct, 'c23', 2), toUInt32(dictGet(direct, 'c14', 2))"}) ==
        "y\t1698543000\n");
}

}  // namespace dimsmith::test
