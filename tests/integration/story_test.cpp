// samples/mysql/, as its README tells it.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/clickhouse_server.h"
#include "support/dimension_project.h"
#include "support/serving.h"

namespace dimsmith::test {
namespace {

void tell_story(System system, const ClickHouseServer& clickhouse) {
  const TestDatabase crm(system);
  const TestDatabase warehouse(system);
  const std::string schema = read_file(repository_path("samples/mysql/schema.sql"));
  const size_t tables = schema.find("CREATE TABLE");
  crm.execute(split(schema.substr(tables, schema.rfind(';') - tables), ';'));

  ServedProject project;
  project.configure(crm.xml("crm") + warehouse.xml("warehouse") + clickhouse.project_xml());
  for (const char* file : {"transforms/customers.xml", "dictionaries/customers.xml"}) {
    project.write(file, read_file(repository_path("samples/mysql") / file));
  }
  project.start_serve();
  const auto run = [&](int day) {
    const std::string report =
        project.succeed({"run", "--json", "--adopt", "--allow-drop", "--at", january(day)});
    return counts_in(report) + (contains(report, R"("status":"reloaded")") ? " reloaded" : "");
  };
  const auto look_up = [&](std::string_view attribute) {
    return clickhouse.query(
        fmt::format("SELECT dictGetString('customers', '{}', toUInt64(1))", attribute));
  };

  CHECK(run(1) == "3 0 0 0 0 reloaded");
  CHECK(fs::exists(clickhouse.config_dir() / "customers_dictionary.xml") == clickhouse.takes_xml());
  clickhouse.query(
      "CREATE TABLE IF NOT EXISTS orders ENGINE = Memory AS "
      "SELECT toUInt64(number % 2 + 1) AS customer_id, number AS amount FROM "
      "numbers(5)");
  CHECK(clickhouse.query("SELECT dictGetString('customers', 'name', "
                         "customer_id) AS name, sum(amount) "
                         "FROM orders GROUP BY name ORDER BY name") ==
        "Alder Bakery\t6\nBirch Books\t4");
  CHECK(run(2) == "0 0 0 0 3");

  crm.execute({"UPDATE customer SET address_id = 4 WHERE id = 1"});
  CHECK(run(3) == "0 1 0 0 2 reloaded");
  CHECK(look_up("address") == "23 Foundry Row");

  project.write("transforms/customers.xml", replace_all(project.read("transforms/customers.xml"),
                                                        "c.name,", "c.name, c.phone,"));
  CHECK(run(4) == "0 0 3 0 0 reloaded");
  CHECK(look_up("phone") == "555-0101");
  CHECK(warehouse.lines("SELECT id, version, time_start, time_end, address, "
                        "phone FROM d_customer ORDER BY tk") ==
        Strings{"1|1|1900-01-01 00:00:00|2026-01-03 00:00:00|12 Mill Lane|NULL",
                "2|1|1900-01-01 00:00:00|2199-12-31 23:59:59|48 Station "
                "Road|555-0102",
                "3|1|1900-01-01 00:00:00|2199-12-31 23:59:59|7 Harbour "
                "Street|555-0103",
                "1|2|2026-01-03 00:00:00|2199-12-31 23:59:59|23 Foundry "
                "Row|555-0101"});
}

}  // namespace

TEST_CASE("MariaDB tables become a live dictionary on both ClickHouse servers", "[story]") {
  tell_story(System::MariaDb, ClickHouseServer::oldest());
  tell_story(System::MariaDb, ClickHouseServer::recent());
}

TEST_CASE("MySQL 9 tables become a live dictionary", "[story][mysql9]") {
  tell_story(System::Mysql9, ClickHouseServer::recent());
}

TEST_CASE("the repository's root is a working project", "[story]") {
  const TestProject project;
  for (const char* part : {"dimsmith.xml", "transforms", "dictionaries"}) {
    fs::copy(repository_path(part), project.path(part));
  }
  fs::create_symlink(repository_path("samples"), project.path("samples"));
  project.succeed({"check"});
  CHECK_FALSE(fs::exists(project.path("warehouse.db")));
  CHECK(counts_in(project.succeed({"run", "--json"})) == "12 0 0 0 0");
  CHECK(fs::exists(project.path("generated/customers_dictionary.xml")));
  CHECK(project.succeed({"sql", "SELECT dictGet('customers', 'city', 1)"}) == "Leeds\n");
}

TEST_CASE("the sample of facts gives each the tk of its date", "[story]") {
  const TestProject project;
  fs::copy(repository_path("samples/facts"), project.path(), fs::copy_options::recursive);
  project.succeed({"run"});
  CHECK(project.succeed(
            {"sql", "SELECT order_id, customer_tk, city FROM dictionary('orders') ORDER BY 1"}) ==
        "101\t1\tLeeds\n102\t1\tLeeds\n103\t2\tBristol\n104\t3\tGlasgow\n105\t0\t\\N\n");
}

}  // namespace dimsmith::test
