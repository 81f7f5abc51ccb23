// The Kettle steps that write tables, carrying on in tables that are filled as Kettle leaves them.

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/dimension_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// One element for each of `rows`, such as "a b, c d", whose words are its `children`.
std::string each(const std::string& element, const std::string& children, const std::string& rows) {
  const Strings names = split(children, ' ');
  std::string xml;
  for (const std::string& row : split(rows, ',')) {
    const Strings words = split(trim(row), ' ');
    std::string inside;
    for (size_t i = 0; i < words.size(); ++i)
      inside += fmt::format("<{0}>{1}</{0}>", names.at(i), replace_all(words[i], "~", " "));
    xml += fmt::format("<{0}>{1}</{0}>", element, inside);
  }
  return xml;
}

std::string dimension(const std::string& options, const std::string& key, const std::string& date,
                      const std::string& fields, const std::string& creation = "tablemax") {
  return fmt::format(
      "<type>DimensionLookup</type><table>d</table>{}<fields>{}<date><name>{}</name><from>since</"
      "from>"
      "<to>upto</to></date>{}{}</fields>",
      options, each("key", "name lookup", key), date,
      fields.empty() ? "" : each("field", "name lookup update", fields),
      each("return", "name version creation_method", "tk version " + creation));
}

class KettleProject : public TestProject {
 public:
  explicit KettleProject(System system) : db(system), is_mysql(system == System::MariaDb) {}

  TestDatabase db;
  bool is_mysql;

  void sql(const Strings& statements) const {
    for (const std::string& statement : statements)
      db.execute({is_mysql ? statement : replace_all(statement, "DATETIME", "TIMESTAMP")});
  }

  /// Converts a file in which the rows of `query` pass through those steps.
  Outcome convert(const std::string& query, Strings steps) {
    steps.insert(steps.begin(), "<type>TableInput</type><sql>" + query + "</sql>");
    std::string hops;
    std::string body;
    for (size_t i = 0; i < steps.size(); ++i) {
      if (i > 0) hops += each("hop", "from to enabled", fmt::format("s{} s{} Y", i - 1, i));
      body +=
          fmt::format("<step><name>s{}</name><connection>dw</connection>{}</step>", i, steps[i]);
    }
    const Connection& c = db.connection();
    write(
        "load.ktr",
        fmt::format("<transformation>{}<order>{}</order>{}</transformation>",
                    each("connection", "name type server port database username password",
                         fmt::format("dw {} {} {} {} {} ${{PW}}", is_mysql ? "MYSQL" : "POSTGRESQL",
                                     c.host, c.port, c.database, c.user)),
                    hops, body));
    environment["PW"] = c.password;
    fs::remove_all(path("transforms"));
    return run({"convert", path("load.ktr")});
  }

  void take_over(const std::string& query, const Strings& steps) {
    const Outcome outcome = convert(query, steps);
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 0);
  }

  /// Loads on that day of January 2026, and gives the number of keys or rows that it wrote.
  int written(int day) const {
    const auto report = nlohmann::json::parse(succeed({"load", "--json", "--at", january(day)}));
    int count = 0;
    for (const auto& transform : report.at("transforms")) {
      for (const char* kind : {"inserted", "versioned", "overwritten", "closed"})
        count += transform.value(kind, 0);
    }
    return count;
  }

  Strings lines(const std::string& select) const {
    return spell_each(db.lines(select),
                      [](const auto& line) { return replace_all(line, " 00:00:00", ""); });
  }
};

}  // namespace

TEST_CASE("a converted dimension carries on in Kettle's table", "[kettle][kettle_targets]") {
  KettleProject project(GENERATE(System::MariaDb, System::Postgres));
  INFO(project.db.system_name());
  project.sql(
      {"CREATE TABLE s (n INT, id INT, city VARCHAR(9), phone VARCHAR(9), name VARCHAR(9), changed "
       "DATETIME)",
       "INSERT INTO s VALUES (1, 1, 'York', '', 'Ann', '2025-03-01'), (2, 2, 'Hull', '2', 'Bo', "
       "'2025-01-01')",
       "CREATE TABLE d (tk INT PRIMARY KEY, version INT, since DATETIME, upto DATETIME, id INT, "
       "city VARCHAR(9), phone INT, name VARCHAR(9), latest CHAR(1), edited DATETIME)",
       "INSERT INTO d (tk, version) VALUES (0, 1)",
       "INSERT INTO d VALUES (1, 1, '2000-01-01', '2025-03-01', 1, 'Leeds', NULL, 'Ann', 'N', "
       "'2025-03-02'), "
       "(2, 1, '2000-01-01', '2100-01-01', 2, 'Hull', 2, 'Bo', 'Y', NULL), "
       "(3, 2, '2025-03-01', '2100-01-01', 1, 'York', NULL, 'Ann', 'Y', NULL)"});
  const bool is_dated = GENERATE(false, true);
  project.take_over(
      "SELECT id, city, phone, name, changed FROM s ORDER BY n",
      {dimension("<update>Y</update><min_year>2000</min_year><max_year>2099</max_year>", "id id",
                 is_dated ? "changed" : "",
                 "city city Insert, phone phone Update, name name Punch~through, ~ latest "
                 "LastVersion, ~ edited DateUpdated")});
  CHECK(project.written(1) == 0);

  project.sql({"UPDATE s SET name = 'Anne', phone = '1' WHERE id = 1", "DELETE FROM s WHERE id = 2",
               "INSERT INTO s VALUES (3, 3, 'Bath', '', 'Cy', '2025-06-01'), (4, 3, 'Ely', '', "
               "'Cy', '2025-06-01')"});
  CHECK(project.written(2) == 2);
  project.sql({"INSERT INTO s VALUES (5, 3, 'Rye', '', 'Cy', '2025-07-01')"});
  CHECK(project.written(3) == 1);
  CHECK(project.written(4) == 0);
  const std::string moved = is_dated ? "2025-07-01" : "2026-01-03";
  CHECK(project.lines("SELECT * FROM d ORDER BY tk") ==
        Strings{"0|1|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL",
                "1|1|2000-01-01|2025-03-01|1|Leeds|NULL|Anne|N|2026-01-02",
                "2|1|2000-01-01|2100-01-01|2|Hull|2|Bo|Y|NULL",
                "3|2|2025-03-01|2100-01-01|1|York|1|Anne|Y|2026-01-02",
                "4|1|2000-01-01|" + moved + "|3|Ely|NULL|Cy|N|2026-01-03",
                "5|2|" + moved + "|2100-01-01|3|Rye|NULL|Cy|Y|NULL"});
}

TEST_CASE("numbers and flags in text columns are compared as what they say",
          "[kettle][kettle_targets]") {
  KettleProject project(GENERATE(System::MariaDb, System::Postgres));
  INFO(project.db.system_name());
  project.sql(
      {"CREATE TABLE s (id FLOAT8, x FLOAT8, price DECIMAL(5,2), active BOOLEAN, ratio FLOAT4)",
       "INSERT INTO s VALUES (1, 5, 2.5, true, 0.1), (2, 5, NULL, true, NULL)",
       "CREATE TABLE d (tk INT PRIMARY KEY, version INT, since DATETIME, upto DATETIME, id "
       "VARCHAR(9), "
       "x VARCHAR(9), price VARCHAR(9), active CHAR(1), ratio FLOAT8)",
       "INSERT INTO d (tk, version, upto) VALUES (0, 1, NULL), (3, 1, '2200-01-01')",
       "INSERT INTO d VALUES (1, 1, '1900-01-01', '2200-01-01', '1.0', '5.0', '2.5', 'Y', 0.1), "
       "(2, 1, '1900-01-01', '2200-01-01', '2.0', '5', NULL, 'Y', NULL)"});
  project.take_over(
      "SELECT id, x, price, active, ratio FROM s",
      {dimension("<update>Y</update>", "id id", "",
                 "x x Insert, price price Insert, active active Insert, ratio ratio Insert")});
  CHECK(project.written(1) == 0);
  project.sql({"UPDATE s SET active = false WHERE id = 1", "UPDATE s SET x = 5.5 WHERE id = 2"});
  CHECK(project.written(2) == 2);
  CHECK(project.written(3) == 0);
  CHECK(project.lines(
            "SELECT id, x, price, active, ratio, upto FROM d WHERE version = 2 ORDER BY id") ==
        Strings{"1.0|5.0|2.5|N|0.1|2200-01-01", "2.0|5.5|NULL|Y|NULL|2200-01-01"});
}

TEST_CASE("PostgreSQL's char(n) keeps its padding, and is compared without",
          "[kettle][kettle_targets]") {
  KettleProject project(System::Postgres);
  project.sql(
      {"CREATE TABLE s (code CHAR(3), shop_id CHAR(3), city CHAR(5), tint CHAR(5))",
       "INSERT INTO s VALUES ('a', 'x', 'Ely', 'red')",
       "CREATE TABLE d (tk INT PRIMARY KEY, version INT, since DATETIME, upto DATETIME, code "
       "CHAR(4), shop_id CHAR(4), city TEXT, tint CHAR(6))",
       "INSERT INTO d (tk, version) VALUES (0, 1)",
       "INSERT INTO d SELECT 1, 1, '1900-01-01', '2200-01-01', code, shop_id, 'Ely  ', tint FROM s",
       "CREATE TABLE fact (code CHAR(4), tk INT, tint CHAR(9))",
       "INSERT INTO fact VALUES ('a', 1, 'red')"});
  project.take_over(
      "SELECT code, shop_id, city, tint FROM s",
      {dimension("<update>Y</update>", "code code, shop_id shop_id", "",
                 "city city Insert, tint tint Insert"),
       "<type>InsertUpdate</type><lookup><table>fact</table>" +
           each("key", "name field condition", "code code =") +
           each("value", "name rename update", "code code N, tk tk Y, tint tint Y") + "</lookup>"});
  CHECK(project.written(1) == 0);
  project.sql({"UPDATE s SET city = 'Rye'"});
  CHECK(project.written(2) == 2);
  CHECK(project.written(3) == 0);
  CHECK(project.lines("SELECT city FROM d JOIN fact USING (tk)") == Strings{"Rye  "});
}

TEST_CASE("the system date as a dimension's date makes no events", "[kettle][kettle_targets]") {
  KettleProject project(System::MariaDb);
  project.sql({"CREATE TABLE s (id INT, city VARCHAR(9))", "INSERT INTO s VALUES (1, 'York')"});
  project.take_over("SELECT id, city FROM s",
                    {"<type>SystemInfo</type><fields>" +
                         each("field", "name type", "today system~date~(fixed)") + "</fields>",
                     dimension("<update>Y</update>", "id id", "today", "city city Insert")});
  CHECK(project.written(1) == 1);
  project.sql({"UPDATE s SET city = 'Hull'"});
  CHECK(project.written(2) == 1);
  CHECK(project.lines("SELECT since, city FROM d WHERE id = 1 ORDER BY tk") ==
        Strings{"1900-01-01|York", "2026-01-02|Hull"});
  CHECK(project
            .lines("SELECT table_name FROM information_schema.tables WHERE table_schema = "
                   "DATABASE() AND table_name LIKE 'dimsmith_events%'")
            .empty());
}

TEST_CASE("a converted fact load finds and adds technical keys", "[kettle][kettle_targets]") {
  KettleProject project(GENERATE(System::MariaDb, System::Postgres));
  INFO(project.db.system_name());
  project.sql(
      {"CREATE TABLE s (n INT, code VARCHAR(9), day DATE, tint VARCHAR(9), amount INT)",
       "INSERT INTO s VALUES (1, 'a', '2020-01-01', 'red', 5), (2, 'a', '2025-01-01', '', 6)",
       "CREATE TABLE d (tk INT PRIMARY KEY, version INT, since DATETIME, upto DATETIME, code "
       "VARCHAR(9), city VARCHAR(9))",
       "INSERT INTO d VALUES (0, 1, NULL, NULL, NULL, NULL), (1, 1, '1900-01-01', '2025-01-01', "
       "'a', 'Leeds'), "
       "(2, 2, '2025-01-01', '2200-01-01', 'a', 'York')",
       "CREATE TABLE junk (id INT PRIMARY KEY, tint VARCHAR(9))",
       "INSERT INTO junk VALUES (1, 'red'), (2, NULL)",
       "CREATE TABLE fact (n INT, tk INT, junk INT, amount INT, first_amount INT)",
       "INSERT INTO fact VALUES (1, 1, 1, 5, 4), (2, 2, 2, 6, 6)"});
  const std::string query = "SELECT n, code, day, tint, amount FROM s ORDER BY n, amount";
  project.take_over(
      query,
      {dimension("<update>Y</update>", "code code", "day", ""),
       "<type>CombinationLookup</type><table>junk</table><replace>Y</replace><fields>" +
           each("key", "name lookup", "tint tint") + each("return", "name", "id") + "</fields>",
       "<type>InsertUpdate</type><lookup><table>fact</table>" +
           each("key", "name field condition", "n n =") +
           each("value", "name rename update",
                "n n N, tk tk Y, junk id Y, amount amount Y, first_amount amount N") +
           "</lookup>"});
  CHECK(project.written(1) == 0);
  project.sql(
      {"UPDATE s SET amount = 7 WHERE n = 1",
       "INSERT INTO s VALUES (3, 'b', '2025-01-01', 'tan', 1), (3, 'b', '2025-01-01', 'tan', 2)"});
  CHECK(project.written(2) == 4);
  CHECK(project.lines("SELECT * FROM fact ORDER BY n") ==
        Strings{"1|1|1|7|4", "2|2|2|6|6", "3|3|3|2|1"});
  CHECK(project.lines("SELECT version, since, code, city FROM d WHERE tk = 3") ==
        Strings{"1|1900-01-01|b|NULL"});

  project.sql(
      {"INSERT INTO s VALUES (4, 'A', '2021-01-01', '', 1), (5, 'z', '2021-01-01', '', 1)"});
  project.take_over(
      query, {dimension("<update>N</update>", "code code", "day", "town city String"),
              "<type>TableOutput</type><table>towns</table><truncate>Y</"
              "truncate><specify_fields>Y</specify_fields><fields>" +
                  each("field", "column_name stream_name", "n n, tk tk, town town") + "</fields>"});
  project.written(3);
  project.written(4);
  CHECK(project.lines("SELECT * FROM towns WHERE n <> 3 ORDER BY n") ==
        Strings{"1|1|Leeds", "2|2|York", project.is_mysql ? "4|1|Leeds" : "4|0|NULL", "5|0|NULL"});

  const auto update = [&](const std::string& ignores) {
    project.take_over("SELECT n, amount * 10 AS amount FROM s ORDER BY 1, 2",
                      {"<type>Update</type><error_ignored>" + ignores +
                       "</error_ignored><lookup><table>fact</table>" +
                       each("key", "name field condition", "n n =") +
                       each("value", "name rename", "amount amount") + "</lookup>"});
  };
  update("N");
  CHECK_THAT(project.fail_with(1, {"load"}), Contains("s1: a key is not in the table"));
  update("Y");
  CHECK(project.written(5) == 3);
  CHECK(project.lines("SELECT amount FROM fact ORDER BY n") == Strings{"70", "60", "20"});
}

TEST_CASE("options of Kettle's writing steps that cannot be translated are named",
          "[kettle][kettle_targets]") {
  KettleProject project(System::MariaDb);
  const Outcome outcome = project.convert(
      "SELECT id, a FROM s",
      {dimension("<update>Y</update><use_start_date_alternative>Y</use_start_date_alternative>"
                 "<start_date_alternative>trans_start</start_date_alternative>",
                 "id id", "", "a a Insert"),
       "<type>InsertUpdate</type><lookup><table>t</table>" +
           each("key", "name field condition", "id id =, a a LIKE") + each("value", "name", "a") +
           "</lookup>",
       "<type>TableOutput</type><table>u</table><ignore_errors>Y</ignore_errors>"});
  CHECK(outcome.exit_code != 0);
  for (const char* part :
       {"'s1' (DimensionLookup)", "'trans_start' is not supported", "the condition 'LIKE'",
        "the key 'id' is not among its values", "the option ignore_errors"})
    CHECK_THAT(outcome.err, Contains(part));
}

}  // namespace dimsmith::test
