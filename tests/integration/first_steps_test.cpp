// What a new user meets: the installed files, `init --from`, and the terminal.

#include <set>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/clickhouse_server.h"
#include "support/serving.h"
#include "support/test_database.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

/// Runs it in the project's folder, with the built program on the PATH. `script` gives it a
/// pseudo-terminal.
Outcome typed_in(const TestProject& project, const std::string& line, bool on_terminal = false) {
  Environment environment = project.environment;
  environment["PATH"] = built_program("").string() + ":/usr/bin:/bin";
  environment["SHELL"] = "/bin/bash";
  const Strings shell =
      on_terminal ? Strings{"script", "-qec", line, "/dev/null"} : Strings{"bash", "-ec", line};
  Strings command = {"env", "-C", project.path()};
  command.insert(command.end(), shell.begin(), shell.end());
  return Process(command, environment).wait();
}

std::string output_of_typing(const TestProject& project, const std::string& line) {
  const Outcome outcome = typed_in(project, line);
  INFO(line << "\n" << outcome.err);
  REQUIRE(outcome.exit_code == 0);
  return outcome.out;
}

/// Types the commands that `init` suggests, and gives the output.
std::string follow_init(const TestProject& project, Strings arguments) {
  arguments.insert(arguments.begin(), {"init", "--json"});
  const auto next = nlohmann::json::parse(project.succeed(arguments)).at("next").get<Strings>();
  return output_of_typing(project, join(next, "\n"));
}

void check_no_file_holds(const TestProject& project, const std::string& secret) {
  for (const auto& file : fs::recursive_directory_iterator(project.path())) {
    INFO(file.path());
    if (file.is_regular_file()) CHECK_FALSE(contains(read_file(file), secret));
  }
}

TEST_CASE("an installed program runs from any place, with no environment", "[install]") {
  const TestProject place;
  output_of_typing(place, fmt::format("cmake --install '{}' --prefix \"$PWD/first\"; mv first usr",
                                      built_program("").string()));
  for (const char* file : {"lib/dimsmith/libchdb.so", "lib/systemd/system/dimsmith.service",
                           "share/dimsmith/xml/project.xsd", "share/doc/dimsmith/LICENSE",
                           "share/doc/dimsmith/NOTICE"}) {
    CHECK(fs::is_regular_file(fs::symlink_status(place.path("usr") / file)));
  }
#ifndef __SANITIZE_ADDRESS__  // That build needs its shims beside it.
  CHECK_THAT(
      output_of_typing(place, "env -i usr/bin/dimsmith init p; env -i usr/bin/dimsmith -C p run"),
      Contains("12 inserted"));
#endif
  CHECK_THAT(
      output_of_typing(place, "zcat usr/share/doc/dimsmith/engine-licenses.txt.gz | head -c 99999"),
      Contains("Apache License"));
  CHECK_THAT(output_of_typing(place, "zcat usr/share/man/man1/dimsmith.1.gz"),
             Contains(".SS \\&run [NAME...]") && Contains("\\-\\-allow\\-deletes"));

  place.write("q/transforms/customers.xml", "");
  CHECK(output_of_typing(place, R"(
    . usr/share/bash-completion/completions/dimsmith
    tab() { COMP_WORDS=(dimsmith "$@") COMP_CWORD=$#; _dimsmith; echo "${COMPREPLY[*]}"; }
    tab pub; tab -C run init --fr; tab status --fr; tab -C q run cu; tab run --at '')") ==
        "publish\n--from\n\ncustomers\n\n");
  CHECK_THAT(place.succeed({"--help"}), Contains("TABLE FILE  "));
}

TEST_CASE("a MySQL table becomes a live point-in-time dictionary", "[init]") {
  const TestDatabase crm(System::MariaDb);
  crm.execute({"CREATE TABLE member (id INT PRIMARY KEY, city VARCHAR(20))",
               "INSERT INTO member VALUES (1, 'Leeds'), (2, 'York')"});
  const TestDatabase analytics(System::ClickHouse);
  ServedProject project;
  const bool is_served = GENERATE(false, true);
  Connection from = crm.connection();
  Connection to = analytics.connection();
  project.environment = {{"DIMSMITH_PASSWORD", std::exchange(from.password, "")},
                         {"CLICKHOUSE_PASSWORD", std::exchange(to.password, "")}};
  Strings arguments = {"--from", url_of(from), "--table", "member", "--publish", url_of(to)};
  if (is_served) {
    arguments.insert(arguments.begin(),
                     {"init", "--serve", fmt::format("127.0.0.1:{}", project.port())});
    CHECK_THAT(project.succeed(arguments), Contains("dimsmith serve &"));
    project.start_serve();
    project.succeed({"run"});
  } else {
    CHECK_THAT(follow_init(project, arguments), Contains("1\tLeeds\n") && Contains("2\tYork\n"));
  }

  crm.execute({"UPDATE member SET city = 'Hull' WHERE id = 1"});
  project.succeed({"run", "--at", "2100-01-01 00:00:00"});
  CHECK(analytics.value(
            "SELECT dictGet('member', 'city', 1), "
            "dictGet('member_history', 'city', 1, toDateTime('2099-12-31 23:59:59', 'UTC')), "
            "dictGet('member_history', 'city', 1, toDateTime('2100-01-01 00:00:00', 'UTC'))") ==
        "Hull|Leeds|Hull");
  for (const auto& [variable, password] : project.environment)
    check_no_file_holds(project, password);
}

TEST_CASE("init finds a table's key, and keeps its names as text", "[init]") {
  const System system = GENERATE(System::Sqlite, System::Postgres, System::ClickHouse);
  const TestDatabase database(system);
  const std::string columns =
      "`shop` INT NOT NULL, `No $(x)` INT NOT NULL, `it's` TEXT, `version` INT";
  if (system == System::ClickHouse) {
    database.session().execute(
        fmt::format("CREATE TABLE `Lines <${{x}}>` ({}) ORDER BY (shop, `No $(x)`)", columns));
  } else {
    database.execute({fmt::format(
        "CREATE TABLE `Lines <${{x}}>` ({}, PRIMARY KEY (shop, `No $(x)`))", columns)});
  }
  database.execute({"INSERT INTO `Lines <${x}>` VALUES (1, 1, 'nails', 7), (1, 2, 'glue', 7)"});
  TestProject project;
  const std::string& password = database.connection().password;
  project.environment = {{"DIMSMITH_PASSWORD", password}};
  CHECK_THAT(follow_init(project, {"my shop", "--from", url_of(database.connection()), "--table",
                                   "Lines <${x}>"}),
             Contains("1\t1\tnails\n") && Contains("1\t2\tglue\n"));
  CHECK_THAT(project.read("my shop/dimsmith.xml"),
             Contains(system == System::Sqlite ? "sqlite:/" : "\"${DIMSMITH_PASSWORD}\""));
  CHECK_THAT(project.read("my shop/dimsmith.xml"), !Catch::Matches(R"([^]*://[^/]*:[^/]*@[^]*)"));
}

TEST_CASE("init refuses a table that it cannot use, and writes nothing", "[init]") {
  const TestDatabase database(System::Sqlite);
  database.execute({"CREATE TABLE tag (code TEXT NOT NULL)", "INSERT INTO tag VALUES ('a')"});
  const TestProject project;
  const std::string url = url_of(database.connection());
  const auto refusal = [&](int exit_code, Strings arguments) {
    arguments.insert(arguments.begin(), {"init", "--from", url});
    return project.fail_with(exit_code, arguments);
  };
  CHECK_THAT(refusal(2, {}), Contains("--table"));
  CHECK_THAT(refusal(1, {"--table", "tags"}), Contains("did you mean 'tag'?"));
  CHECK_THAT(refusal(1, {"--table", "tag"}), Contains("give --key, with some of: code"));
  CHECK_THAT(refusal(1, {"--table", "tag", "--key", "cod"}), Contains("did you mean 'code'?"));
  CHECK_THAT(refusal(2, {"--table", "tag", "--publish", url}), Contains("clickhouse://"));
  CHECK_THAT(refusal(2, {"--table", "tag", "--key", "code", "--serve", "nowhere"}),
             Contains("listen"));
  CHECK_FALSE(fs::exists(project.path("dimsmith.xml")));
  CHECK_THAT(follow_init(project, {"--from", url, "--table", "tag", "--key", "code"}),
             Contains("a\t1\n"));
}

TEST_CASE("a terminal gets bars, colour and a summary, and a pipe plain or JSON lines",
          "[terminal]") {
  const TestDatabase database(System::Sqlite);
  database.execute(
      {"CREATE TABLE n (id INT)",
       "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 3000) "
       "INSERT INTO n SELECT i FROM c"});
  TestProject project;
  project.environment = {{"TERM", "xterm"}, {"NO_COLOR", ""}};
  project.write("dimsmith.xml", "<project>" + database.xml("db") + "</project>");
  project.write("transforms/slow.xml", R"(<transform>
    <source name="n" connection="db" table="n" max-rate="${RATE:-2000}rows/s"/><table/></transform>)");
  project.write("transforms/wrong.xml",
                R"(<transform><source name="m" connection="db" table="m"/></transform>)");

  const Outcome full = typed_in(project, "dimsmith run", true);
  CHECK(full.exit_code == 1);
  CHECK_THAT(full.out, Contains("s  reading 'n': ") && Contains("s  writing 'slow'") &&
                           Contains(" rows/s\x1b[K") && Contains("\x1b[Jslow: 3000 rows read") &&
                           Contains("\x1b[31merror: transform 'wrong'") &&
                           Contains("wrong  \x1b[31mfailed"));
  const std::string colourless = typed_in(project, "NO_COLOR=1 dimsmith run", true).out;
  CHECK_THAT(colourless,
             Contains("====") && !Contains("\x1b[0m") &&
                 Contains("name   status  rows  changed  seconds\r\nslow   ok      3000     3000"));
  CHECK_THAT(typed_in(project, "TERM=dumb dimsmith run", true).out,
             !Contains("\x1b") && Contains("wrong  failed"));
  const Outcome piped = typed_in(project, "dimsmith run");
  CHECK(split(trim(piped.out), '\n').size() == 1);
  CHECK_THAT(piped.err, Catch::StartsWith("error: transform 'wrong'") && !Contains("\x1b"));

  const auto levels_of = [&](const std::string& words) {
    std::set<std::string> levels;
    const Outcome outcome = typed_in(project, "RATE=900000 dimsmith --log-format json " + words);
    CHECK(outcome.out.empty());
    for (const std::string& line : split(trim(outcome.err), '\n')) {
      const auto object = nlohmann::json::parse(line);
      CHECK(parse_time(object.at("time").get<std::string>()));
      CHECK_FALSE(object.at("message").get<std::string>().empty());
      levels.insert(object.at("level").get<std::string>());
    }
    return join({levels.begin(), levels.end()});
  };
  CHECK(levels_of("run") == "error, info");
  CHECK(levels_of("run --quiet") == "error");
  CHECK(levels_of("run --no-such-option") == "error");
  CHECK_THAT(project.fail_with(2, {"run", "--log-format", "xml"}), Contains("text or json"));
}

}  // namespace
}  // namespace dimsmith::test
