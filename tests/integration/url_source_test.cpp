#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/canned_server.h"
#include "support/faulty_link.h"
#include "support/project_files.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

const std::string kServedRows = "id,name\n1,a\n2,b\n";

std::string transform(const std::string& attributes, const std::string& children = "") {
  return fmt::format("<transform><source name='s' {}>{}</source><dimension key='id'/></transform>",
                     attributes, children);
}

const std::string kKeyHeader = "<header name='X-Key' value='${KEY}'/>";

}  // namespace

TEST_CASE("a URL's headers and credentials go only to its own server", "[url]") {
  CannedServer other({{"/file", http_answer("200 OK", kServedRows)}});
  CannedServer own({{"/a.csv", http_answer("302 Found\r\nLocation: b")},
                    {"/b", http_answer("307 Again\r\nLocation: " + other.url("/file"))},
                    {"/c.csv", http_answer("200 OK", kServedRows)}});
  TestProject project;
  project.environment = {{"KEY", "key-of-the-api"}, {"DAY", "a&b c"}};
  project.write("transforms/t.xml",
                transform("url='" + own.url("/a.csv", "me:pw@") + "'", kKeyHeader));
  CHECK_THAT(replace_all(project.succeed({"load", "--json"}), " ", ""),
             Contains(R"("inserted":2)"));
  CHECK_THAT(own.last_request(), Contains("GET /b ") && Contains("X-Key: key-of-the-api\r\n") &&
                                     Contains("Authorization: Basic bWU6cHc=\r\n"));
  CHECK_THAT(other.last_request(),
             Contains("GET /file ") && !Contains("X-Key") && !Contains("Authorization"));

  project.write("transforms/t.xml", transform("url='" + own.url("/c.csv?day=${DAY}") + "'"));
  project.succeed({"load"});
  CHECK_THAT(own.last_request(), Contains("GET /c.csv?day=a%26b%20c "));
}

TEST_CASE("a download that is not the whole file fails, and shows no secret", "[url]") {
  TestProject project;
  project.write("large", "id\n" + std::string(5000, '\n'));
  const std::map<std::string, std::pair<std::string, std::string>> cases = {
      {"missing", {http_answer("404 No", kServedRows), "the server answered with status 404"}},
      {"part", {http_answer("206 Part", kServedRows), "status 206"}},
      {"cut",
       {"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" + kServedRows, "the download broke off"}},
      {"chunk",
       {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nid\n1\n\r\n", "broke off"}},
      {"login", {http_answer("200 OK", "<!DOCTYPE html>\n<p>"), "a web page"}},
      {"large",
       {"HTTP/1.0 200 OK\r\n\r\n" + project.read("large"), "larger than max-size, 1000 bytes"}},
      {"packed",
       {http_answer("200 OK", Process({"gzip", "-c", project.path("large")}).wait().out),
        "unpacks to more than max-size"}},
      {"loop", {http_answer("301 Moved\r\nLocation: loop"), "redirects more than 10 times"}},
      {"local",
       {http_answer("302 Found\r\nLocation: file://" + project.path("large").string()),
        "not http or https"}},
      {"echo", {http_answer("200 OK", "id\nkey-of-the-api\n"), "holds '***'"}}};
  std::map<std::string, std::string> answers;
  for (const auto& [name, each] : cases) answers["/hidden-path/" + name] = each.first;
  const CannedServer server(answers);
  for (const auto& [name, each] : cases) {
    project.write("transforms/" + name + ".xml",
                  transform(fmt::format("url='{}?t=hidden-query' format='csv' max-size='1KB'",
                                        server.url("/hidden-path/" + name, "me:hidden-word@")),
                            kKeyHeader + "<column name='id' type='Int8'/>"));
  }
  project.environment = {{"KEY", "key-of-the-api"}};
  const Outcome outcome = project.run({"load", "--json", "--verbose"});
  CHECK(outcome.exit_code == 1);
  for (const auto& [name, each] : cases) CHECK_THAT(outcome.out, Contains(each.second));
  CHECK_THAT(outcome.out + outcome.err, !Contains("hidden") && !Contains("key-of"));
}

TEST_CASE("a bad URL or header is refused before anything is sent", "[url]") {
  const std::string url = "url='http://127.0.0.1:1/a.csv?t=hidden' ";
  for (const auto& [xml, message] : std::map<std::string, std::string>{
           {transform(url, "<header name='A' value='hidden&#10;B: c'/>"),
            "cannot hold a line break"},
           {transform(url, "<header name='A: b' value='hidden'/>"), "a header's name has only"},
           {transform(url, "<header name='A' valeu='hidden'/>"), "did you mean 'value'"},
           {transform(url + "ca-file='a'"), "needs an https URL"},
           {transform(url + "max-size='5'"), "is like 500MB"},
           {transform("url='file:///a.csv'"), "it is not http or https"},
           {transform("url='http://127.0.0.1:1/rows'"), "set 'format'"},
           {transform("file='a.csv'", "<header name='A' value='hidden'/>"),
            "<header> needs a 'url'"}}) {
    CHECK_THAT(problem_with({{"transforms/t.xml", xml}}), Contains(message) && !Contains("hidden"));
  }
}

}  // namespace dimsmith::test
