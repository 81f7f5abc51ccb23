#include <catch2/catch.hpp>

#include "snapshot/token.h"
#include "support/dictionary_project.h"

namespace dimsmith::test {

using Catch::Contains;

TEST_CASE("serve answers with whole snapshots, to those who have a token", "[serve]") {
  DictionaryProject project(R"(<connection name="x" url="mysql://u@db/x" password="${UNSET}"/>)");
  project.start_serve();
  const std::string target = "/dictionaries/" + project.name;
  const auto get = [&](const std::string& path) {
    return http::send(project.request(path, project.token()));
  };
  CHECK(fs::status(project.path("published/token")).permissions() == fs::perms(0600));
  CHECK(http::send(project.request("/healthz")).status == 200);
  CHECK(get(target).status == 404);
  project.set_rows("1,Ann\n");
  project.succeed({"run"});

  SECTION("formats and new snapshots") {
    CHECK(get(target).body == "1\tAnn\n");
    CHECK(get(target + "?format=CSVWithNames").body == "\"id\",\"name\"\n1,\"Ann\"\n");
    CHECK(get(target + "?format=Parquet").body.starts_with("PAR1"));
    CHECK_THAT(get(target + "?format=Nativ").body, Contains("did you mean 'Native'"));
    CHECK(get(target + "?def=0").status == 404);
    CHECK(get("/dictionaries/..%2Ftoken").status == 404);

    http::Request head = project.request(target + "?format=Native", project.token());
    head.method = "HEAD";
    CHECK(http::send(head).header("content-length") ==
          std::to_string(get(target + "?format=Native").body.size()));

    project.set_rows("1,Anna\n");
    project.succeed({"run"});
    CHECK(get(target).body == "1\tAnna\n");
  }
  SECTION("tokens") {
    const Token token("", project.path("published"));
    const auto status = [&](const std::string& query, const std::string& bearer) {
      return http::send(project.request(target + "?format=Native" + query, bearer)).status;
    };
    CHECK(status("", "") == 401);
    CHECK(status("", token.derive("other")) == 401);
    CHECK(status("&token=" + project.token(), "") == 401);
    CHECK(status("", token.derive(project.name)) == 200);
    CHECK(status("&token=" + token.derive(project.name), "") == 200);
    http::Request basic = project.request(target + "?format=Native");
    basic.user = "anyone";
    basic.password = project.token();
    CHECK(http::send(basic).status == 200);
  }
  SECTION("a snapshot that was cut short") {
    const std::string file = get(target + "?format=Native").header("x-dimsmith-snapshot");
    fs::resize_file(project.path("published/dictionaries/" + project.name) / file, 0);
    CHECK(get(target + "?format=Native").status == 500);
    project.succeed({"publish"});
    CHECK(get(target).body == "1\tAnn\n");
  }
  SECTION("the embedded engine as its client") {
    const std::string ddl = project.succeed({"config", project.name, "--ddl"});
    CHECK(project.succeed({"sql", ddl + "SELECT dictGet('" + project.name + "', 'name', 1); " +
                                      "SELECT source LIKE '%http%' FROM system.dictionaries"}) ==
          "Ann\n1\n");
  }
  SECTION("a second serve") {
    CHECK_THAT(project.fail_with(1, {"serve"}), Contains("cannot listen"));
  }
  CHECK(project.stop_serve().exit_code == 0);
}

TEST_CASE("with no server, configs go to generated/ and sql reads the snapshots", "[serve]") {
  const DictionaryProject project;
  CHECK_THAT(project.succeed({"run", "--json"}), Contains(R"("status":"written")"));
  CHECK_THAT(project.succeed({"publish", "--json"}), Contains(R"("status":"unchanged")"));
  CHECK(project.read("generated/" + project.name + "_dictionary.xml") ==
        project.succeed({"config", project.name}));
  CHECK(project.succeed({"sql", "SELECT dictGetString('" + project.name + "', 'name', 2)"}) ==
        "Bob\n");
}

TEST_CASE("sql needs no project", "[sql]") {
  const TestProject none;
  CHECK(none.succeed({"sql", "SELECT 1, 'a;b'; SELECT 2 AS format ORDER BY format DESC -- end"}) ==
        "1\ta;b\n2\n");
  CHECK(none.succeed({"sql", "SELECT 'a' AS x FORMAT CSV"}) == "\"a\"\n");
  CHECK(split(none.succeed({"sql", "SELECT * FROM numbers(200000)", "--format", "CSVWithNames"}),
              '\n')
            .size() == 200002);
  CHECK(none.succeed({"sql", "--json", "SELECT 1 AS a, NULL AS b"}) ==
        R"({"columns":["a", "b"],"rows":[[1, null]],"row_count":1,"truncated":false})"
        "\n");
  CHECK_THAT(none.succeed({"sql", "--json", "SELECT * FROM numbers(200000)"}),
             Contains(R"([9999]],"row_count":200000,"truncated":true})"));
  CHECK_THAT(none.fail_with(1, {"sql", "SELECT nope"}), Contains("nope") && !Contains("/proc"));
  CHECK_THAT(none.fail_with(1, {"sql", "SELECT 1 FROM"}), Contains("Syntax") && !Contains("/proc"));
  CHECK(fs::is_empty(none.path()));
}

}  // namespace dimsmith::test
