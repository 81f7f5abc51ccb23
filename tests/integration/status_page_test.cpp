#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include <catch2/catch.hpp>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "project/project.h"
#include "project/unattended.h"
#include "snapshot/journal.h"
#include "support/published.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// The value of the sample that starts so.
double sample_of(const ServedProject& project, const std::string& start) {
  for (const std::string& line : split(project.ask("/metrics").body, '\n')) {
    if (line.starts_with("dimsmith_" + start)) return std::stod(line.substr(line.rfind(' ')));
  }
  fail("there is no sample {}", start);
}

double people_sample(const ServedProject& project, const std::string& metric) {
  return sample_of(project, metric + R"({kind="transform",name="people"})");
}

/// The document as headless Chromium holds it once the page has loaded.
std::string in_browser(const ServedProject& project, const std::string& target) {
  Strings command = {
      "chromium",
      "--headless",
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--enable-logging=stderr",
      "--user-data-dir=" + project.path("browser").string(),
      "--dump-dom",
      fmt::format("http://any:{}@127.0.0.1:{}{}", project.token(), project.port(), target)};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  const Outcome outcome = Process(command).wait();
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.err, !Contains("Content Security Policy"));
  return outcome.out;
}

}  // namespace

TEST_CASE("the status page and the metrics follow runs and edits", "[status-page]") {
  DictionaryProject project;
  project.start_serve();
  const auto page = [&] { return project.ask("/").body; };
  for (const char* path : {"/", "/history?name=people&key1=1", "/status.css"})
    CHECK(http::send(project.request(path)).status == 401);
  CHECK(project.ask("/", {}, "x").status == 405);
  CHECK_THAT(project.ask("/").header("content-security-policy"), Contains("default-src 'none'"));
  CHECK_THAT(page(), Contains(">2 stale<") && Contains("No run is on record"));
  CHECK(people_sample(project, "last_success_timestamp_seconds") == 0);
  CHECK_THAT(project.ask("/history?name=people&key1=1").body, Contains("cannot be read"));

  const Micros before = now();
  project.succeed({"run", "--at", "2026-01-01 00:00:00"});
  CHECK_THAT(page(),
             Contains(">Everything is fresh<") && Contains(">rows.csv<") && Contains(">flat<") &&
                 Contains(fmt::format("dictGet(&#39;{}&#39;, &#39;name&#39;, id)", project.name)));
  CHECK(people_sample(project, "last_success_timestamp_seconds") >=
        static_cast<double>(before) / kSecond - 1);
  CHECK(people_sample(project, "last_duration_seconds") > 0);
  CHECK(people_sample(project, "last_rows") == 2);

  project.set_rows("1,Anna\n");
  project.succeed({"load", "--at", "2026-01-02 00:00:00"});
  CHECK_THAT(page(),
             Contains(">1 stale<") && Contains("has newer rows") && Contains("<b>1</b> closed"));
  CHECK_THAT(project.ask("/history?name=people&key1=1").body,
             Contains("<mark><bdi>Anna</bdi></mark><del><bdi>Ann</bdi></del>") &&
                 Contains("until 2026-01-02 00:00:00") && Contains("since 2026-01-02 00:00:00"));
  CHECK_THAT(project.ask("/history?name=people&key1=2").body, Contains("Closed at 2026-01-02"));
  CHECK_THAT(project.ask("/history?name=people&key1=3").body, Contains("No version has that key"));
  const http::Response odd_key = project.ask("/history?name=people&key1=%22%3E%3Cb%3E");
  CHECK(odd_key.status == 400);
  CHECK_THAT(odd_key.body, Contains("is no value of the key column") && !Contains("<b>"));
  CHECK(project.ask("/history?name=nobody").status == 404);

  project.set_rows("1,Ann\n1,Bob\n");
  project.fail_with(1, {"plan"});
  CHECK(people_sample(project, "failures_total") == 0);
  project.fail_with(1, {"run"});
  CHECK_THAT(page(), Contains(">1 failed, 1 stale<") && Contains("duplicate key"));
  CHECK(people_sample(project, "failures_total") == 1);
  CHECK(people_sample(project, "failing") == 1);

  project.write("dictionaries/more.xml", R"(<dictionary from="people"/>)");
  CHECK_THAT(page(), Contains(R"(id="dictionary-more")"));
  project.write("dictionaries/more.xml", R"(<dictionary form="people"/>)");
  CHECK_THAT(page(), Contains("more.xml:1") && Contains(R"(id="transform-people")"));
}

TEST_CASE("a killed run counts as failed, and a broken journal fails no run", "[status-page]") {
  DictionaryProject project;
  project.start_serve();
  project.succeed({"run"});
  {
    File held(project.path("published/dictionaries/" + project.name), O_RDONLY | O_DIRECTORY);
    REQUIRE(held.lock(1));
    const auto run = project.start({"publish"});
    wait_until("the publish to show", [&] { return contains(project.ask("/").body, ">running<"); });
    run->signal(SIGKILL);
    run->wait();
  }
  CHECK_THAT(project.ask("/").body, Contains(">1 failed<") && Contains("ended without reporting"));
  project.succeed({"publish"});
  CHECK_THAT(project.ask("/").body, Contains(">Everything is fresh<"));
  CHECK(sample_of(project, R"(failures_total{kind="dictionary")") == 1);

  const Journal journal(project.path("published"));
  {
    const auto write = [&] {
      for (int i = 0; i < 40; ++i) journal.record(Tracked::Job, "j", {.time = now()}, "no");
    };
    const std::jthread one(write);
    const std::jthread other(write);
  }
  CHECK(journal.read().jobs.at("j").failures == 80);
  CHECK(journal.read().jobs.at("j").recent.size() == Journal::kRecent);
  journal.record(Tracked::Transform, "people", {.time = now() - 2 * kDay}, "");
  CHECK_THAT(project.ask("/").body,
             Contains(">1 stale<") && Contains("should have succeeded again"));
  project.configure(R"(<schedule cron="@yearly"/><alert url="http://127.0.0.1:1/" max-age="3d"/>)");
  journal.update_schedule(Project(project.path(), {}).schedules().at(0).label(),
                          [](ScheduleState& state) {
                            state = {.outcome = "failed", .error = "it timed out", .failures = 3};
                          });
  CHECK_THAT(project.ask("/").body, Contains(">1 failed<") && Contains("it timed out"));
  CHECK(sample_of(project, R"(failures_total{kind="schedule")") == 3);
  project.configure("");

  fs::remove_all(project.path("published/journal"));
  project.write("published/journal", "in the way");
  const Outcome outcome = project.run({"run"});
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.err, Contains("the status page will not show this run"));
  CHECK(project.ask("/").status == 200);
}

TEST_CASE("the status page needs no database and no password", "[status-page]") {
  DictionaryProject project(fmt::format(
      R"(<connection name="down" url="mysql://etl:hush-hush@127.0.0.1:{}/dw"/>)"
      R"(<connection name="locked" url="mysql://etl@127.0.0.1:{}/dw" password="${{NOT_SET}}"/>)",
      free_port(), free_port()));
  for (const std::string name : {"down", "locked"}) {
    project.write("transforms/" + name + ".xml",
                  fmt::format(R"(<transform><source name="s" connection="{0}" table="t"/>)"
                              R"(<dimension connection="{0}" key="id"/></transform>)",
                              name));
  }
  project.start_serve();
  project.fail_with(1, {"load", "down"});
  CHECK_THAT(project.ask("/").body,
             Contains("table on locked") && Contains(">1 failed, ") && !Contains("hush"));
  const http::Response down = project.ask("/history?name=down&key1=1");
  CHECK(down.status == 503);
  CHECK_THAT(down.body, Contains("The versions cannot be read") && !Contains("hush"));
  CHECK_THAT(project.ask("/history?name=locked&key1=1").body, Contains("NOT_SET is not set"));
}

TEST_CASE("the status page shows a server's state, and asks it on request", "[status-page]") {
  const Published project(false);
  project.run_status();
  CHECK_THAT(project.ask("/").body, Contains(">current<") && Contains("at the last publish"));
  CHECK_THAT(project.ask("/?ask=" + project.name).body,
             Contains(">current<") && Contains("just answered"));
  project.server.query("DROP DICTIONARY " + project.name);
  CHECK_THAT(project.ask("/?ask=" + project.name).body,
             Contains(">1 stale<") && Contains(">missing<"));
}

TEST_CASE("in a browser, markup in data stays text", "[status-page][browser]") {
  DictionaryProject project;
  project.set_rows("1,<img src=x><script>document.title=7*6</script>\n");
  project.succeed({"load"});
  project.set_select("id, name, `<u>odd</u>`");
  project.run({"load"});
  project.start_serve();
  CHECK_THAT(in_browser(project, "/"), Contains("&lt;u&gt;odd&lt;/u&gt;") && !Contains("<u>") &&
                                           Contains(R"(<svg class="flow")"));
  CHECK_THAT(in_browser(project, "/history?name=people&key1=1"),
             Contains("&lt;img src=x&gt;&lt;script&gt;") && !Contains("<script"));
  CHECK_THAT(project.process().err(), Contains("GET /status.css 200"));
}

TEST_CASE("serve stays flat through many publishes under constant fetching", "[serve][soak]") {
  constexpr int kRows = 5000;
  DictionaryProject project;
  project.environment["TMPDIR"] = project.path("tmp");
  make_folder(project.path("tmp"));
  project.set_dictionary(R"(key="id")");
  project.write("transforms/people.xml",
                fmt::format("<transform><select>SELECT number AS id, toString(now64(6)) AS name "
                            "FROM numbers({})</select></transform>",
                            kRows));
  // Each step of a job publishes, which spares starting a process for each.
  const auto publish = [&](int times) {
    project.write(
        "jobs/again.xml",
        "<job>" + join(Strings(static_cast<size_t>(times), R"(<run transform="people"/>)"), "") +
            "</job>");
    const Strings lines = split(project.succeed({"run"}), '\n');
    CHECK(std::ranges::count_if(
              lines, [](const auto& line) { return contains(line, ": written, "); }) == times);
  };
  publish(1);
  project.start_serve();
  const std::string rows = "/dictionaries/" + project.name;
  std::atomic<int> answers = 0;
  std::atomic<int> faults = 0;
  std::mutex fetching;
  std::jthread client([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      const std::lock_guard lock(fetching);
      try {
        const Strings lines = split(trim(project.ask(rows).body), '\n');
        faults += lines.size() != kRows ||
                          split(lines.front(), '\t').at(1) != split(lines.back(), '\t').at(1)
                      ? 1
                      : 0;
        for (const http::Response& answer :
             {project.ask(rows + "?format=Native", {"Accept-Encoding: zstd"}),
              project.ask(rows, {}, "7\n"), project.ask("/"), project.ask("/metrics")})
          faults += answer.status == 200 ? 0 : 1;
        answers += 5;
      } catch (const std::exception&) {
        ++faults;
      }
    }
  });
  const fs::path process = fmt::format("/proc/{}", project.process().pid());
  const auto descriptors = [&] {
    return std::distance(fs::directory_iterator(process / "fd"), {});
  };
  struct Use {
    uint64_t memory = 0;
    ptrdiff_t descriptors = 0;
    uint64_t disk = 0;
  };
  const auto use_after = [&](int from, int to) {
    publish(to - from);
    const int seen = answers;
    wait_until("more answers", [&] { return answers >= seen + 10; });
    const std::lock_guard lock(fetching);
    const std::string status = read_file(process / "status");
    Use use{std::stoull(status.substr(status.find("RssAnon:") + 8)) * 1024, descriptors()};
    for (const auto& entry : fs::recursive_directory_iterator(project.path()))
      use.disk += entry.is_regular_file() ? entry.file_size() : 0;
    if (to > 100)
      WARN(fmt::format(
          "after {} publishes and {} answers: {} bytes of memory, {} descriptors, {} bytes on disk",
          to, answers.load(), use.memory, use.descriptors, use.disk));
    return use;
  };
  const int publishes = rounds("DIMSMITH_PUBLISHES", 6);
  const Use early = use_after(0, publishes / 3);
  for (const int third : {2, 3}) {
    const Use late = use_after(publishes * (third - 1) / 3, publishes * third / 3);
    CHECK(late.memory < early.memory + 40'000'000);
    // What was made from the last few snapshots goes a moment later.
    wait_until(
        "descriptors to close", [&] { return descriptors() <= early.descriptors + 2; }, 20);
    CHECK(late.disk < early.disk + 20'000);
  }
  CHECK(faults == 0);
}

}  // namespace dimsmith::test
