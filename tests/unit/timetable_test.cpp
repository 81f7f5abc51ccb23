#include "server/timetable.h"

#include <catch2/catch.hpp>

#include "support/project_files.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

Micros utc(const std::string& text) { return parse_time(text).value(); }

/// The next ones after that time, in UTC, as "MM-DD HH:MM".
std::string firings(const char* line, const std::string& after, int count,
                    const char* zone = "Europe/Berlin") {
  Strings times;
  for (Micros time = utc(after); count > 0; --count) {
    time = Cron(line).next(time, Zone::find(zone).value());
    times.push_back(format_time(time).substr(5, 11));
  }
  return join(times);
}

TEST_CASE("a cron line names times as a crontab does", "[schedule]") {
  CHECK(firings("15 2 * * *", "2026-01-31 01:15", 2) == "02-01 01:15, 02-02 01:15");
  CHECK(firings("10-40/30 0,9 * * *", "2026-01-01", 3, "UTC") ==
        "01-01 00:10, 01-01 00:40, 01-01 09:10");
  CHECK(firings("0 0 * FEB sat-sun", "2026-01-01", 3, "UTC") ==
        "02-01 00:00, 02-07 00:00, 02-08 00:00");
  CHECK(firings("0 0 * * 7", "2026-01-01", 1, "UTC") == firings("@weekly", "2026-01-01", 1, "UTC"));
  CHECK(firings("0 0 13 * fri", "2026-01-03", 3, "UTC") == "01-09 00:00, 01-13 00:00, 01-16 00:00");
  CHECK(firings("0 0 */2 * fri", "2026-01-01", 2, "UTC") == "01-09 00:00, 01-23 00:00");
  CHECK(Cron("0 0 29 2 *").next(utc("2096-03-01"), {}) == utc("2104-02-29"));
  CHECK(Cron("*/20 * * * * *").next(utc("2026-01-01"), {}) == utc("2026-01-01 00:00:20"));

  CHECK_THROWS_WITH(Cron("0 0 30 2 *"), Contains("never fires"));
  CHECK_THROWS_WITH(Cron("0 24 * * *"), "the hour must be from 0 to 23, not '24'");
  for (const char* line : {"", "* * * *", "@reboot", "*/0 * * * *", "*/90 * * * *", "5-1 * * * *",
                           "1,,2 * * * *", "0 0 0 * *", "0 0 L * *", "-1 * * * *"}) {
    CAPTURE(line);
    CHECK_THROWS(Cron(line));
  }
}

TEST_CASE("daylight saving neither skips nor doubles a firing", "[schedule]") {
  CHECK(firings("15 2 * * *", "2026-03-28", 3) == "03-28 01:15, 03-29 01:15, 03-30 00:15");
  CHECK(firings("15 2 * * *", "2026-03-29 01:05", 1) == "03-29 01:15");
  CHECK(firings("15 2 * * *", "2026-10-24", 3) == "10-24 00:15, 10-25 00:15, 10-26 01:15");
  CHECK(firings("15 2 * * *", "2026-10-25 01:05", 1) == "10-26 01:15");
  CHECK(firings("30 * * * *", "2026-03-29", 3) == "03-29 00:30, 03-29 01:30, 03-29 02:30");
  CHECK(firings("0,30 * * * *", "2026-10-25", 4) ==
        "10-25 00:30, 10-25 01:00, 10-25 01:30, 10-25 02:00");
  CHECK(firings("0 0 * * *", "2026-09-05", 3, "America/Santiago") ==
        "09-05 04:00, 09-06 04:00, 09-07 03:00");
}

TEST_CASE("a timetable makes up, retries, and never repeats", "[schedule]") {
  const ScheduledRun schedule{.cron = Cron("15 2 * * *"), .retries = 1, .timeout_seconds = 600};
  ScheduleState state;
  Timetable timetable(schedule, state);
  CHECK(timetable.plan(utc("2026-01-01 12:00")));
  CHECK(!timetable.is_due(utc("2026-01-02 02:14:59")));
  CHECK(timetable.is_due(utc("2026-01-02 02:15")));

  const Micros late = utc("2026-01-09 02:20");
  CHECK(!timetable.plan(late));
  timetable.begin(late);
  CHECK(!timetable.is_due(late + kDay));
  timetable.suspend();
  CHECK(timetable.is_due(late));
  timetable.begin(late);
  CHECK(state.attempt == 1);

  SECTION("a success stands for all missed firings, and for a clock set back") {
    timetable.end(late, "");
    for (const Micros time : {late, late - 600 * kSecond, late - kDay}) {
      CHECK(!timetable.plan(time));
      CHECK(!timetable.is_due(time));
    }
    CHECK(state.next_firing == utc("2026-01-10 02:15"));
    CHECK(timetable.plan(utc("2025-01-01")));
    CHECK(state.next_firing == utc("2025-01-01 02:15"));
  }
  SECTION("a failure is retried after the pause") {
    timetable.end(late, "down");
    CHECK(!timetable.is_due(late + 59 * kSecond));
    CHECK(timetable.is_due(late + 60 * kSecond));
    timetable.begin(late + 60 * kSecond);
    timetable.end(late + 61 * kSecond, "down");
    CHECK(timetable.has_failed());
    CHECK(state.failures == 2);
    CHECK(!timetable.is_due(late + 3600 * kSecond));
  }
  SECTION("unless that could do harm") {
    timetable.end(late, "down", false);
    CHECK(timetable.has_failed());
  }
  CHECK(stale_from(schedule, late) == utc("2026-01-10 02:36"));
}

TEST_CASE("a server is caught up after a pause that grows", "[schedule]") {
  TrackRecord record{.last_failure = kDay, .recent = {{}, {.failed = true}}};
  CHECK(!catch_up_time(record, kSecond));
  record.servers = {{"a", ""}, {"b", "down"}};
  CHECK(catch_up_time(record, kSecond) == kDay + kSecond);
  record.recent.resize(4, {.failed = true});
  CHECK(catch_up_time(record, kSecond) == kDay + 4 * kSecond);
  record.recent.resize(60, {.failed = true});
  CHECK(catch_up_time(record, kSecond) == kDay + 3600 * kSecond);
}

TEST_CASE("mistakes in schedules, alerts and environments are named", "[schedule]") {
  const auto problem = [](const std::string& elements) {
    return problem_with({{"dimsmith.xml", "<project>" + elements + "</project>"}});
  };
  CHECK_THAT(problem("<schedule cron='0 0 31 4 *'/>"),
             Contains("dimsmith.xml:1: '0 0 31 4 *' never fires"));
  CHECK_THAT(problem("<environment name='e'><schedule cron='@daily' run='x'/></environment>"),
             Contains("there is no transform, job or dictionary 'x'"));
  CHECK_THAT(problem("<alert url='https://h/T0/hidden' on='stael'/>"),
             Contains("did you mean 'stale'") && !Contains("hidden"));
  CHECK_THAT(problem("<alert uri='https://h/T0/hidden'/>"),
             Contains("'url'") && !Contains("hidden"));
  CHECK_THAT(problem("<environment name='../e'/>"), Contains("cannot be a name"));
  CHECK_THAT(problem("<environment name='e'/><environment name='E'/>"),
             Contains("already defined"));
  CHECK_THAT(problem("<environment name='e' without='serve'/>"), Contains("cannot list 'serve'"));
}

}  // namespace
}  // namespace dimsmith::test
