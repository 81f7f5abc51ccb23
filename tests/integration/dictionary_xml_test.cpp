// Hand-written dictionaries: converted, compared with the live ones, and adopted.

#include <atomic>
#include <set>
#include <thread>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "support/published.h"
#include "support/test_database.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using nlohmann::json;

std::string attribute(const std::string& name, const std::string& type,
                      const std::string& null_value = {}, const std::string& more = {}) {
  return fmt::format(
      "<attribute><name>{}</name><type>{}</type><null_value>{}</null_value>{}</attribute>", name,
      type, null_value, more);
}

std::string dictionary(const std::string& name, const std::string& source,
                       const std::string& layout, const std::string& structure) {
  return fmt::format(
      "<dictionary><name>{}</name><source>{}</source><layout>{}</layout><lifetime><min>300</"
      "min><max>600</max></lifetime><structure>{}</structure></dictionary>\n",
      name, source, layout, structure);
}

/// Each dictionary's comparison, by its name.
json compare(const TestProject& project) {
  const Outcome outcome = project.run({"plan", "--compare", "--json", "--allow-drop"});
  INFO(outcome.err);
  REQUIRE(outcome.exit_code == 0);
  json found;
  const json report = json::parse(outcome.out);
  for (const json& each : report["dictionaries"])
    found[each["name"].get<std::string>()] = each["configs"][0]["comparison"];
  return found;
}

/// Runs a query again and again, and keeps each different answer or error.
class Load {
 public:
  Load(const ClickHouseServer& server, const std::string& query)
      : thread_([this, &server, query] {
          while (!stop_) {
            try {
              answers_.insert(server.query(query));
            } catch (const Error& error) {
              answers_.insert(error.what());
            }
          }
        }) {}
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  ~Load() { stop_ = true; }

  Strings finish() {
    stop_ = true;
    thread_.join();
    return {answers_.begin(), answers_.end()};
  }

 private:
  std::atomic<bool> stop_ = false;
  std::set<std::string> answers_;
  std::jthread thread_;
};

TEST_CASE("hand-written dictionaries on 18.16 are converted, compared and adopted",
          "[dictionary-xml]") {
  const TestDatabase db(System::MariaDb);
  db.execute(
      {"SET sql_mode = ''",
       "CREATE TABLE staff (id INT PRIMARY KEY, name VARCHAR(20), boss INT, born DATE NOT NULL, "
       "seen DATETIME, pay DECIMAL(8,2), team CHAR(3), pin INT)",
       "INSERT INTO staff VALUES (1, 'Ann', NULL, '1980-02-03', '2026-01-01 09:00:00', 10.5, "
       "'ops', 1), (2, NULL, 1, '0000-00-00', NULL, NULL, 'dev', 2), (3, 'Cy', 1, '1999-12-31', "
       "'2026-07-01 00:00:01', 7, 'dev', 3), (9, 'Gone', 1, '1999-12-31', NULL, 0, 'x', 4)",
       "ALTER TABLE staff ADD lat DOUBLE DEFAULT 55.7558260001, ADD share FLOAT DEFAULT 1.2345678, "
       "ADD tip FLOAT DEFAULT 0.1, ADD fee DECIMAL(5,2) DEFAULT 3.3, ADD hired DATETIME DEFAULT "
       "'2020-01-02 03:04:05'",
       "CREATE TABLE rates (id INT, since DATETIME, until DATE NOT NULL, rate DOUBLE)",
       "INSERT INTO rates VALUES (1, '2020-01-01', '2020-01-31', 0.5), (1, '2020-03-01', "
       "'0000-00-00', 0.25)"});
  const ClickHouseServer server(true);
  const Connection& login = db.connection();
  ServedProject project;
  project.configure(server.project_xml());
  project.start_serve();
  project.write("shared.xml", fmt::format("<yandex><crm><port>{}</port><user>{}</"
                                          "user><password>{}</password><db>{}</db></crm></yandex>",
                                          login.port, login.user, login.password, login.database));
  const auto mysql = [](const std::string& more) {
    return R"(<mysql incl="crm"><replica><host>127.0.0.1</host><priority>1</priority></replica>)" +
           more + "</mysql>";
  };
  const std::string id = "<id><name>id</name></id>";
  const std::string name = "d" + random_hex(4);
  const std::string other =
      dictionary(name + "_other", mysql("<table>staff</table>"), "<flat></flat>",
                 id + attribute("team", "String", "a &amp; b"));
  const std::string original =
      "<?xml version=\"1.0\"?>\n<yandex><include_from>" + project.path("shared.xml").string() +
      "</include_from>\n<!-- Who works here -->\n" +
      dictionary(name,
                 mysql("<table>staff</table><where>id &lt; 9</where><invalidate_query>SELECT "
                       "MAX(id) FROM staff</invalidate_query>"),
                 "<hashed/>",
                 id + attribute("name", "String", "n/a", "<injective>true</injective>") +
                     attribute("boss", "UInt64", "0", "<hierarchical>true</hierarchical>") +
                     attribute("born", "Date", "0000-00-00") +
                     attribute("seen", "DateTime", "2000-01-01 00:00:00") +
                     attribute("lat", "Float32", "0") + attribute("share", "Float64", "0") +
                     attribute("tip", "String") + attribute("fee", "String") +
                     attribute("hired", "Date") + attribute("pay", "Float64", "-1") +
                     "<!-- For reports -->" +
                     attribute("month", "String", "",
                               "<expression>DATE_FORMAT(seen, '%b %Y')</expression>")) +
      other +
      dictionary("hr." + name, mysql("<table>staff</table>"),
                 "<complex_key_cache><size_in_cells>64</size_in_cells></complex_key_cache>",
                 "<key><attribute><name>team</name><type>String</type></"
                 "attribute><attribute><name>id</name><type>UInt16</type></attribute></key>" +
                     attribute("pin", "UInt8", "9")) +
      dictionary(
          name + "_rates", mysql("<table>rates</table>"), "<range_hashed/>",
          id +
              "<range_min><name>since</name></range_min><range_max><name>until</name></range_max>" +
              attribute("rate", "Float64", "1")) +
      "</yandex>\n";
  const fs::path file = server.config_dir() / (name + "_all_dictionary.xml");
  write_atomically(file, original);
  for (const std::string& each : {name, name + "_other", "hr." + name, name + "_rates"})
    server.query("SYSTEM RELOAD DICTIONARY `" + each + "`");

  const std::string lookups = fmt::format(
      "SELECT dictGetString('{0}', 'name', number), dictGetHierarchy('{0}', number), "
      "dictGetDate('{0}', 'born', number), dictGetDateTime('{0}', 'seen', number), "
      "dictGetFloat64('{0}', 'pay', number), dictGetString('{0}', 'month', number), "
      "dictGetString('{0}_other', 'team', number), "
      "dictGetUInt8('hr.{0}', 'pin', ('dev', toUInt16(number))), dictGetFloat64('{0}_rates', "
      "'rate', toUInt64(1), toDate('2020-01-01') + number * 15), "
      "dictGetFloat32('{0}', 'lat', number), dictGetFloat64('{0}', 'share', number), "
      "dictGetString('{0}', 'tip', number), "
      "dictGetString('{0}', 'fee', number), dictGetDate('{0}', 'hired', number) FROM "
      "system.numbers LIMIT 10",
      name);
  const std::string answers = server.query(lookups);
  CHECK_THAT(answers,
             Contains("Ann\t[1]\t1980-02-03\t2026-01-01 09:00:00\t10.5\tJan 2026\tops\t9\t0.5\t") &&
                 Contains("\t1.23457\t0.1\t3.30\t2020-01-02\n") &&
                 Contains("n/a\t[2,1]\t0000-00-00\t2000-01-01 00:00:00\t-1\t\tdev\t2\t0.5\t"));

  const json converted =
      json::parse(project.succeed({"convert", file, "--timezone", "Asia/Tokyo", "--json"}));
  project.environment[converted["variables"].at(0)] = login.password;
  fs::remove(project.path("dictionaries/" + name + "_other.xml"));
  const std::string definition = project.read("dictionaries/" + name + ".xml");
  CHECK_THAT(definition, Contains("<!-- Who works here -->") &&
                             Contains("<!-- For reports -->\n  <attribute name=\"month\"") &&
                             Contains(R"(source="direct")"));
  CHECK_THAT(project.read("dimsmith.xml"), !Contains(login.password));

  const std::string settings = project.read("dimsmith.xml");
  project.write("dimsmith.xml", replace_all(settings, "Asia/Tokyo", "UTC"));
  CHECK_THAT(project.fail_with(3, {"plan", "--compare", name}),
             Contains("would read 'seen' in Asia/Tokyo"));
  project.write("dimsmith.xml", settings);

  json found = compare(project);
  INFO(found.dump());
  CHECK(found[name]["status"] == "same");
  CHECK(found[name + "_rates"]["status"] == "same");
  CHECK(found["hr." + name]["status"] == "incomplete");
  CHECK(found["hr." + name]["lookups"] == 4);
  CHECK_THAT(found["hr." + name]["not_compared"].dump(), Contains("cannot be listed"));

  db.execute({"UPDATE staff SET id = 4 WHERE id = 3", "UPDATE staff SET name = 'Anne' WHERE id = 1",
              "UPDATE rates SET until = '2020-01-30' WHERE rate = 0.5"});
  project.write("dictionaries/" + name + ".xml", replace_all(definition, "default=\"-1\"", ""));
  CHECK_THAT(project.succeed({"plan", "--compare", name, name + "_rates"}),
             Contains("the default of 'pay' is '-1', and would be '0'") &&
                 Contains("1 only in the live one\n        id = 3\n") &&
                 Contains("1 only in the planned one\n        id = 4\n") &&
                 Contains("id = 1: name 'Ann' -> 'Anne'") && Contains("id = 1 at 2020-01-31"));
  db.execute({"UPDATE staff SET id = 3 WHERE id = 4", "UPDATE staff SET name = 'Ann' WHERE id = 1",
              "UPDATE rates SET until = '2020-01-31' WHERE rate = 0.5"});
  CHECK(read_file(file) == original);

  Load load(server, lookups);
  // ClickHouse cannot reach this port, so the adoption is taken back.
  project.write("dictionaries/" + name + ".xml",
                replace_all(definition, "</dictionary>",
                            fmt::format(R"(<replica host="127.0.0.1" port="{}"/></dictionary>)",
                                        free_port())));
  project.fail_with(3, {"publish", "--adopt", name});
  CHECK(read_file(file) == original);
  project.write("dictionaries/" + name + ".xml", definition);
  CHECK_THAT(project.fail_with(3, {"publish"}), Contains("--adopt"));
  project.succeed({"publish", "--adopt"});
  CHECK_THAT(project.succeed({"publish"}), !Contains("reloaded"));
  CHECK(load.finish() == Strings{answers});
  CHECK(server.query(lookups) == answers);
  CHECK(server.query(
            "SELECT count() FROM system.dictionaries WHERE source LIKE '%&def=%' AND name LIKE '%" +
            name + "%'") == "3");
  CHECK_THAT(read_file(file), Contains(other) && Contains("<!-- Who works here -->"));
  CHECK((fs::status(file).permissions() & fs::perms::others_all) == fs::perms::none);
  Strings backups;
  for (const auto& entry : fs::directory_iterator(server.config_dir())) {
    if (entry.path().string().starts_with(file.string() + ".before_dimsmith_"))
      backups.push_back(read_file(entry.path()));
  }
  CHECK(has(backups, original));

  // ClickHouse goes on reading the table itself.
  db.execute({"UPDATE staff SET name = 'Anne' WHERE id = 1"});
  server.query("SYSTEM RELOAD DICTIONARY " + name);
  CHECK(server.query("SELECT dictGetString('" + name + "', 'name', toUInt64(1))") == "Anne");

  fs::remove_all(project.path("dictionaries"));
  project.succeed({"publish", "--prune"});
  CHECK(server.query("SELECT name FROM system.dictionaries WHERE name LIKE '%" + name + "%'") ==
        name + "_other");
  CHECK_THAT(read_file(file), Contains(other));
}

TEST_CASE("converted dictionaries are compared with a recent server's, and adopted",
          "[dictionary-xml]") {
  const ClickHouseServer& server = ClickHouseServer::recent();
  ServedProject project;
  project.configure(server.project_xml());
  project.start_serve();
  const std::string name = "d" + random_hex(4);
  const auto create = [&](const std::string& suffix, const std::string& columns,
                          const std::string& rows, const std::string& rest) {
    server.query(
        fmt::format("CREATE DICTIONARY {}{} ({}) {} SOURCE(CLICKHOUSE(QUERY $${}$$)) LIFETIME(0)",
                    name, suffix, columns, rest, rows));
  };
  create(
      "",
      "code String, id Int32, label Nullable(String), seen DateTime, n UInt8 DEFAULT 5, gone UInt8",
      "SELECT *, 0 AS gone FROM values('code String, id Int32, label Nullable(String), seen "
      "DateTime(\\'UTC\\'), n UInt8', ('a', 1, NULL, '2026-01-01 00:00:00', 1), ('b', -2, 'x', "
      "'2026-01-01 00:00:00', 2), ('c', 3, '', '2026-01-01 00:00:00', 3))",
      "PRIMARY KEY code, id LAYOUT(COMPLEX_KEY_HASHED())");
  create(
      "_rates", "id UInt64, since Date, until Date, rate Float64",
      "SELECT * FROM values('id UInt64, since Date, until Date, rate Float64', (1, '2020-01-01', "
      "'2020-01-31', 0.5), (1, '2020-02-01', '2149-06-06', 2), (7, '2020-01-01', '2020-01-01', 1))",
      "PRIMARY KEY id LAYOUT(RANGE_HASHED()) RANGE(MIN since MAX until)");
  const auto file = [&](const std::string& path, const std::string& format) {
    return fmt::format("<file><path>{}</path><format>{}</format></file>", path, format);
  };
  project.write("old/codes.tsv",
                "a\t1\t\\N\t2026-01-01 09:00:00\t1\nb\t-2\t\\N\t2026-01-01 "
                "09:00:00\t2\nd\t4\t\t2026-01-01 09:00:00\t4\n");
  project.write("old/rates.csv", "1,2020-01-01,2020-01-31,0.5\n1,2020-02-01,0000-00-00,2\n");
  project.write("old/all.xml",
                "<dictionaries>" +
                    dictionary(name, file("codes.tsv", "TabSeparated"), "<complex_key_hashed/>",
                               "<key>" + attribute("code", "String") + attribute("id", "Int32") +
                                   "</key>" + attribute("label", "Nullable(String)") +
                                   attribute("seen", "DateTime") + attribute("n", "UInt16", "6")) +
                    dictionary(name + "_rates", file("rates.csv", "CSV"), "<range_hashed/>",
                               "<id><name>id</name></id><range_min><name>since</name></"
                               "range_min><range_max><name>until</name></range_max>" +
                                   attribute("rate", "Float64")) +
                    "</dictionaries>");
  project.succeed({"convert", project.path("old/all.xml"), "--timezone", "Asia/Tokyo"});

  const json found = compare(project);
  INFO(found.dump(1));
  CHECK(found[name]["structure"] ==
        json({"attribute 'n' is UInt8, and would be UInt16", "attribute 'gone' would go",
              "the default of 'n' is '5', and would be '6'"}));
  CHECK(found[name]["only_live"] ==
        json::parse(R"({"count": 1, "examples": [{"key": "code = 'c', id = 3"}]})"));
  CHECK(found[name]["only_planned"] ==
        json::parse(R"({"count": 1, "examples": [{"key": "code = 'd', id = 4"}]})"));
  CHECK(
      found[name]["different"] ==
      json::parse(
          R"({"count": 1, "examples": [{"key": "code = 'b', id = -2", "values": {"label": {"live": "x", "planned": null}}}]})"));
  CHECK(found[name]["not_compared"].empty());
  const json& rates = found[name + "_rates"];
  CHECK(rates["lookups"] == 5);
  CHECK(rates["structure"] == json::array({"the number of ranges is 3, and would be 2"}));
  CHECK(rates["only_live"] == json::parse(R"({"count": 1, "examples": [{"key": "id = 7"}]})"));
  CHECK(rates["different"]["count"] == 0);

  Load load(server, fmt::format("SELECT dictGet('default.{0}', 'seen', ('a', 1)), "
                                "dictGet('{0}_rates', 'rate', 1, toDate('2020-01-31'))",
                                name));
  project.succeed({"publish", "--adopt", "--allow-drop"});
  CHECK(load.finish().size() == 1);
  for (const json& each : compare(project)) CHECK(each["status"] == "same");
}

TEST_CASE("a converted direct source answers as the hand-written one on a recent server",
          "[dictionary-xml]") {
  const System system = GENERATE(System::MariaDb, System::Postgres, System::ClickHouse);
  const TestDatabase db(system);
  const bool is_clickhouse = system == System::ClickHouse;
  const std::string kind = db.connection().scheme;
  CAPTURE(kind);
  db.execute(
      {fmt::format("CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(9), price "
                   "DECIMAL(8,2), made DATE, ratio REAL, seen {})",
                   system == System::Postgres ? "TIMESTAMP" : "DATETIME"),
       "INSERT INTO item VALUES (1, 'Zoë', 1.5, '2020-02-29', 0.1, '2026-01-01 09:00:00'), (2, "
       "NULL, 0, '2021-01-01', 2, '2026-07-01 00:00:00')"});
  const ClickHouseServer& server = ClickHouseServer::recent();
  const Connection& login = db.connection();
  // The test server's own settings would garble the hand-written one.
  for (const char* setting : {"DateStyle = ISO", "client_encoding = UTF8"}) {
    if (system == System::Postgres)
      db.execute(
          {fmt::format("ALTER ROLE CURRENT_USER IN DATABASE {} SET {}", login.database, setting)});
  }
  const int port = is_clickhouse ? server.tcp_port() : login.port;
  const std::string name = "d" + random_hex(4);
  server.query(fmt::format(
      "CREATE DICTIONARY {} (code UInt64 EXPRESSION 'id + 10', name Nullable(String), price "
      "Decimal(8, 2) DEFAULT -1, made Date, seen DateTime, ratio Float32, "
      "size UInt8 EXPRESSION 'COALESCE(CHAR_LENGTH(name), 0)') PRIMARY KEY code LAYOUT(HASHED()) "
      "LIFETIME(0) "
      "SOURCE({}(HOST '127.0.0.1' PORT {} USER '{}' PASSWORD '{}' DB '{}' TABLE 'item'))",
      name, kind, port, login.user, login.password, login.database));
  const auto answers = [&] {
    return server.query("SELECT *, toTypeName(tuple(*)) FROM dictionary('" + name +
                        "') ORDER BY 1");
  };
  const std::string before = answers();

  ServedProject project;
  project.configure(server.project_xml());
  project.write(
      "old.xml",
      "<clickhouse>" +
          dictionary(
              name,
              fmt::format("<{0}><host>127.0.0.1</host><port>{1}</port><user>{2}</"
                          "user><password>{3}</password><db>{4}</db><table>item</table></{0}>",
                          kind, port, login.user, login.password, login.database),
              "<hashed/>",
              "<id><name>code</name><expression>id + 10</expression></id>" +
                  attribute("name", "Nullable(String)") +
                  attribute("price", "Decimal(8, 2)", "-1") + attribute("made", "Date") +
                  attribute("seen", "DateTime") + attribute("ratio", "Float32") +
                  attribute("size", "UInt8", "0",
                            "<expression>COALESCE(CHAR_LENGTH(name), 0)</expression>")) +
          "</clickhouse>");
  const json converted =
      json::parse(project.succeed({"convert", project.path("old.xml"), "--json", "--timezone",
                                   server.query("SELECT timezone()")}));
  project.environment[converted["variables"].at(0)] = login.password;
  if (is_clickhouse) {
    project.write("dimsmith.xml", replace_all(project.read("dimsmith.xml"), "127.0.0.1/",
                                              fmt::format("127.0.0.1:{}/", login.port)));
  }
  const json found = compare(project)[name];
  INFO(found.dump());
  CHECK(found["status"] == "same");
  project.succeed({"publish", "--adopt"});
  CHECK(answers() == before);
  CHECK_THAT(before, Contains("11\tZoë\t1.5\t2020-02-29"));
}

TEST_CASE("each source of dictionary XML converts without its secrets, or is refused",
          "[dictionary-xml]") {
  const TestProject project;
  const std::string columns = "<id><name>id</name></id>" + attribute("name", "String");
  const auto plain = [&](const std::string& name, const std::string& source,
                         const std::string& more = {}) {
    return dictionary(name, source, "<hashed/>", columns + more);
  };
  project.write(
      "bad.xml",
      "<yandex>" + plain("a", "<mongodb><host>m</host></mongodb>") +
          plain(
              "b",
              R"(<mysql incl="absent"><table>t</table><socket>/s</socket><user from_zk="/u"/></mysql>)") +
          plain("c", "<file><path>f</path><format>ORC</format></file>",
                attribute("up", "Int32", "0", "<hierarchical>1</hierarchical>")) +
          "<include_from>none.xml</include_from></yandex>");
  project.write("loop.xml",
                R"(<yandex><include_from>loop.xml</include_from><a><b incl="a"/></a></yandex>)");
  project.write("pom.xml", "<project/>");
  const std::string refused = project.fail_with(
      1, {"convert", project.path("bad.xml"), project.path("loop.xml"), project.path("pom.xml")});
  for (const char* cause : {"dictionary 'a': the source <mongodb>", "incl='absent'",
                            "<source><mysql><socket> is not supported", "'from_zk'", "format 'ORC'",
                            "type Int32", "limit of 100 levels", "no <dictionary>"}) {
    CHECK_THAT(refused, Contains(cause));
  }

  project.write(
      "good.xml",
      "<yandex><!-- <password>hush0</password> -->" +
          plain("web",
                "<http><url>https://localhost/d?day=1&amp;api_key=hush1</url><format>JSONEachRow</"
                "format><credentials><user>u</user><password>hush2</password></credentials>"
                "<headers><header><name>X-Auth</name><value>hush3</value></header></headers></"
                "http>") +
          plain("erp",
                "<odbc><connection_string>DSN=erp;UID=u;PWD={hush4;hush5}</"
                "connection_string><table>dbo.t</table></odbc>") +
          plain(
              "pg",
              R"(<postgresql><host>localhost</host><user>u</user><password from_env="PG_SECRET"/><db>crm</db><query>SELECT n, label FROM t WHERE {condition}</query></postgresql>)") +
          plain(
              "ch",
              "<clickhouse><host>localhost</host><port>9001</port><user>u</user><password>hush6</"
              "password><db>dw</db><table>t</table><update_field>at</update_field></clickhouse>") +
          "</yandex>");
  const Outcome outcome = project.run({"convert", project.path("good.xml"), "--into", "new"});
  INFO(outcome.err);
  std::string all = outcome.out + outcome.err;
  for (const auto& entry : fs::recursive_directory_iterator(project.path("new")))
    all += entry.is_regular_file() ? read_file(entry.path()) : "";
  CHECK_THAT(all, !Contains("hush"));
  for (const char* part :
       {"https://u:${WEB_PASSWORD}@localhost/d?day=1&amp;api_key=${WEB_API_KEY}", "PWD=${ERP_PWD}",
        "SELECT id, name FROM dbo.t", "${PG_SECRET}", "WHERE (1 = 1)", "renamed(id, name)",
        R"(url="clickhouse://u@localhost/dw")", R"(<replica host="localhost" port="9001"/>)",
        "no <update_field>", R"(lifetime="300-600")"}) {
    CHECK_THAT(all, Contains(part));
  }
}

}  // namespace
}  // namespace dimsmith::test
