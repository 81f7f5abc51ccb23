// Jobs: the order of their steps, their results, and the commands around them.

#include <csignal>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/project_files.h"
#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string job_of(const std::string& steps) { return "<job>" + steps + "</job>"; }

/// A step of that name that succeeds, or with a capital letter one that fails.
std::string step(char name, const std::string& hops = "") {
  return fmt::format("<sql name='{}' {}>{}</sql>", name, hops,
                     std::isupper(name) != 0 ? "SELECT * FROM absent" : "SELECT 1");
}

TEST_CASE("a job follows its hops depth first, and the last step decides", "[job]") {
  struct Case {
    std::string steps;
    std::string ran;
    bool succeeds;
  };
  const std::vector<Case> cases = {
      {step('a') + step('b'), "ab", true},
      {step('a') + step('B') + step('c'), "aB", false},
      {step('A', "on-success='end' on-failure='b'") + step('b'), "Ab", true},
      {step('A', "on-failure='b, end'") + step('b'), "Ab", false},
      {step('a', "always='b, c'") + step('b', "always='d'") + step('c') + step('d'), "abdcd", true},
      {step('a', "always='B, c'") + step('B', "on-success='end'") + step('c'), "aBc", true},
      {step('a', "always='B, c' decides='all'") + step('B', "on-success='end'") + step('c'), "aBc",
       false},
      {"<pass name='p' always='t, c' decides='all'/><test name='t' on-success='end'>NULL</test>" +
           step('c'),
       "ptc", true},
      {step('a', "always='x, c'") + "<abort name='x'/>" + step('c'), "ax", false},
      {step('A', "on-failure='l'") + "<log name='l' message='m'/>", "Al", false},
      {step('A', "on-failure='p'") + "<pass name='p'/>", "Ap", false},
      {step('A', "always='s'") + "<succeed name='s'/>", "As", true},
      {"<test name='t'>${MODE} = 'it''s'</test><test name='u'>1 = 2</test>", "tu", false},
      {"<test name='t' on-failure='l'>1 = 2</test><log name='l' message='m'/>", "tl", true},
  };
  const TestProject project;
  std::string outer;
  for (size_t i = 0; i < cases.size(); ++i) {
    project.write(fmt::format("jobs/j{}.xml", i), job_of(cases[i].steps));
    outer += fmt::format("<run name='j{0}' job='j{0}' always='j{1}'/>", i, i + 1);
  }
  project.write("jobs/all.xml", job_of(outer + fmt::format("<succeed name='j{}'/>", cases.size())));
  const auto report =
      nlohmann::json::parse(project.succeed({"run", "--json", "--param", "MODE=it's"}));
  CHECK(report["job"] == nlohmann::json{{"name", "all"}, {"status", "ok"}});
  std::map<std::string, std::string> ran;
  std::map<std::string, std::string> statuses;
  for (const auto& each : report["steps"]) {
    ran[each["job"]] += each["step"].get<std::string>();
    statuses[each["step"]] = each["status"];
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    CAPTURE(cases[i].steps);
    CHECK(ran[fmt::format("j{}", i)] == cases[i].ran);
    CHECK((statuses[fmt::format("j{}", i)] == "ok") == cases[i].succeeds);
  }

  project.write("jobs/loop.xml", job_of("<pass name='p' always='p'/>"));
  project.write("jobs/around.xml", job_of("<run job='loop' always='s'/><succeed name='s'/>"));
  CHECK_THAT(project.fail_with(1, {"run", "around"}),
             Contains("jobs/loop.xml:1: this step has run 100 times, which is the limit"));
  CHECK_THAT(project.fail_with(2, {"run", "--param", "MODE="}),
             Contains("several jobs; name one of all, around"));
  CHECK_THAT(project.fail_with(2, {"run", "all", "around"}), Contains("must be the only name"));
}

TEST_CASE("each step of a job sees what the one before committed", "[job]") {
  const TestDatabase database(System::MariaDb);
  database.execute({"CREATE TABLE s (id INT PRIMARY KEY, v VARCHAR(20))"});
  const TestProject project;
  project.write("dimsmith.xml", "<project>" + database.xml("db") + "</project>");
  project.write("transforms/d.xml", R"(<transform><source name="s" connection="db" table="s"/>
                                       <dimension connection="db" key="id"/></transform>)");
  project.write("dictionaries/dict.xml", R"(<dictionary from="d"/>)");
  project.write("change.sql",
                "CREATE PROCEDURE p() BEGIN DO 1; UPDATE s SET v = 'b'; END//CALL p()");
  project.write("jobs/nightly.xml", R"(<job>
      <sql connection="db">INSERT INTO s VALUES (1, 'x;y'); SELECT 1</sql>
      <run transform="d"/>
      <sql connection="db" delimiter="//" file="change.sql"/>
      <run transform="d"/>
      <run job="last"/>
    </job>)");
  project.write("jobs/last.xml", R"(<job><sql connection="db">UPDATE s SET v = ${V}</sql></job>)");

  CHECK_THAT(project.fail_with(2, {"run"}), Contains("jobs/last.xml:1: V is not set"));
  CHECK_THAT(project.succeed({"check", "--param", "V=1"}), Contains("job nightly: ok"));
  const Outcome planned = project.run({"plan", "nightly", "--param", "V=1"});
  CHECK_THAT(planned.err, Contains("job 'nightly' is not followed"));
  CHECK(database.value("SELECT COUNT(*) FROM s") == "0");

  const auto report = nlohmann::json::parse(project.succeed({"run", "--json", "--param", "V='\\"}));
  CHECK(database.lines("SELECT version, v FROM d ORDER BY 1") == Strings{"1|x;y", "2|b"});
  CHECK(database.value("SELECT v FROM s") == "'\\");
  CHECK(report["transforms"][1]["versioned"] == 1);
  CHECK(report["dictionaries"].size() == 2);
  CHECK(report["steps"][0]["changed"] == 1);

  CHECK_THAT(project.fail_with(1, {"load", "nightly", "--param", "V=1"}),
             Contains("job 'nightly' failed: jobs/nightly.xml:2: statement 1 of 2: "));
  CHECK(database.value("SELECT COUNT(*) FROM d") == "2");

  project.write("transforms/e.xml", R"(<transform><source name="s" connection="db" table="s"/>
                                       <table connection="db"/></transform>)");
  CHECK_THAT(project.fail_with(2, {"run", "--param", "V=1"}), Contains("does not run e; name"));

  project.write("jobs/slow.xml", R"(<job>
      <sql name="nap" connection="db" always="after">DO SLEEP(30)</sql>
      <sql name="after" connection="db">DELETE FROM s</sql></job>)");
  const auto slow = project.start({"run", "slow", "--json"});
  wait_until("the statement runs", [&] {
    return database.value(
               "SELECT COUNT(*) FROM information_schema.processlist "
               "WHERE info = 'DO SLEEP(30)'") == "1";
  });
  slow->signal(SIGINT);
  const Outcome interrupted = slow->wait();
  CHECK(interrupted.exit_code == 1);
  CHECK_THAT(interrupted.err, Contains("interrupted in job 'slow' at nap"));
  CHECK(nlohmann::json::parse(interrupted.out)["steps"][0]["error"] == "interrupted");
  CHECK(database.value("SELECT COUNT(*) FROM s") == "1");
}

TEST_CASE("a mistake in a job is shown at its place", "[job]") {
  const auto problem = [](const std::string& steps) {
    return problem_with({{"transforms/t.xml", "<transform><select>SELECT 1</select></transform>"},
                         {"jobs/j.xml", "<job>\n" + steps + "</job>"}});
  };
  CHECK(problem("<run transform='t'/>").empty());
  CHECK_THAT(problem(""), Contains("jobs/j.xml:1: <job> needs a step"));
  CHECK_THAT(problem("<run/>"), Contains("jobs/j.xml:2: <run> takes exactly one of"));
  CHECK_THAT(problem("<run transform='tt'/>"), Contains("no transform 'tt'; did you mean 't'?"));
  CHECK_THAT(problem("<run job='k'/>"), Contains("jobs/j.xml:2: the project has no job 'k'"));
  CHECK_THAT(problem("<run job='j'/>"), Contains("in a cycle: j -> j"));
  CHECK_THAT(problem("<pass name='first' always='frist'/>"), Contains("did you mean 'first'?"));
  CHECK_THAT(problem("<succeed/>\n<pass/>"), Contains("jobs/j.xml:3: no step leads to this one"));
  CHECK_THAT(problem("<pass name='a'/><pass name='A'/>"), Contains("step 'a' is already defined"));
  CHECK_THAT(problem("<pass name='end'/>"), Contains("is not 'end'"));
  CHECK_THAT(problem(replace_all(std::string(1001, '.'), ".", "<pass/>")),
             Contains("at most 1000"));

  Files nested = {{"jobs/j16.xml", job_of("<pass/>")}};
  for (int i = 15; i >= 0; --i) {
    CHECK(problem_with(nested).empty());
    nested[fmt::format("jobs/j{}.xml", i)] = job_of(fmt::format("<run job='j{}'/>", i + 1));
  }
  CHECK_THAT(problem_with(nested), Contains("deeper than the limit of 16"));
}

}  // namespace
}  // namespace dimsmith::test
