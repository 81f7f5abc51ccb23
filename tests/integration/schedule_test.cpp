#include <csignal>

#include <catch2/catch.hpp>
#include <fcntl.h>
#include <unistd.h>

#include "snapshot/journal.h"
#include "support/canned_server.h"
#include "support/clickhouse_server.h"
#include "support/dictionary_project.h"
#include "support/faulty_link.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

constexpr const char* kHookPath = "/services/T0/B0/not-for-logs";

struct UnattendedProject : DictionaryProject {
  CannedServer receiver{{{"*", http_answer("200 OK")}}};
  Journal journal{path("published")};

  UnattendedProject() { environment["HOOK"] = receiver.url(kHookPath); }

  /// Gives it one schedule, whose firing is overdue, and an alert.
  void miss_a_firing(const std::string& attributes, const std::string& elements = "") const {
    configure("<schedule cron='0 0 29 2 *' " + attributes + "/><alert url='${HOOK}'/>" + elements);
    journal.update_schedule("everything at 0 0 29 2 * UTC", [](ScheduleState& state) {
      state.next_firing = midnight(2016, 2, 29);
    });
  }

  ScheduleState state() const {
    const auto states = journal.schedules();
    return states.empty() ? ScheduleState() : states.begin()->second;
  }

  void await_outcome(const std::string& outcome) const {
    wait_until("the outcome " + outcome, [&] { return state().outcome == outcome; });
  }

  std::string await_alert(size_t index) {
    wait_until("an alert", [&] { return receiver.requests().size() > index; });
    return receiver.requests()[index];
  }

  void add_append() const {
    write("a.csv", "id\n1\n");
    write("transforms/added.xml",
          "<transform><source name='s' file='a.csv'/><table mode='append'/></transform>");
  }

  std::string count(const std::string& table) const {
    return succeed({"sql", "--on", "sqlite:warehouse.db", "SELECT count(*) FROM " + table});
  }
};

TEST_CASE("a scheduled run fires, fails, is retried, alerts, and shows", "[schedule]") {
  UnattendedProject project;
  project.add_append();
  project.set_rows("<!channel>,Ann\n");
  const Micros due = floor_to(now(), kSecond) + 2 * kSecond;
  const std::string time = format_time(due);
  const std::string cron =
      fmt::format("{} {} {} * * *", time.substr(17, 2), time.substr(14, 2), time.substr(11, 2));
  const std::string label = "everything at " + cron + " UTC";
  project.configure("<schedule cron='" + cron +
                    "' retries='1' retry-pause='1s'/><alert url='${HOOK}'/>");
  // As an earlier serve leaves it, in case this one starts too late.
  project.journal.update_schedule(label, [&](ScheduleState& state) { state.next_firing = due; });
  project.start_serve();
  CHECK_THAT(project.await_alert(0),
             Contains(std::string("POST ") + kHookPath) && Contains(R"("event":"failure")") &&
                 Contains(R"("attempts":2)") && Contains("transform 'people'") &&
                 Contains("&lt;!channel&gt;"));
  project.await_outcome("failed");
  CHECK(project.count("added") == "1\n");
  CHECK(project.journal.read().transforms["people"].failures == 2);
  CHECK_THAT(project.ask("/").body, Contains(label) && Contains("Attempt") &&
                                        Contains("&#60;!channel&#62;") &&
                                        !Contains("not-for-logs"));
  const std::string labels = R"({kind="schedule",name=")" + label + "\"} ";
  CHECK_THAT(project.ask("/metrics").body,
             Contains("dimsmith_failing" + labels + "1\n") &&
                 Contains("dimsmith_failures_total" + labels + "2\n") &&
                 Contains("dimsmith_last_success_timestamp_seconds" + labels + "0\n") &&
                 Contains(fmt::format("dimsmith_next_run_timestamp_seconds{}{}\n", labels,
                                      (due + kDay) / kSecond)));
  const Outcome stopped = project.stop_serve();
  CHECK(stopped.exit_code == 0);
  CHECK_THAT(stopped.err, Contains("attempt 2 of 2") && !Contains("not-for-logs"));
  CHECK(project.receiver.requests().size() == 1);

  CHECK_THAT(project.succeed({"status", "added", "--max-age", "1h"}), Contains("added: loaded 2"));
  fs::remove_all(project.path("published/journal"));
  CHECK_THAT(project.run({"status", "added", "--max-age", "1h"}).out, Contains("added: STALE"));
}

TEST_CASE("a retry goes on where a job failed, unless SQL would run twice", "[schedule]") {
  UnattendedProject project;
  project.add_append();
  const auto set_job = [&](const std::string& steps) {
    project.write("jobs/nightly.xml",
                  "<job><sql>CREATE TABLE IF NOT EXISTS n (a); INSERT INTO n VALUES (${WORD})</sql>"
                  "<run transform='added'/>" +
                      steps + "<run transform='people'/></job>");
  };
  set_job("");
  fs::remove(project.path("rows.csv"));
  project.miss_a_firing("retries='100' retry-pause='1s'");
  const auto serve = project.start({"serve", "--param", "WORD=a b"});
  project.await_outcome("retrying");
  project.set_rows("1,Ann\n");
  project.await_outcome("ok");
  CHECK(project.count("n WHERE a = 'a b'") == "1\n");
  CHECK(project.count("added") == "1\n");
  CHECK(project.receiver.requests().empty());

  set_job("<sql>INSERT INTO n VALUES (2); INSERT INTO absent VALUES (1)</sql>");
  project.miss_a_firing("");
  CHECK_THAT(project.await_alert(0), Contains("not retried, because the SQL at jobs/nightly.xml"));
  CHECK(project.count("n") == "3\n");
}

TEST_CASE("an append of many tables that times out is not retried", "[schedule]") {
  UnattendedProject project;

  project.write("shop.db", "");
  for (const char* statement : {"CREATE TABLE a AS SELECT 1 AS id",
                                "CREATE TABLE b AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL "
                                "SELECT id + 1 FROM n LIMIT 9000) SELECT id FROM n"})
    project.succeed({"sql", "--on", "sqlite:shop.db", statement});
  project.write("transforms/all.xml",
                "<transform><source name='s' connection='shop' tables='*' max-rate='10rows/s'/>"
                "<table mode='append'/></transform>");
  project.miss_a_firing("retries='1' retry-pause='1s' timeout='3s'",
                        "<connection name='shop' url='sqlite:shop.db'/>");
  project.start_serve();
  CHECK_THAT(project.await_alert(0),
             Contains("not retried, because transform 'all' may have appended rows"));
}

TEST_CASE("a schedule that cannot keep its state alerts", "[schedule]") {
  UnattendedProject project;
  project.configure("<schedule cron='0 0 * * *'/><alert url='${HOOK}' on='failure'/>");
  project.write("published/journal", "");
  project.start_serve();
  CHECK_THAT(project.await_alert(0), Contains("serve cannot keep its schedule"));
}

TEST_CASE("a run that hangs outlives its serve, is stopped, and times out", "[schedule]") {
  UnattendedProject project;
  const int port = free_port();
  const int silent = loopback_socket(port, bind);
  listen(silent, 8);
  const auto await_download = [&] {
    const timeval patience{.tv_sec = 60};
    setsockopt(silent, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const int download = accept4(silent, nullptr, nullptr, SOCK_CLOEXEC);
    REQUIRE(download >= 0);
    return download;
  };
  project.write("transforms/people.xml",
                fmt::format("<transform><source name='s' url='http://127.0.0.1:{}/a.csv'/>"
                            "<dimension key='id'/></transform>",
                            port));
  project.miss_a_firing("retries='1' retry-pause='1s'");
  project.start_serve();
  const int first = await_download();
  project.process().signal(SIGKILL);
  project.process().wait();
  CHECK(!File(project.path("published/schedule/run.lock"), O_RDONLY).lock(0));

  project.start_serve();
  close(first);
  const int second = await_download();
  CHECK_THAT(project.state().error, Contains("transform 'people'"));
  CHECK(project.stop_serve().exit_code == 0);
  CHECK(File(project.path("published/schedule/run.lock"), O_RDONLY).lock(0));
  CHECK(project.state().outcome == "retrying");

  project.miss_a_firing("retries='1' timeout='1s'");
  project.start_serve();
  CHECK_THAT(project.await_alert(0), Contains("timeout of 1 s") && Contains(R"("attempts":2)"));
  close(second);
  close(silent);
}

TEST_CASE("serve publishes again to a server that was down", "[schedule]") {
  UnattendedProject project;
  ClickHouseServer server(true);
  server.stop();
  project.miss_a_firing("retry-pause='1s'", server.project_xml());
  project.start_serve();
  CHECK_THAT(project.await_alert(0), Contains("dictionary '" + project.name));
  server.start();
  wait_until("the publish",
             [&] { return project.journal.read().dictionaries[project.name].last_success != 0; });
  CHECK(server.query(
            fmt::format("SELECT dictGetString('{}', 'name', toUInt64(2))", project.name)) == "Bob");
  CHECK(project.receiver.requests().size() == 1);
}

TEST_CASE("a run from cron alerts, and so does each stale spell", "[schedule]") {
  UnattendedProject project;
  project.configure(
      fmt::format("<alert url='${{HOOK}}' max-age='1h'/>"
                  "<alert url='http://127.0.0.1:{}/down' on='failure'/>",
                  free_port()));
  project.set_rows("x,Ann\n");
  CHECK_THAT(project.fail_with(1, {"run"}), Contains("the alert did not reach its receiver"));
  CHECK_THAT(project.await_alert(0), Contains("run failed with exit code 1") && Contains("people"));

  const auto succeed_days_ago = [&](int days) {
    project.journal.record(Tracked::Transform, "people", {.time = now() - days * kDay}, "");
  };
  succeed_days_ago(3);
  project.start_serve();
  CHECK_THAT(project.await_alert(1), Contains(R"("names":["transform people"])"));
  project.stop_serve();
  project.journal.record(Tracked::Dictionary, project.name, {.time = now() - kDay}, "");
  project.start_serve();
  CHECK_THAT(project.await_alert(2), Contains(R"("names":["dictionary )" + project.name + "\"]"));
  project.stop_serve();
  succeed_days_ago(2);
  project.start_serve();
  CHECK_THAT(project.await_alert(3), Contains(R"("names":["transform people"])"));
}

TEST_CASE("an environment replaces elements, and has its own state", "[schedule]") {
  const DictionaryProject project;
  project.configure(
      "<connection name='a' url='sqlite:a.db'/><connection name='ch' url='clickhouse://${UNSET}'/>"
      "<publish to='ch'/><environment name='dev' without='publish'>"
      "<connection name='a' url='sqlite:dev.db'/></environment>",
      "data-dir='data'");
  project.succeed({"run", "--env", "dev"});
  project.succeed({"--env", "dev", "sql", "--on", "a", "CREATE TABLE t (a)"});
  for (const char* made : {"dev.db", "environments/dev/warehouse.db", "environments/dev/.dimsmith",
                           "environments/dev/generated", "data/environments/dev/token"}) {
    CAPTURE(made);
    CHECK(fs::exists(project.path(made)));
  }
  for (const char* absent : {"a.db", "warehouse.db", ".dimsmith", "generated", "data/token"}) {
    CAPTURE(absent);
    CHECK(!fs::exists(project.path(absent)));
  }
  CHECK_THAT(project.fail_with(2, {"run", "--env", "dve"}), Contains("no environment 'dve'"));
}

}  // namespace
}  // namespace dimsmith::test
