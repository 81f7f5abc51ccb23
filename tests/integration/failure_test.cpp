// Whatever goes wrong, a load leaves the old rows or the new, and the next one needs no help.

#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/registry.h"
#include "support/dimension_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// A dimension of 3,000 keys whose every night inserts, versions, overwrites and closes some, and
/// now and then adds a column.
class Nights : public DimensionProject {
 public:
  using DimensionProject::DimensionProject;

  void set_night(int night) const {
    Strings extra;
    for (int i = 0; i < night; i += 2) extra.push_back(fmt::format(", {0} AS extra{0}", i));
    set_select(
        fmt::format("SELECT toInt32(number) AS id, toString(if(id % 3 = 0, {0}, 0)) AS name, "
                    "toInt32(if(id % 5 = 0, {0}, 0)) AS phone{1} FROM numbers({0} * 20, 3000)",
                    night, join(extra, "")),
        R"(key="id")", R"(<column name="phone" on-change="overwrite"/>)");
  }

  static Strings load_of(int night) { return {"load", "--at", january(night + 1)}; }

  /// All that a reader could see, but for the tks and for columns that no load has filled yet.
  Strings contents() const {
    if (!open_target(db.connection(), Access::Read)->describe("d")) return {};
    Strings lines = db.lines("SELECT * FROM d ORDER BY id, version");
    for (std::string& line : lines) line = replace_all(line.substr(line.find('|')), "|NULL", "");
    return lines;
  }

  void start_over() const {
    db.execute({"DROP TABLE IF EXISTS d", "DROP TABLE IF EXISTS dimsmith_loads"});
  }
};

/// Plays three nights undisturbed, then again and again with `disturb` running each load first.
void check_all_or_nothing(const Nights& project, int count,
                          const std::function<void(int night)>& measured,
                          const std::function<Outcome(int night)>& disturb) {
  constexpr int kNights = 3;
  std::vector<Strings> expected = {{}};
  for (int night = 0; night < kNights; ++night) {
    project.set_night(night);
    measured(night);
    expected.push_back(project.contents());
  }
  for (int round = 0; round < count; ++round) {
    const int night = round % kNights;
    INFO(project.db.system_name() << ", round " << round);
    if (night == 0) project.start_over();
    project.set_night(night);
    const Outcome outcome = disturb(night);
    INFO(outcome.err);
    const Strings found = project.contents();
    REQUIRE((found == expected[night + 1] || (found == expected[night] && outcome.exit_code != 0)));
    project.succeed(Nights::load_of(night));
    const Strings after = project.contents();
    const auto [wrong, right] = std::ranges::mismatch(after, expected[night + 1]);
    REQUIRE((wrong == after.end() ? "" : *wrong) ==
            (right == expected[night + 1].end() ? "" : *right));
  }
}

/// A loaded dimension over a table, which the test then fails to load again.
struct Loaded : DimensionProject {
  Loaded() : DimensionProject(System::MariaDb) {
    db.execute({"CREATE TABLE s AS SELECT seq AS id, md5(seq) AS name FROM seq_1_to_20000"});
    set_table_source();
    write("dictionaries/t.xml", R"(<dictionary from="t"/>)");
    succeed({"run", "--at", january(1)});
    db.execute({"UPDATE s SET name = 'new' WHERE id = 1"});
  }

  void connect_through(const Connection& connection, const std::string& attributes = {}) const {
    write("dimsmith.xml",
          "<project>" + TestDatabase::xml(connection, "db", attributes) + "</project>");
  }

  /// Gives the one message of a failed run, after checking that nothing changed.
  std::string message_of(const Outcome& outcome) const {
    CHECK(outcome.exit_code == 1);
    CHECK(split(trim(outcome.err), '\n').size() == 1);
    CHECK_THAT(outcome.err + outcome.out, !Contains("secret") && !Contains("Exception"));
    CHECK(db.value("SELECT count(*), max(version), min(time_end) FROM d") ==
          "20000|1|2199-12-31 23:59:59");
    CHECK(succeed({"sql", "SELECT count(), countIf(name = 'new') FROM dictionary('t')"}) ==
          "20000\t0\n");
    return outcome.err;
  }

  std::string failed_run() const { return message_of(run({"run", "--json"})); }
};

}  // namespace

TEST_CASE("a run that cannot work says why in one line and changes nothing", "[failure]") {
  const Loaded project;
  Connection connection = project.db.connection();
  connection.password = "wrong-secret";
  project.connect_through(connection);
  CHECK_THAT(project.failed_run(), Contains("connection 'db'") && Contains("Access denied"));

  connection.port = free_port();
  project.connect_through(connection);
  CHECK_THAT(project.failed_run(), Contains("connection 'db'") && Contains("Can't connect"));

  FaultyLink link(project.db.connection());
  project.connect_through(link.connection(), R"(timeout="1s" connect-timeout="1s")");
  for (const uint64_t bytes : {0, 300'000}) {
    link.fail_after(bytes, FaultyLink::Fault::Stall);
    CHECK_THAT(project.failed_run(), Contains("connection 'db'") && Contains("silent"));
  }
  link.fail_after(300'000);
  CHECK_THAT(project.failed_run(), Contains("connection 'db'") && Contains("Lost connection"));

  project.connect_through(project.db.connection());
  const Outcome disk_full =
      Process({"prlimit", "--fsize=100000", built_program("dimsmith"), "-C", project.path(), "run"})
          .wait();
  CHECK_THAT(project.message_of(disk_full),
             Contains(".dimsmith/tmp") && Contains("File too large"));

  const auto with_select = [&](const std::string& select) {
    project.set_transform(R"(<source name="s" connection="db" table="s"/>)"
                          "\n<select>" +
                          select + "</select>");
    return project.failed_run();
  };
  CHECK_THAT(with_select("SELECT id, nam FROM s"),
             Contains("transforms/t.xml:2") && Contains("`nam`"));
  CHECK_THAT(with_select("SELECT id, name FROM s WHERE"),
             Contains("transforms/t.xml:2") && Contains("Syntax error"));
  CHECK_THAT(with_select("SELECT id, name FROM s WHERE 0"),
             Contains("no rows") && Contains("--allow-deletes"));
  CHECK_THAT(with_select("SELECT * FROM s UNION ALL SELECT * FROM s WHERE id = 7"),
             Contains("duplicate key") && Contains("id = 7 in 2 rows"));
  CHECK_THAT(with_select("SELECT nullIf(id, 7) AS id, name FROM s"),
             Contains("column 'id' holds NULL"));
  project.set_transform(R"(<source name="s" connection="db" table="gone"/>)");
  CHECK_THAT(project.failed_run(),
             Contains("transforms/t.xml:1") && Contains("gone' doesn't exist"));
}

TEST_CASE("Ctrl-C ends a run at once, changes nothing and leaves no files", "[failure]") {
  const Loaded project;
  FaultyLink link(project.db.connection());
  project.connect_through(link.connection());
  link.fail_after(300'000, FaultyLink::Fault::Stall);
  const auto run = project.start({"run", "--json"});
  wait_until("the read to stall", [&] { return link.has_failed(); });
  run->signal(SIGINT);
  const Outcome outcome = run->wait();
  CHECK(project.message_of(outcome) == "error: interrupted; not loaded: t; not published: t\n");
  CHECK_THAT(outcome.out, Contains(R"("status":"failed")"));
  CHECK(fs::is_empty(project.path(".dimsmith/tmp")));
}

TEST_CASE("a load that is killed leaves the old rows or the new", "[failure][kill]") {
  const Nights project(GENERATE(values(kTargetSystems)));
  std::mt19937 random(1);
  std::map<int, double> seconds;
  check_all_or_nothing(
      project, rounds("DIMSMITH_KILLS", 6),
      [&](int night) {
        const Stopwatch stopwatch;
        project.succeed(Nights::load_of(night));
        seconds[night] = stopwatch.seconds();
      },
      [&](int night) {
        // The writing comes last, so later moments get more of the kills.
        const double share = std::sqrt(std::uniform_real_distribution(0.0, 1.1)(random));
        const auto load = project.start(Nights::load_of(night));
        std::this_thread::sleep_for(std::chrono::duration<double>(seconds[night] * share));
        load->signal(SIGKILL);
        return load->wait();
      });
}

TEST_CASE("a load whose connection is cut leaves the old rows or the new", "[failure][cut]") {
  const Nights project(GENERATE(System::MariaDb, System::Postgres, System::ClickHouse));
  FaultyLink link(project.db.connection());
  project.write("dimsmith.xml",
                "<project>" + TestDatabase::xml(link.connection(), "db") + "</project>");
  std::mt19937 random(2);
  std::map<int, uint64_t> bytes;
  check_all_or_nothing(
      project, rounds("DIMSMITH_CUTS", 6),
      [&](int night) {
        link.fail_after(FaultyLink::kNever);
        project.succeed(Nights::load_of(night));
        bytes[night] = link.bytes_passed();
      },
      [&](int night) {
        // Half of the cuts fall among the last few statements.
        link.fail_after(bytes[night] - random() % (random() % 2 == 0 ? bytes[night] : 2000));
        Outcome outcome = project.run(Nights::load_of(night));
        if (outcome.exit_code != 0) CHECK_THAT(outcome.err, Contains("connection 'db'"));
        link.fail_after(FaultyLink::kNever);
        return outcome;
      });
}

TEST_CASE("two loads of one table, from two folders, take turns", "[failure]") {
  const Nights first(GENERATE(values(kTargetSystems)));
  const TestProject second;
  second.write("dimsmith.xml", first.read("dimsmith.xml"));
  for (int night = 0; night < 3; ++night) {
    first.set_night(night);
    second.write("transforms/other.xml", first.read("transforms/t.xml"));
    second.write("one.csv", first.read("one.csv"));
    // Both wait for this lock, and so start at the same moment.
    auto holder = open_target(first.db.connection(), Access::Write);
    REQUIRE(holder->lock("d", 10));
    const Strings arguments = {"load", "--json", "--at", january(night + 1)};
    const std::array loads = {first.start(arguments), second.start(arguments)};
    for (const auto& load : loads) {
      wait_until("a load to wait",
                 [&] { return contains(load->err(), "waiting for another load"); });
    }
    holder.reset();
    const Strings counts =
        spell_each(loads, [](const auto& load) { return counts_in(load->wait().out); });
    CHECK(std::count(counts.begin(), counts.end(), "0 0 0 0 3000") == 1);
  }
  CHECK(
      first.db.value(
          "SELECT count(*) AS n, count(DISTINCT id) AS ids FROM d WHERE time_end > '2199-01-01'") ==
      "3000|3000");
}

}  // namespace dimsmith::test
