// Dictionaries of a dimension's versions, and of ranges.

#include <cstdlib>

#include <catch2/catch.hpp>

#include "support/dimension_project.h"
#include "support/published.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// The tables of MySQL's sample database that the test reads, with rows of the same number and
/// kind.
void imitate_sakila(const TestDatabase& db) {
  db.execute(
      {"CREATE TABLE address (address_id SMALLINT UNSIGNED PRIMARY KEY, address VARCHAR(50) "
       "NOT NULL) SELECT seq AS address_id, CONCAT(seq, ' Mill Lane') AS address "
       "FROM seq_1_to_603",
       "CREATE TABLE customer (customer_id SMALLINT UNSIGNED PRIMARY KEY, last_name "
       "VARCHAR(45) NOT NULL, address_id SMALLINT UNSIGNED NOT NULL, active BOOL NOT NULL) "
       "SELECT seq AS customer_id, MD5(seq) AS last_name, seq + 4 AS address_id, "
       "seq % 40 > 0 AS active FROM seq_1_to_599",
       "CREATE TABLE rental SELECT seq AS rental_id, 1 + CRC32(seq) % 599 AS customer_id, "
       "TIMESTAMP '2005-05-24 22:53:30' + INTERVAL seq * 491 SECOND AS rental_date "
       "FROM seq_1_to_16044"});
}

void load_sakila(const TestDatabase& db, const fs::path& folder) {
  const Connection& server = db.connection();
  const ScratchFolder scratch(fs::temp_directory_path());
  const fs::path script = scratch.path() / "sakila.sql";
  write_atomically(script,
                   replace_all(read_file(folder / "sakila-schema.sql"), "sakila", server.database) +
                       replace_all(read_file(folder / "sakila-data.sql"), "USE sakila;", ""));
  const Outcome loaded =
      Process({"mariadb", "--no-defaults", "--user=root", "--host=" + server.host,
               fmt::format("--port={}", server.port), "--execute=source " + script.string()})
          .wait();
  REQUIRE(loaded.err.empty());
  db.execute({"USE " + server.database});
}

/// Moves, renames, closes and brings back some customers, among them that one.
void edit_customers(const TestDatabase& db, int night, const std::string& renter) {
  db.execute(
      {fmt::format("UPDATE customer SET address_id = 1 + (address_id + 7) % 250 "
                   "WHERE customer_id % 9 = {} OR customer_id = {}",
                   night, renter),
       fmt::format("UPDATE address SET address = CONCAT(address, 'é') WHERE address_id % 11 = {}",
                   night),
       fmt::format("UPDATE customer SET active = NOT active WHERE customer_id % 20 IN ({}, {})",
                   night, night - 2)});
}

std::string second_of(const std::string& time) {
  return std::to_string(parse_time(time).value() / kSecond);
}

/// Versions from events: key 1 has one that lasts half a second, and is closed for a day.
constexpr const char* kEvents = R"(
  SELECT id, 'k' || toString(id) AS code, name, toDateTime64(at, 6, 'UTC') AS at, gone
  FROM values('id Int32, name String, at String, gone UInt8',
    (1, 'a', '1950-01-01 00:00:00', 0), (1, 'b', '2026-01-02 00:00:00', 0),
    (1, 'brief', '2026-01-03 00:00:00.25', 0), (1, 'c', '2026-01-03 00:00:00.75', 0),
    (1, '', '2026-01-04 00:00:00', 1), (1, 'd', '2026-01-05 00:00:00', 0),
    (2, 'ancient', '1950-01-01 00:00:00', 0), (2, '', '1960-01-01 00:00:00', 1),
    (3, 'x', '2026-01-02 00:00:00', 0), (3, 'future', '2150-01-01 00:00:00', 0)))";

std::string events_dimension(const std::string& key) {
  return fmt::format(R"(<dimension key="{}" input="changes" effective="at" deleted="gone"/>)", key);
}

/// The seconds around each of key 1's changes.
std::string event_seconds() {
  return join(spell_each(Strings{"1970-01-01", "2026-01-01 23:59:59", "2026-01-02", "2026-01-03",
                                 "2026-01-03 00:00:01", "2026-01-03 23:59:59", "2026-01-04",
                                 "2026-01-04 23:59:59", "2026-01-05", "2105-12-31"},
                         second_of));
}
constexpr const char* kAtEventSeconds = "a|a|b|b|c|c|||d|d";

}  // namespace

TEST_CASE("every rental's history lookup equals the same lookup in SQL", "[dictionary][sakila]") {
  const TestDatabase db(System::MariaDb);
  const char* sakila = std::getenv("DIMSMITH_SAKILA");
  sakila != nullptr ? load_sakila(db, sakila) : imitate_sakila(db);
  const Published project(true, db.xml("db") + ClickHouseServer::recent().project_xml("recent"));
  project.write("transforms/people.xml", R"(<transform>
    <source name="customer" connection="db" table="customer"/>
    <source name="address" connection="db" table="address"/>
    <select>SELECT c.customer_id, c.last_name, a.address
      FROM customer c JOIN address a ON a.address_id = c.address_id WHERE c.active</select>
    <dimension connection="db" table="d" key="customer_id"/></transform>)");
  project.set_dictionary(R"(rows="history")");
  project.run_status({"--at", "2005-05-01 00:00:00"});
  for (int night = 1; night <= 6; ++night) {
    // Each night is the very second of a rental by a customer who moves then.
    const Strings rental = split(
        db.value(fmt::format("SELECT rental_date, customer_id FROM rental WHERE rental_id = {}",
                             night * 2500)),
        '|');
    edit_customers(db, night, rental[1]);
    REQUIRE(project.run_status({"--at", rental[0]}) == "reloaded");
  }

  db.execute({"CREATE INDEX by_key ON d (customer_id)",
              "CREATE TABLE probe (n SERIAL) SELECT customer_id, rental_date AS t FROM rental "
              "UNION ALL SELECT customer_id, edge + INTERVAL step SECOND FROM "
              "(SELECT customer_id, time_start AS edge FROM d UNION SELECT customer_id, time_end "
              "FROM d) AS edges, (SELECT -1 AS step UNION SELECT 0 UNION SELECT 1) AS steps "
              "WHERE YEAR(edge) = 2005"});
  const std::string from =
      "FROM probe p LEFT JOIN d ON d.customer_id = p.customer_id AND time_start <= t AND "
      "t < time_end";
  const Strings expected =
      db.lines("SELECT n, COALESCE(address, ''), COALESCE(tk, 0) " + from + " ORDER BY n");
  CAPTURE(expected.size(), db.value("SELECT COUNT(*) FROM d"));
  REQUIRE(expected.size() > 17'000);
  REQUIRE(std::stoi(db.value("SELECT SUM(t = time_start) " + from)) > 500);
  REQUIRE(std::stoi(db.value("SELECT SUM(tk IS NULL) " + from)) > 500);
  const std::string probes =
      join(db.lines("SELECT CONCAT_WS(',', n, customer_id, TIMESTAMPDIFF(SECOND, '1970-01-01', t)) "
                    "FROM probe"),
           "\n");
  for (const ClickHouseServer* server :
       {&project.server, &std::as_const(ClickHouseServer::recent())}) {
    const std::string table = project.name + "_probe";
    server->query("CREATE TABLE " + table + " (n UInt64, id UInt64, t UInt32) ENGINE = Memory");
    server->query("INSERT INTO " + table + " FORMAT CSV\n" + probes);
    const Strings found = split(
        server->query(fmt::format(
            "SELECT concat(toString(n), '|', dictGetString('{0}', 'address', id, toDateTime(t)), "
            "'|', toString(dictGetInt64('{0}', 'tk', id, toDateTime(t)))) FROM {1} ORDER BY n",
            project.name, table)),
        '\n');
    REQUIRE(found.size() == expected.size());
    const auto [ours, theirs] = std::ranges::mismatch(found, expected);
    if (ours != found.end()) CHECK(*ours == *theirs);
  }
}

TEST_CASE("history, latest and versions of events", "[dictionary]") {
  const Published project(GENERATE(true, false));
  const bool old = project.server.takes_xml();
  project.transform("events", kEvents, events_dimension("id"));
  const std::string history = project.define("history", R"(from="events" rows="history")");
  const std::string latest = project.define("latest", R"(from="events" rows="latest")");
  const std::string versions = project.define("versions", R"(from="events" rows="versions")");
  const std::string current = project.define("current", R"(from="events")");
  const std::string always = project.define("always", R"(from="people" rows="history")");
  CHECK_THAT(project.succeed({"plan", latest}), Contains(latest + ": planned, 3 rows"));
  project.run_status();

  const auto at = [&](const std::string& dictionary, int id, const std::string& point) {
    return project.lookup(dictionary, "name", fmt::format("toUInt64({}), {}", id, point));
  };
  CHECK(project.answers(at(history, 1, "toDateTime(x)"), event_seconds()) == kAtEventSeconds);
  CHECK(project.answers(at(history, 2, "toDateTime(x)"), "0, 1") == "|");
  CHECK(project.answers(at(history, 3, "toDateTime(x)"), "0, 4294967295") == "|x");
  CHECK(project.answers(at(always, 1, "toDateTime(x)"), "0, 4294967295") == "Ann|Ann");
  CHECK(project.answers(project.lookup(latest, "name", "toUInt64(x)"), "1, 2, 3, 4") ==
        "d|ancient|future|");
  CHECK(project.answers(project.lookup(current, "name", "toUInt64(x)"), "1, 2, 3") == "d||future");
  CHECK(project.live("element_count", "_versions") == "8");
  const std::string tk = project.lookup(history, "tk", "toUInt64(1), toDateTime(x)", "Int64");
  CHECK(project.answers(project.lookup(versions, "name", "toUInt64(" + tk + ")"),
                        event_seconds()) == kAtEventSeconds);
  CHECK(project.answers(project.lookup(versions, "time_start", "toUInt64(" + tk + ")"),
                        second_of("2026-01-03 00:00:01")) == "2026-01-03 00:00:00.750000");
  CHECK(project.run_status() == "unchanged");
  if (old) return;

  const std::string exact = "toDateTime64(x, 6, 'UTC')";
  CHECK(project.answers(at(history, 1, exact),
                        "'1949-12-31 23:59:59.999999', '1950-01-01', '2026-01-03 00:00:00.249999', "
                        "'2026-01-03 00:00:00.25', '2026-01-03 00:00:00.749999', "
                        "'2026-01-03 00:00:00.75'") == "|a|b|brief|brief|c");
  CHECK(project.answers(at(history, 2, exact), "'1959-12-31 23:59:59', '1960-01-01'") ==
        "ancient|");
  CHECK(project.answers(at(history, 3, exact), "'2149-12-31 23:59:59', '2150-01-01'") ==
        "x|future");
  CHECK(project.answers(at(always, 1, exact),
                        "'1900-01-01', '2199-12-31 23:59:58', '2199-12-31 23:59:59'") ==
        "Ann|Ann|");
  CHECK(project.succeed({"sql", fmt::format("SELECT dictGet('{}', 'name', 1, toDateTime('{}'))",
                                            history, january(2))}) == "b\n");
}

TEST_CASE("history by a string or a composite key", "[dictionary]") {
  const Published project(GENERATE(true, false));
  project.transform("coded", kEvents, events_dimension("code"));
  project.transform("paired", kEvents, events_dimension("code,id"));
  const std::string coded = project.define("coded", R"(from="coded" rows="history")");
  const std::string paired = project.define("paired", R"(from="paired" rows="history")");
  const std::string latest = project.define("latest", R"(from="paired" rows="latest")");
  const std::string versions = project.define("versions", R"(from="paired" rows="versions")");
  if (project.server.takes_xml()) {
    CHECK_THAT(project.refused(), Contains("has ranges only by one integer") &&
                                      Contains("(code)") && Contains("(code, id)"));
  } else {
    project.run_status();
    CHECK(project.answers(project.lookup(coded, "name", "'k1', toDateTime(x)"), event_seconds()) ==
          kAtEventSeconds);
    CHECK(project.answers(project.lookup(paired, "name", "('k1', 1), toDateTime(x)"),
                          event_seconds()) == kAtEventSeconds);
  }
  CHECK(project.answers(project.lookup(latest, "name", "('k2', toInt32(x))"), "1, 2") ==
        "|ancient");
  CHECK(project.answers(project.lookup(versions, "code", "toUInt64(x)"), "1, 9") == "k1|");
}

TEST_CASE("ranges that a source already holds", "[dictionary]") {
  const Published project(GENERATE(true, false));
  project.transform("spans", R"(
    SELECT id, name, a, b, toDate32('2026-01-01') + a AS day_a, toDate32('2026-01-01') + b AS day_b,
           toDateTime(1000000 + a, 'UTC') AS time_a, toDateTime(1000000 + b, 'UTC') AS time_b
    FROM values('id UInt8, name String, a Nullable(Int32), b Nullable(Int32)',
      (1, 'low', NULL, 0), (1, 'mid', 1, 3), (1, 'high', 5, NULL)))");
  struct Kind {
    std::string range, point;
  };
  const std::vector<Kind> kinds = {{"a,b", "toInt64(x)"},
                                   {"day_a,day_b", "toDate('2026-01-01') + x"},
                                   {"time_a,time_b", "toDateTime(1000000 + x)"}};
  for (size_t i = 0; i < kinds.size(); ++i) {
    for (const std::string end : {"exclusive", "inclusive"}) {
      project.define(
          end + std::to_string(i),
          fmt::format(R"(from="spans" key="id" range="{}" range-end="{}")", kinds[i].range, end));
    }
  }
  project.run_status();
  for (size_t i = 0; i < kinds.size(); ++i) {
    const auto answers = [&](const std::string& end) {
      return project.answers(project.lookup(fmt::format("{}_{}{}", project.name, end, i), "name",
                                            "toUInt64(1), " + kinds[i].point),
                             "-9999, -1, 0, 1, 2, 3, 4, 5, 9999");
    };
    INFO(kinds[i].range);
    CHECK(answers("exclusive") == "low|low||mid|mid|||high|high");
    CHECK(answers("inclusive") == "low|low|low|mid|mid|mid||high|high");
  }

  // ClickHouse would pick one of two ranges without a word.
  project.transform("overlap", "SELECT 7 AS id, number AS a, a + 2 AS b, 1 AS c FROM numbers(2)");
  const std::string overlap = project.define("overlap", R"(from="overlap" key="id" range="a,b")");
  const std::string texts = project.define("texts", R"(from="spans" key="id" range="name,b")");
  CHECK_THAT(project.fail_with(3, {"run", overlap, texts}),
             Contains("is in ranges that overlap, or NULL: (7)") &&
                 Contains("a range is two integers, dates or date-times, but 'name' is String"));
}

}  // namespace dimsmith::test
