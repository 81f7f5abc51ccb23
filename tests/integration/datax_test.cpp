// DataX and DataWorks jobs, converted and then run.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/copy_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string jdbc_url(const Connection& connection) {
  if (connection.scheme == "sqlite") return "jdbc:sqlite:" + connection.database;
  return fmt::format("jdbc:{}://{}:{}/{}", connection.scheme, connection.host, connection.port,
                     connection.database);
}

/// A reader or a writer. `place` goes beside the URL, and `more` among the parameters.
std::string plugin(const std::string& name, const Connection& connection, const std::string& place,
                   const std::string& more) {
  const std::string url = '"' + jdbc_url(connection) + '"';
  return fmt::format(
      R"({{"name": "{}", "parameter": {{"username": "{}", "password": "{}", "connection": [{{"jdbcUrl": {}, {}}}], {}}}}})",
      name, connection.user, connection.password, name.ends_with("reader") ? "[" + url + "]" : url,
      place, more);
}

std::string job(const std::string& reader, const std::string& writer,
                const std::string& setting = R"("errorLimit": {"record": 0})") {
  return fmt::format(
      R"({{"job": {{"setting": {{{}}}, "content": [{{"reader": {}, "writer": {}}}]}}}})", setting,
      reader, writer);
}

struct Converted : TestProject {
  Strings files;

  void add(const std::string& name, const std::string& json) {
    write("jobs.old/" + name + ".json", json);
    files.push_back(path("jobs.old/" + name + ".json"));
  }

  Outcome convert(Strings arguments = {}) const {
    arguments.insert(arguments.begin(), "convert");
    arguments.insert(arguments.end(), files.begin(), files.end());
    return run(arguments);
  }

  void convert_and_log_in(const std::vector<Connection>& connections,
                          const Strings& arguments = {}) {
    const Outcome outcome = convert(arguments);
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 0);
    for (const Connection& each : connections) {
      CHECK_THAT(read("dimsmith.xml") + outcome.out + outcome.err, !Contains(each.password));
      std::string name = each.database + "_PASSWORD";
      for (char& c : name) c = static_cast<char>(std::toupper(c));
      environment[name] = each.password;
    }
  }
};

void log_in_to_datasources(Converted& project, const AnyDatabase& from, const AnyDatabase& to) {
  for (auto [name, connection] :
       {std::pair{"SHOP", from.connection()}, std::pair{"DW", to.connection()}}) {
    project.environment[name + std::string("_PASSWORD")] = std::exchange(connection.password, "");
    project.environment[name + std::string("_URL")] = url_of(connection);
  }
}

TEST_CASE("a job from MySQL to ClickHouse converts and runs", "[datax]") {
  const bool is_dataworks = GENERATE(false, true);
  const AnyDatabase from(System::MariaDb);
  const AnyDatabase to(kClickHouse);
  from.execute({"SET sql_mode = ''",
                "CREATE TABLE orders (id INT PRIMARY KEY, day CHAR(8), qty VARCHAR(9), price "
                "DECIMAL(16,2), paid DATETIME NOT NULL)",
                "INSERT INTO orders SELECT seq, IF(seq > 100, '20260102', '20260101'), seq, "
                "99999999999999.99, '2026-01-01 08:00:00' FROM seq_1_to_120",
                "UPDATE orders SET paid = '0000-00-00' WHERE id = 2",
                "UPDATE orders SET qty = 'many' WHERE id = 3"});
  to.create("facts",
            "n Int32, amount Decimal(16, 2), quantity Int32, paid_at Nullable(DateTime('UTC')), "
            "origin String");
  to.create("log", "rows UInt64");
  to.execute({"INSERT INTO facts (n) VALUES (-1)"});

  const std::string reads =
      R"("column": ["id", "`price`", "qty", "paid", "'shop'"], "where": "day = '$bizdate'", "splitPk": "id")";
  const std::string writes =
      R"("column": ["n", "amount", "quantity", "paid_at", "origin"], "batchSize": "1024", "preSql": ["truncate table @table"],
      "postSql": ["INSERT INTO log SELECT count() FROM @table"])";
  Converted project;
  if (is_dataworks) {
    project.add("facts", fmt::format(R"({{"type": "job", "version": "2.0", "steps": [
        {{"stepType": "mysql", "category": "reader", "name": "Reader", "parameter": {{"connection": [{{"datasource": "shop", "table": ["orders"]}}], "encoding": "UTF-8", {}}}}},
        {{"stepType": "clickhouse", "category": "writer", "name": "Writer", "parameter": {{"datasource": "dw", "table": "facts", "writeMode": "insert", {}}}}}],
        "setting": {{"errorLimit": {{"record": "1"}}, "speed": {{"concurrent": 3, "throttle": true, "mbps": "12"}}}},
        "order": {{"hops": [{{"from": "Reader", "to": "Writer"}}]}}}})",
                                     reads, writes));
    log_in_to_datasources(project, from, to);
  } else {
    project.add(
        "facts",
        "// Nightly.\n" +
            job(plugin("mysqlreader", from.connection(), R"("table": ["orders"])", reads),
                plugin("clickhousewriter", to.connection(), R"("table": ["facts",] /* one */)",
                       writes),
                R"("speed": {"channel": ${channels}, "byte": 10485760}, 'errorLimit': {record: 1, "percentage": 0.0001})"));
  }
  project.convert_and_log_in({from.connection(), to.connection()}, {"--timezone", "Asia/Shanghai"});
  CHECK_THAT(project.read("transforms/facts.xml"),
             Contains(R"(mode="replace")") && Contains(R"(split-by="n")") && !Contains("truncate"));

  const Strings load = {"load", "--param", "bizdate=20260101", "--param", "channels=3"};
  CHECK_THAT(project.succeed(load), Contains("100 rows read, 99 inserted, 1 rejected"));
  const std::string totals = "SELECT count(), sum(n), sum(quantity) FROM facts";
  CHECK(to.value(totals) == "99|5047|5047");
  CHECK(
      to.lines("SELECT * FROM facts WHERE n < 3 ORDER BY n") ==
      Strings{"1|99999999999999.99|1|2026-01-01 00:00:00|shop", "2|99999999999999.99|2|NULL|shop"});
  CHECK(to.lines("SELECT * FROM log") == Strings{"99"});

  from.execute({"UPDATE orders SET qty = 'few' WHERE id = 4"});
  project.fail_with(1, load);
  CHECK(to.value(totals) == "99|5047|5047");
  CHECK(to.lines("SELECT * FROM log") == Strings{"99"});
}

TEST_CASE("DataWorks' daily jobs convert as its wizard writes them", "[datax]") {
  const AnyDatabase from(System::MariaDb);
  const AnyDatabase to(kClickHouse);
  from.execute({"CREATE TABLE orders (id INT, day DATE)",
                "CREATE TABLE copied (id INT PRIMARY KEY, day DATE)",
                "INSERT INTO orders VALUES (1, '2026-01-01'), (2, '2026-01-02')",
                "INSERT INTO copied VALUES (2, NULL)"});
  to.execute(
      {"CREATE TABLE facts (id Int32, day Date) ENGINE = MergeTree PARTITION BY toYYYYMMDD(day) "
       "ORDER BY id",
       "INSERT INTO facts VALUES (8, '2026-01-01'), (9, '2026-01-02')"});
  const auto task = [](const std::string& where, const std::string& writer,
                       const std::string& nodes = {}) {
    return fmt::format(R"({{"transform": false, "type": "job", "version": "2.0", "steps": [
        {{"stepType": "mysql", "category": "reader", "parameter": {{"datasource": "shop", "table": "orders", "column": ["*"], "where": "{}"}}}},
        {{"name": "Processor", "category": "processor", "parameter": {{"nodes": [{}], "edges": [], "version": "2.0"}}}},
        {{"category": "writer", {}, "column": ["id", "day"]}}}}]}})",
                       where, nodes, writer);
  };
  const std::string upsert =
      R"("stepType": "mysql", "parameter": {"datasource": "shop", "table": "copied", "writeMode": "on duplicate key update")";
  Converted project;
  project.add(
      "facts",
      task(
          "day = STR_TO_DATE(${bdp.system.bizdate}, '%Y%m%d')",
          R"("stepType": "clickhouse", "parameter": {"datasource": "dw", "table": "facts", "preSql": ["ALTER TABLE @table DROP PARTITION ${bizdate}"])"));
  project.add("copied", task(R"(day > \"$bizdate\" - INTERVAL ${days} DAY)", upsert));
  project.convert_and_log_in({});
  log_in_to_datasources(project, from, to);
  project.succeed({"load", "--param", "bizdate=20260102", "--param", "days=1"});
  CHECK(to.lines("SELECT id FROM facts ORDER BY id") == Strings{"2", "8"});
  CHECK(from.lines("SELECT * FROM copied") == Strings{"2|2026-01-02"});

  Converted masking;
  masking.add("masked", task("", upsert, R"({"type": "mask"})"));
  CHECK_THAT(masking.convert().err, Contains("the transformer 'Processor'"));
}

TEST_CASE("a job without errorLimit loads the rows that DataX loads", "[datax]") {
  const AnyDatabase mysql(System::MariaDb);
  const AnyDatabase postgres(System::Postgres);
  const AnyDatabase clickhouse(kClickHouse);
  // The MariaDB server is in Tokyo's zone.
  mysql.execute(
      {"CREATE TABLE s (id INT, n INT, word TEXT, price DECIMAL(9,3), at DATETIME(3))",
       "INSERT INTO s VALUES (1, NULL, NULL, 2.341, '2026-01-01 09:00:00.2'), (2, 5, 'x', NULL, "
       "NULL)",
       "CREATE TABLE d (id INT PRIMARY KEY, price DECIMAL(5,2), code VARCHAR(9), flag TEXT)",
       "CREATE TABLE old (id INT) ENGINE = MyISAM"});
  postgres.execute({"CREATE TABLE s (id INT, price NUMERIC(9,3), code CHAR(3), flag BOOLEAN)",
                    "INSERT INTO s VALUES (1, 2.345, 'a', true)",
                    "CREATE TABLE clock (at TIMESTAMPTZ)"});
  const std::string all = R"("column": ["id", "n", "word", "price", "at"])";
  const std::string from_s = R"("table": ["s"])";
  Converted project;
  for (const std::string table : {"direct", "by_heap"}) {
    clickhouse.create(
        table,
        "id Int32, n Int32 DEFAULT id + 6, word String, price Decimal(5, 2), at DateTime('UTC')");
    project.add(table, job(plugin("mysqlreader", mysql.connection(), from_s, all),
                           plugin("clickhousewriter", clickhouse.connection(),
                                  R"("table": [")" + table + "\"]",
                                  all + (table == "direct" ? "" : R"(, "preSql": ["SELECT 1"])")),
                           ""));
  }
  project.add("rounded",
              job(plugin("postgresqlreader", postgres.connection(), from_s, R"("column": ["*"])"),
                  plugin("mysqlwriter", mysql.connection(), R"("table": ["d"])",
                         R"("column": ["*"], "writeMode": "update")"),
                  ""));
  const auto clock = [&](const std::string& where) {
    return job(plugin("mysqlreader", mysql.connection(), from_s,
                      R"j("column": ["now()"], "where": ")j" + where + '"'),
               plugin("postgresqlwriter", postgres.connection(), R"("table": ["clock"])",
                      R"("column": ["at"])"));
  };
  project.add("clock", clock("at < CURDATE() AND id = ${current_date}"));
  project.add(
      "old",
      job(plugin("postgresqlreader", postgres.connection(), from_s, R"("column": ["id"])"),
          plugin("mysqlwriter", mysql.connection(), R"("table": ["old"])", R"("column": ["id"])")));
  project.convert_and_log_in({mysql.connection(), postgres.connection(), clickhouse.connection()},
                             {"--timezone", "Asia/Tokyo"});
  project.environment["current_date"] = "1";

  CHECK_THAT(project.succeed({"load", "direct", "by_heap", "rounded", "clock"}),
             !Contains("rejected"));
  for (const std::string table : {"direct", "by_heap"}) {
    CHECK(clickhouse.lines("SELECT * FROM " + table + " ORDER BY id") ==
          Strings{"1|7||2.34|2026-01-01 00:00:00", "2|5|x|0|1970-01-01 00:00:00"});
    CHECK_THAT(clickhouse.value("SHOW CREATE TABLE " + table), !Contains("Nullable"));
  }
  CHECK(mysql.value("SELECT * FROM d") == "1|2.35|a  |true");
  CHECK(postgres.value(
            "SELECT count(*) FROM clock WHERE abs(extract(epoch FROM now() - at)) < 600") == "1");
  CHECK_THAT(project.read("transforms/clock.xml"), Contains("CAST(CONVERT_TZ(now()"));

  CHECK_THAT(project.fail_with(1, {"load", "old"}), Contains("MyISAM"));
  project.write("transforms/old.xml", replace_all(project.read("transforms/old.xml"),
                                                  "mode=", R"(engine="InnoDB" mode=)"));
  project.succeed({"load", "old"});

  Converted unclear;
  unclear.add("recent", clock("at > NOW() - INTERVAL 1 DAY"));
  CHECK_THAT(unclear.convert({"--timezone", "Asia/Tokyo"}).err,
             Contains("reckons with NOW()") && Contains("UTC_TIMESTAMP()"));
}

TEST_CASE("a job's columns go by position, from any reader", "[datax]") {
  const AnyDatabase mysql(System::MariaDb);
  const AnyDatabase postgres(System::Postgres);
  const AnyDatabase sqlite(System::Sqlite);
  mysql.execute({"CREATE TABLE part_08 (a INT, b VARCHAR(9))", "CREATE TABLE part_09 LIKE part_08",
                 "CREATE TABLE part_10 LIKE part_08",
                 "INSERT INTO part_08 VALUES (1, 'Bob'), (2, 'ann')",
                 "INSERT INTO part_09 VALUES (3, NULL)", "INSERT INTO part_10 VALUES (4, 'bob')",
                 "CREATE TABLE merged (id INT PRIMARY KEY, name VARCHAR(9), kept INT DEFAULT 7)",
                 "INSERT INTO merged VALUES (1, 'old', 1)"});
  postgres.execute({"CREATE TABLE swapped (b INT, a TEXT)",
                    "CREATE TABLE shards (id INT, name TEXT)",
                    "CREATE TABLE people (id INT, name TEXT)",
                    "INSERT INTO people VALUES (1, 'Ann'), (2, 'Bob')"});
  sqlite.execute({"CREATE TABLE lines (born DATE, code TEXT, price TEXT, tag TEXT)",
                  "CREATE TABLE made (n INT, word TEXT, dice INT)"});
  const auto from_mysql = [&](const std::string& place, const std::string& more) {
    return plugin("mysqlreader", mysql.connection(), place, more);
  };
  const auto into = [&](const AnyDatabase& db, const std::string& table, const std::string& more) {
    return plugin("rdbmswriter", db.connection(), R"("table": [")" + table + "\"]", more);
  };

  Converted project;
  project.write(
      "in/a.txt",
      "code|unused|born|price\n007|x|31/01/1990|99999999999999.99\n\\N|y|01/02/1991|1.5\n");
  project.add(
      "swapped",
      job(from_mysql(R"("table": ["part_08"])", R"("column": ["*"], "splitPk": "b")"),
          into(postgres, "public.swapped", R"("column": ["*"])"), R"("speed": {"channel": "2"})"));
  project.add("shards", job(from_mysql(R"("table": ["part_[08-10]"])",
                                       R"("column": ["a", "b"], "where": "a >= ${least}")"),
                            into(postgres, "Shards", R"("column": ["ID", "name"])")));
  project.add("merged",
              job(plugin("postgresqlreader", postgres.connection(),
                         R"("querySql": ["select id + 0, upper(name) from ${people};"])",
                         R"("fetchSize": 10)"),
                  into(mysql, "merged", R"("column": ["id", "name"], "writeMode": "update")")));
  project.add(
      "lines",
      job(fmt::format(
              R"({{"name": "txtfilereader", "parameter": {{"path": ["{}"], "fieldDelimiter": "|", "skipHeader": "true", "nullFormat": "\\N", "column": [
      {{"index": 2, "type": "date", "format": "dd/MM/yyyy"}}, {{"index": 0, "type": "string"}}, {{"index": 3, "type": "double"}}, {{"type": "string", "value": "it's"}}]}}}})",
              project.path("in").string()),
          into(sqlite, "lines", R"("column": ["born", "code", "price", "tag"])")));
  project.add(
      "made",
      job(R"({"name": "streamreader", "parameter": {"sliceRecordCount": 50, "column": [{"type": "long", "value": 5}, {"type": "string", "random": "3, 3"}, {"type": "long", "random": "1, 2"}]}})",
          into(sqlite, "made", R"("column": ["n", "word", "dice"])"),
          R"("speed": {"channel": 2})"));
  project.add("counted",
              job(from_mysql(R"("table": ["part_08"])", R"("column": ["a", "1", "null"])"),
                  R"({"name": "streamwriter", "parameter": {"print": true}})"));
  project.add(
      "dump",
      job(from_mysql(R"("table": ["part_09"])",
                     R"("column": ["a", "b", "'$$ \"'"], "where": "a >= $least")"),
          fmt::format(
              R"({{"name": "txtfilewriter", "parameter": {{"path": "{}", "fileName": "d", "writeMode": "nonConflict", "fieldDelimiter": ";", "header": ["x", "y", "z"]}}}})",
              project.path("out").string())));
  project.convert_and_log_in({mysql.connection(), postgres.connection()},
                             {"--param", "people=people"});
  project.environment["least"] = "2";

  CHECK_THAT(project.succeed({"load"}), Contains("counted: 2 rows read"));
  CHECK(postgres.lines("SELECT b, a FROM swapped ORDER BY b") == Strings{"1|Bob", "2|ann"});
  CHECK(postgres.lines("SELECT * FROM shards ORDER BY id") == Strings{"2|ann", "3|NULL", "4|bob"});
  CHECK(mysql.lines("SELECT * FROM merged ORDER BY id") == Strings{"1|ANN|1", "2|BOB|7"});
  CHECK(sqlite.lines("SELECT * FROM lines ORDER BY born") ==
        Strings{"1990-01-31|007|99999999999999.99|it's", "1991-02-01|NULL|1.5|it's"});
  CHECK(
      sqlite.value("SELECT count(*), sum(n), min(length(word)), min(dice), max(dice) FROM made") ==
      "100|500|3|1|2");

  project.environment["PATH"] = built_program("dimsmith").parent_path().string() + ":/usr/bin:/bin";
  const auto dump = [&] {
    return Process({"/bin/sh", project.path("exports/dump.sh")}, project.environment).wait();
  };
  const Outcome first = dump();
  INFO(first.err);
  CHECK(project.read("out/d") == "x;y;z\n3;null;$$ \"\n");
  CHECK_THAT(dump().err, Contains("exists already"));
}

TEST_CASE("convert refuses all at once, and adds to a project without harm", "[datax][convert]") {
  const Connection shop{.scheme = "mysql",
                        .host = "127.0.0.1",
                        .port = 1,
                        .user = "etl",
                        .password = "pa$sword1",
                        .database = "shop"};
  const auto reader = [&](const std::string& more) {
    return plugin("mysqlreader", shop, R"("table": ["t"])", R"("column": ["a"])" + more);
  };
  const auto writer = [&](const std::string& more) {
    return plugin("mysqlwriter", shop, R"("table": ["u"])", more);
  };
  const std::string plain = writer(R"("column": ["a"])");

  Converted bad;
  bad.add("good", job(reader(""), plain));
  bad.add("one", job(reader(R"(, "mandatoryEncoding": "GBK")") +
                         R"(, "transformer": [{"name": "dx_groovy"}])",
                     R"({"name": "hdfswriter", "parameter": {"path": "/"}})"));
  bad.add("two", job(reader(R"j(, "where": "a IN (${ids})")j"),
                     writer(R"("column": ["a"], "writeMode": "insert ignore")")));
  bad.add("three", job(reader(""), writer(R"("column": ["a", "b"])")));
  bad.add("cut", "{\n\"password\": \"pa$sword1\" x");
  bad.add("deep", std::string(200, '['));
  bad.add("huge", std::string(17 << 20, ' '));
  bad.add("other", R"({"name": "package"})");
  bad.files.insert(bad.files.end(), {bad.path("missing.json"), bad.path("job.yaml")});
  const Outcome refused = bad.convert();
  CHECK(refused.exit_code == 1);
  for (const char* cause :
       {"'reader.parameter.mandatoryEncoding' is not supported", "transformer 'dx_groovy'",
        "writer 'hdfswriter'", "${ids} is pasted", "writeMode 'insert ignore'",
        "the reader has 1 column, and the writer 2", "cut.json: malformed JSON in line 2",
        "limit of 100", "limit of 16 MiB", "no DataX or DataWorks job", "missing.json",
        "job.yaml: its name must end in"}) {
    CHECK_THAT(refused.err, Contains(cause));
  }
  CHECK_THAT(refused.out + refused.err, !Contains("sword"));
  CHECK(!fs::exists(bad.path("transforms")));
  CHECK(!fs::exists(bad.path("dimsmith.xml")));

  Converted project;
  const std::string own =
      "<project>\n  <!-- mine -->\n  <connection name=\"crm\" url=\"mysql://x@db/crm\" "
      "password=\"${SHOP_PASSWORD}\"/>\n";
  project.write("dimsmith.xml", own + "</project>\n");
  project.add("first", job(reader(""), plain));
  CHECK_THAT(project.convert({"--json"}).out, Contains("SHOP_PASSWORD_2") && !Contains("sword"));
  const std::string settings = project.read("dimsmith.xml");
  CHECK_THAT(settings,
             Catch::StartsWith(own) && Contains("${SHOP_PASSWORD_2}") && !Contains("pa$"));
  CHECK(project.read("transforms/first.xml") ==
        "<transform>\n"
        "  <source name=\"t\" connection=\"shop\" table=\"t\" columns=\"a\"/>\n"
        "  <table connection=\"shop\" name=\"u\" mode=\"append\" values=\"convert\"/>\n"
        "</transform>\n");

  project.write("transforms/first.xml",
                R"(<transform name="taken"><select>SELECT 1</select></transform>)");
  CHECK_THAT(project.convert().err, Contains("nothing is overwritten"));
  project.files.clear();
  Connection another = shop;
  another.database = "stock";
  project.add(
      "taken",
      job(plugin("mysqlreader", another, R"("table": ["t"])", R"("column": ["a"])"), plain));
  CHECK_THAT(project.convert().err, Contains("the project would not open"));
  CHECK(!fs::exists(project.path("transforms/taken.xml")));
  project.files.clear();
  project.add("second", job(reader(""), plain));
  CHECK(project.convert().exit_code == 0);
  CHECK(project.read("dimsmith.xml") == settings);
  CHECK_THAT(project.read("transforms/first.xml"), Contains("SELECT 1"));
}

}  // namespace
}  // namespace dimsmith::test
