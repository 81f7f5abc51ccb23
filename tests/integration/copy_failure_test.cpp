// A copy that is killed or cut off, and then run again, leaves each row exactly once.

#include <csignal>
#include <random>
#include <thread>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/copy_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

constexpr int kCopiedRows = 3000;

/// Copies a day's rows into a table that has the first day's.
struct Days : CopyProject {
  Days(std::optional<System> target, std::string its_mode)
      : CopyProject(System::MariaDb, target), mode(std::move(its_mode)) {
    from.execute(
        {fmt::format("CREATE TABLE s AS SELECT seq AS id, seq DIV {0} AS day FROM seq_0_to_{1}",
                     kCopiedRows, 2 * kCopiedRows - 1)});
    start_over();
  }

  void set_day(int day) const {
    set_copy(fmt::format(R"(mode="{}" batch-rows="1000" {} {})", mode,
                         mode == "upsert" ? R"(key="id")" : "",
                         to.is_clickhouse() ? R"(partition-by="id % 4")" : ""),
             "", fmt::format(R"(table="s" where="day = {}")", day));
  }

  void start_over() const {
    to.execute({"DROP TABLE IF EXISTS t"});
    set_day(0);
    copy();
    set_day(1);
  }

  /// "rows|distinct rows|of the first day".
  std::string contents() const {
    return to.value(
        "SELECT count(*) AS n, count(DISTINCT id) AS ids, count(NULLIF(day, 1)) AS old FROM t");
  }
  std::string complete() const {
    return fmt::format("{0}|{0}|{1}", mode == "replace" ? kCopiedRows : 2 * kCopiedRows,
                       mode == "replace" ? 0 : kCopiedRows);
  }

  /// After a disturbed run, runs again unless that one said that it was done.
  void check_recovery(const Outcome& outcome) const {
    INFO(to.connection().scheme << " " << mode << ": " << outcome.out << outcome.err);
    if (!to.is_clickhouse() || mode != "append") {
      const std::string found = contents();
      REQUIRE((found == complete() || found == fmt::format("{0}|{0}|{0}", kCopiedRows)));
    }
    const bool said_done = contains(outcome.out, "rows read");
    if (!said_done) copy();
    REQUIRE(contents() == complete());
    if (!said_done) REQUIRE(to.tables() == "t");
    if (said_done) copy();  // Its receipt may be left.
    start_over();
  }

  std::string mode;
};

}  // namespace

TEST_CASE("a copy that is killed and run again leaves each row once", "[copy][kill]") {
  const Days project(GENERATE(values(kCopyTargets)), GENERATE("append", "replace", "upsert"));
  const Stopwatch stopwatch;
  project.copy();
  const double seconds = stopwatch.seconds();
  project.start_over();
  std::mt19937 random(3);
  for (int round = 0; round < rounds("DIMSMITH_KILLS", 6) / 3; ++round) {
    const auto load = project.start({"load"});
    std::this_thread::sleep_for(std::chrono::duration<double>(
        seconds * std::sqrt(std::uniform_real_distribution(0.0, 1.0)(random))));
    load->signal(SIGKILL);
    project.check_recovery(load->wait());
  }
}

TEST_CASE("an append whose source or target is cut off, run again, leaves each row once",
          "[copy][cut]") {
  const Days project(
      GENERATE(as<std::optional<System>>{}, std::nullopt, System::MariaDb, System::Postgres),
      "append");
  // With a materialized view, the rows cannot move as parts.
  const bool has_view = project.to.is_clickhouse() && GENERATE(false, true);
  FaultyLink source(project.from.connection());
  FaultyLink target(project.to.connection());
  project.connect(source.connection(), target.connection());
  std::mt19937 random(4);
  uint64_t bytes = 0;
  for (int round = 0; round <= rounds("DIMSMITH_CUTS", 6); ++round) {
    if (has_view)
      project.to.execute({"CREATE MATERIALIZED VIEW default.`" + project.to.connection().database +
                          "` ENGINE = Null AS SELECT id FROM t"});
    // The first round measures, the second cuts the source, and the others the last few statements.
    source.fail_after(round == 1 ? 10'000 : FaultyLink::kNever);
    target.fail_after(round < 2 ? FaultyLink::kNever
                                : bytes - random() % std::min<uint64_t>(bytes, 12'000));
    const Outcome outcome = project.run({"load"});
    if (round == 0) bytes = target.bytes_passed();
    if (round == 1) CHECK_THAT(outcome.err, Catch::Contains("source 's'"));
    source.fail_after(FaultyLink::kNever);
    target.fail_after(FaultyLink::kNever);
    if (has_view)
      project.to.execute({"DROP VIEW default.`" + project.to.connection().database + "`"});
    project.check_recovery(outcome);
  }
}

TEST_CASE("tables that were appended before another failed are not appended again", "[copy]") {
  const CopyProject project(System::Sqlite, GENERATE(values(kCopyTargets)));
  project.from.execute({"CREATE TABLE a (n INT)", "CREATE TABLE b (n TEXT)",
                        "INSERT INTO a VALUES (1), (1)", "INSERT INTO b VALUES ('x')"});
  project.to.create("b", "n INT");
  project.set_copy(R"(mode="append")", "", R"(tables="*")");
  CHECK_THAT(project.refused_copy(), Catch::Contains("1 of 2 tables failed") &&
                                         Catch::Contains("table 'b': column 'n' holds 'x'"));
  project.from.execute({"UPDATE b SET n = '1'"});
  CHECK(project.copy() == "3 1 0 0");
  CHECK(project.copy() == "3 3 0 0");
  CHECK(project.to.value("SELECT count(*) FROM a") == "4");
}

TEST_CASE("two upserts of one ClickHouse table take turns", "[copy]") {
  const Days project(kClickHouse, "upsert");
  project.set_copy(R"(mode="upsert" key="id")", "<before>SELECT sleep(0.3)</before>",
                   R"(table="s" where="id = ${ID}")");
  const std::array loads = {project.start({"load", "--param", "ID=5000"}),
                            project.start({"load", "--param", "ID=5001"})};
  for (const auto& load : loads) CHECK(load->wait().exit_code == 0);
  CHECK(project.contents() == "3002|3002|3000");
}

}  // namespace dimsmith::test
