#include <csignal>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "connectors/clickhouse/client.h"
#include "support/clickhouse_types.h"
#include "support/faulty_link.h"
#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

class Exporter : public TestProject {
 public:
  explicit Exporter(Connection connection, const std::string& user = {}) {
    if (!user.empty()) connection.user = user;
    url = url_of(connection);
  }

  Strings command(const std::string& select, const std::string& file, Strings options = {}) const {
    options.insert(options.begin(), {"export", "--on", url, select, path(file)});
    return options;
  }
  uint64_t rows(const std::string& select, const std::string& file, Strings options = {}) const {
    options.emplace_back("--json");
    return nlohmann::json::parse(succeed(command(select, file, options)))["rows"];
  }
  size_t file_count() const {
    return static_cast<size_t>(std::distance(fs::directory_iterator(path()), {}));
  }

  std::string url;
};

std::string numbers(const std::string& values, int count) {
  return fmt::format("SELECT {} FROM system.numbers LIMIT {}", values, count);
}

}  // namespace

TEST_CASE("ClickHouse reads every type back exactly from an export", "[export]") {
  const auto& recent = ClickHouseServer::recent();
  const auto& server = GENERATE(true, false) ? ClickHouseServer::oldest() : recent;
  const std::string user = GENERATE("", "reader");
  CAPTURE(server.takes_xml(), user);
  create_table_of_all_types(server, "exported_types");
  create_table_of_all_types(recent, "exported_types_again");
  const Exporter exporter(server.connection(), user);
  const std::string columns = join(
      split(server.query(
                "SELECT concat('`', name, '`') FROM system.columns WHERE table = 'exported_types'"),
            '\n'));
  for (const auto& [file, format] : std::map<std::string, std::string>{{"t.csv", "CSVWithNames"},
                                                                       {"t.tsv", "TSVWithNames"},
                                                                       {"t.json", "JSONEachRow"},
                                                                       {"t.jsonl", "JSONEachRow"},
                                                                       {"t.parquet", "Parquet"},
                                                                       {"t.native", "Native"}}) {
    CAPTURE(file);
    CHECK(exporter.rows("SELECT * FROM exported_types", file) == 3);
    recent.query("TRUNCATE TABLE exported_types_again");
    CHECK_NOTHROW(clickhouse::Client(recent.connection())
                      .run(fmt::format("INSERT INTO exported_types_again FORMAT {}\n{}", format,
                                       exporter.read(file)),
                           {{"input_format_csv_deserialize_separate_columns_into_tuple", "0"},
                            {"precise_float_parsing", "1"},
                            {"date_time_input_format", "best_effort"}}));
    CHECK(exact_rows(recent, "(SELECT " + columns + " FROM exported_types_again)") ==
          exact_rows(server, "(SELECT " + columns + " FROM exported_types)"));
  }
}

TEST_CASE("export follows its options, and counts rows", "[export]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  CAPTURE(server.takes_xml());
  const Exporter exporter(server.connection());
  const std::string tricky =
      numbers(R"(number AS n, concat('"', toString(number), '\n,\n') AS s)", 100'000);
  const Outcome direct = exporter.run(exporter.command(tricky, "a.csv", {"--verbose"}));
  CHECK_THAT(direct.out, Contains("100000 rows exported"));
  CHECK_THAT(direct.err, !Contains("engine"));
  CHECK(exporter.read("a.csv") == server.query(tricky + " FORMAT CSVWithNames") + "\n");
  for (const auto& [file, tool] : {std::pair("a.csv.gz", "gzip"), {"a.csv.zst", "zstd"}}) {
    CHECK(exporter.rows(tricky, file) == 100'000);
    const bool same =
        Process({tool, "-dc", exporter.path(file)}).wait().out == exporter.read("a.csv");
    CHECK(same);
  }
  for (const char* file : {"a.tsv", "a.json", "a.jsonl", "a.parquet"}) {
    CAPTURE(file);
    CHECK(exporter.rows(tricky, file, {"--max-rows", "70000"}) == 70'000);
    CHECK(exporter.rows("SELECT 1 AS a WHERE 0", file) == 0);
  }
  CHECK(nlohmann::json::parse(exporter.read("a.json")) == nlohmann::json::array());
  CHECK(exporter.read("a.tsv") == "a\n");
  CHECK(exporter.rows("SELECT count() AS n FROM system.one GROUP BY dummy WITH TOTALS", "a.csv") ==
        1);
  CHECK(exporter.read("a.csv") == "\"n\"\n1\n");

  exporter.rows("SELECT 1, nullIf(1, 1), toDateTime(1000000000, 'UTC');", "a.txt",
                {"--delimiter", "pipe", "--no-header", "--null", "-"});
  CHECK(exporter.read("a.txt") == "1|-|\"2001-09-09 01:46:40\"\n");
  exporter.rows("SELECT toDateTime(1000000000, 'Asia/Tokyo')", "a.tsv", {"--no-header"});
  CHECK(exporter.read("a.tsv") == "2001-09-09T01:46:40Z\n");
}

TEST_CASE("export refuses a file that it could not write faithfully", "[export]") {
  const Exporter exporter(ClickHouseServer::recent().connection());
  const auto refusal = [&](const std::string& file, const Strings& options,
                           const std::string& select = "SELECT 1") {
    return exporter.fail_with(2, exporter.command(select, file, options));
  };
  CHECK_THAT(refusal("a.dat", {}), Contains("give --format"));
  CHECK_THAT(refusal("a.xlsx", {}), Contains("not written"));
  CHECK_THAT(refusal("a.json", {"--null", ""}), Contains("for csv and tsv"));
  CHECK_THAT(refusal("a.csv", {"--null", "a,b"}), Contains("delimiter"));
  CHECK_THAT(refusal("a.csv", {"--delimiter", "||"}), Contains("one character"));
  CHECK_THAT(refusal("a.csv", {"--delimiter", "."}), Contains("part of a value"));
  CHECK_THAT(refusal("a.csv", {"--max-rows", "many"}), Contains("whole number"));
  CHECK_THAT(refusal("a.csv", {}, "SELECT 1 FORMAT TSV"), Contains("--format"));
  CHECK_THAT(refusal("a.csv", {}, "SELECT 1; SELECT 2"), Contains("one statement"));
  CHECK_THAT(exporter.fail_with(1, exporter.command("SELECT 1", "no/a.csv")),
             Contains("no folder"));
  CHECK(exporter.file_count() == 0);
}

TEST_CASE("an export that fails midway leaves the old file", "[export]") {
  const auto& server =
      GENERATE(true, false) ? ClickHouseServer::oldest() : ClickHouseServer::recent();
  const std::string file = GENERATE("a.csv", "a.parquet");
  CAPTURE(server.takes_xml(), file);
  FaultyLink link(server.connection());
  const Exporter exporter(link.connection());
  exporter.write(file, "old");
  CHECK_THAT(
      exporter.fail_with(
          1, exporter.command(numbers("number, throwIf(number = 900000) AS t", 1'000'000), file)),
      Contains("throwIf"));

  const Strings many = exporter.command(numbers("intHash64(number) AS n", 500'000), file);
  link.fail_after(2'000'000);
  CHECK_THAT(exporter.fail_with(1, many), Contains("broke off"));

  link.fail_after(2'000'000, FaultyLink::Fault::Stall);
  const auto stalled = exporter.start(many);
  wait_until("the export to stall", [&] { return link.has_failed(); });
  stalled->signal(SIGINT);
  CHECK(stalled->wait().exit_code == 1);
  CHECK(exporter.read(file) == "old");
  CHECK(exporter.file_count() == 1);
}

}  // namespace dimsmith::test
