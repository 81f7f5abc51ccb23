#include <mutex>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "support/faulty_link.h"
#include "support/project_files.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

const std::string kRows = "id,name\n1,a\n2,b\n";

std::string answer(const std::string& head, const std::string& body = "") {
  return fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\n\r\n{}", head, body.size(), body);
}

/// A mock on loopback, which sends the bytes that it was given for a path and hangs up.
class CannedServer {
 public:
  explicit CannedServer(std::map<std::string, std::string> answers) : answers_(std::move(answers)) {
    listen(listener_, 4);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (pollfd waiting{listener_, POLLIN}; poll(&waiting, 1, 10) > 0) serve();
      }
    });
  }
  CannedServer(const CannedServer&) = delete;
  CannedServer& operator=(const CannedServer&) = delete;
  ~CannedServer() {
    thread_ = {};
    close(listener_);
  }

  std::string url(const std::string& path, const std::string& credentials = "") const {
    return fmt::format("http://{}127.0.0.1:{}{}", credentials, port_, path);
  }

  std::string last_request() {
    const std::lock_guard lock(mutex_);
    return request_;
  }

 private:
  void serve() {
    const std::lock_guard lock(mutex_);
    const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    request_.clear();
    for (char c = 0; !request_.ends_with("\r\n\r\n") && read(client, &c, 1) == 1;) request_ += c;
    const std::string& bytes = answers_[split(split(request_ + " ", ' ')[1], '?')[0]];
    send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    close(client);
  }

  std::map<std::string, std::string> answers_;
  int port_ = free_port();
  int listener_ = loopback_socket(port_, bind);
  std::mutex mutex_;
  std::string request_;
  std::jthread thread_;
};

std::string transform(const std::string& attributes, const std::string& children = "") {
  return fmt::format("<transform><source name='s' {}>{}</source><dimension key='id'/></transform>",
                     attributes, children);
}

const std::string kKeyHeader = "<header name='X-Key' value='${KEY}'/>";

}  // namespace

TEST_CASE("a URL's headers and credentials go only to its own server", "[url]") {
  CannedServer other({{"/file", answer("200 OK", kRows)}});
  CannedServer own({{"/a.csv", answer("302 Found\r\nLocation: b")},
                    {"/b", answer("307 Again\r\nLocation: " + other.url("/file"))},
                    {"/c.csv", answer("200 OK", kRows)}});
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
      {"missing", {answer("404 No", kRows), "the server answered with status 404"}},
      {"part", {answer("206 Part", kRows), "status 206"}},
      {"cut", {"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" + kRows, "the download broke off"}},
      {"chunk",
       {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nid\n1\n\r\n", "broke off"}},
      {"login", {answer("200 OK", "<!DOCTYPE html>\n<p>"), "a web page"}},
      {"large",
       {"HTTP/1.0 200 OK\r\n\r\n" + project.read("large"), "larger than max-size, 1000 bytes"}},
      {"packed",
       {answer("200 OK", Process({"gzip", "-c", project.path("large")}).wait().out),
        "unpacks to more than max-size"}},
      {"loop", {answer("301 Moved\r\nLocation: loop"), "redirects more than 10 times"}},
      {"local",
       {answer("302 Found\r\nLocation: file://" + project.path("large").string()),
        "not http or https"}},
      {"echo", {answer("200 OK", "id\nkey-of-the-api\n"), "holds '***'"}}};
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
