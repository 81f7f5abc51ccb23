#include <catch2/catch.hpp>

#include "connectors/clickhouse/client.h"
#include "support/clickhouse_server.h"
#include "support/faulty_link.h"

namespace dimsmith::test {

using Catch::Contains;

TEST_CASE("the ClickHouse client gives whole answers or one reason", "[clickhouse]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  Connection connection = server.connection();

  SECTION("rows by column name") {
    CHECK(clickhouse::Client(connection).records("SELECT 1 AS a, 'x\\ty' AS b") ==
          std::vector<clickhouse::Record>{{{"a", "1"}, {"b", "x\ty"}}});
  }
  SECTION("an error after megabytes of rows") {
    CHECK_THROWS_WITH(server.query("SELECT number, throwIf(number = 900000) FROM system.numbers"),
                      Contains("throwIf") && !Contains("Code:") && !Contains("Stack trace"));
  }
  SECTION("an answer that is cut, also in its headers") {
    FaultyLink link(connection);
    const clickhouse::Client client(link.connection());
    client.run("SELECT 1");
    const uint64_t whole = link.bytes_passed();
    for (uint64_t missing = 30; missing < std::min<uint64_t>(whole, 600); missing += 20) {
      link.fail_after(whole - missing);
      CHECK_THROWS_WITH(client.run("SELECT 1"), Contains("connection 'test'"));
    }
  }
  SECTION("a wrong password") {
    connection.password = "not-the-password";
    CHECK_THROWS_WITH(clickhouse::Client(connection).run("SELECT 1"),
                      Contains("connection 'test'") && Contains("password") &&
                          !Contains(connection.password) && !Contains("users.xml"));
  }
  SECTION("a server that is down") {
    connection.port = free_port();
    CHECK_THROWS_WITH(clickhouse::Client(connection).run("SELECT 1"), Contains("cannot connect"));
  }
  SECTION("no falling back from TLS") {
    connection.tls = true;
    connection.connect_timeout_seconds = 1;
    CHECK_THROWS_WITH(clickhouse::Client(connection).run("SELECT 1"),
                      Contains("connection 'test'"));
  }
}

}  // namespace dimsmith::test
