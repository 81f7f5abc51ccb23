#include <algorithm>
#include <csignal>
#include <deque>

#include <catch2/catch.hpp>

#include "server/snapshot_cache.h"
#include "snapshot/token.h"
#include "support/clickhouse_server.h"
#include "support/dictionary_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

/// More than the sockets' buffers hold.
constexpr const char* kLargeRows =
    "SELECT number AS id, repeat('x', 1000) AS s FROM numbers(30000)";
constexpr size_t kLargeBytes = 30'000'000;
constexpr std::string_view kOk = "HTTP/1.1 200";

std::string head_of(const ServedProject& project, const std::string& line,
                    const std::string& headers = {}) {
  return fmt::format(
      "{} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
      "Authorization: Bearer {}\r\n{}\r\n",
      line, project.token(), headers);
}

/// What the process's descriptors point to, if it has that text.
Strings open_files(const Process& process, const std::string& part) {
  std::error_code closed;
  Strings files = spell_each(fs::directory_iterator(fmt::format("/proc/{}/fd", process.pid())),
                             [&](const auto& fd) { return fs::read_symlink(fd, closed).string(); });
  std::erase_if(files, [&](const std::string& file) { return !contains(file, part); });
  return files;
}

}  // namespace

TEST_CASE("what was made from a snapshot is made once, and goes with it", "[serve]") {
  ServedProject project;
  project.configure("");
  project.environment["TMPDIR"] = project.path("tmp");
  make_folder(project.path("tmp"));
  project.start_serve();
  const auto copies = [&] { return open_files(project.process(), "(deleted)"); };
  const auto use_and_replace = [&] {
    project.put_snapshot("d", "SELECT number AS id, 'secret' AS s FROM numbers(5000)");
    Strings first;
    for (int round = 0; round < 2; ++round) {
      CHECK(project.ask("/dictionaries/d", {"Accept-Encoding: gzip"}).status == 200);
      CHECK(project.ask("/dictionaries/d", {}, "1\n").body == "1\tsecret\n");
      wait_until("a conversion, its gzip and the index", [&] { return copies().size() == 3; });
      if (round == 0) first = copies();
    }
    CHECK(copies() == first);
    project.put_snapshot("d", "SELECT 1 AS id, '' AS s");
    wait_until("the copies to go", [&] { return copies().empty(); });
    return std::distance(fs::recursive_directory_iterator(project.path("tmp")), {});
  };
  const auto files = use_and_replace();
  CHECK(use_and_replace() == files);
}

TEST_CASE("past their limit, the copies that were asked for longest ago go", "[serve]") {
  const ServedProject project;
  const std::string snapshot = project.put_snapshot("d", "SELECT 1 AS id").filename();
  SnapshotCache cache(SnapshotStore(project.path("published")), 25);
  std::string made;
  for (const char form : std::string_view("abacabLLa")) {
    cache.file({"d", snapshot, {form}}, [&] {
      made += form;
      auto file = std::make_shared<File>(File::temporary());
      file->write(std::string(form == 'L' ? 99 : 10, form));
      return file;
    });
  }
  CHECK(made == "abcbLa");
}

TEST_CASE("requests past a limit are refused", "[serve]") {
  const RunningServe serve;
  serve.put_snapshot("d", "SELECT 1 AS id");
  const auto answer_to = [&](const std::string& request) {
    return RawConnection(serve.port(), request).receive();
  };
  const std::string post = "POST /dictionaries/d";

  SECTION("a body") {
    CHECK_THAT(answer_to(head_of(serve, post, "Content-Length: 67108865\r\n")),
               StartsWith("HTTP/1.1 413") && Contains("at most 64 MiB"));
    const RawConnection chunked(serve.port(),
                                head_of(serve, post, "Transfer-Encoding: chunked\r\n"));
    for (int i = 0; i < 65; ++i) chunked.send("100000\r\n" + std::string(0x100000, '1') + "\r\n");
    chunked.send("0\r\n\r\n");
    CHECK_THAT(chunked.receive(), StartsWith("HTTP/1.1 413"));
    CHECK_THAT(answer_to(post + " HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n"),
               StartsWith("HTTP/1.1 401"));
    CHECK_THAT(answer_to(head_of(serve, "PUT /dictionaries/d", "Content-Length: 9\r\n")),
               StartsWith("HTTP/1.1 405") && Contains("Allow: GET, HEAD, POST"));
  }
  SECTION("connections") {
    std::deque<RawConnection> held;
    while (held.size() < 255) held.emplace_back(serve.port());
    held.emplace_back(serve.port(), "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n");
    CHECK(held.back().receive(kOk.size()) == kOk);
    CHECK(serve.ask("/dictionaries/d?format=Native").status == 429);
    CHECK(serve.ask("/healthz").status == 200);
    held.clear();
    wait_until("a free connection",
               [&] { return serve.ask("/dictionaries/d?format=Native").status == 200; });
  }
  SECTION("names that lead out of the data folder") {
    fs::copy(serve.path("published/dictionaries/d"), serve.path("outside"));
    for (const std::string& name :
         Strings{"../../outside", "..%2F..%2Foutside", "%2E%2E/token", "..", ".", "d/", "d/../d",
                 serve.path("outside"), std::string(5000, 'n')}) {
      CHECK_THAT(answer_to(head_of(serve, "GET /dictionaries/" + name + "?format=Native")),
                 StartsWith("HTTP/1.1 404"));
    }
  }
}

TEST_CASE("silent and stalled clients are cut off", "[serve]") {
  const RunningServe serve(R"(idle-timeout="1s")");
  serve.put_snapshot("d", kLargeRows);
  const RawConnection silent(serve.port(), "GET /heal");
  const RawConnection stalled(serve.port(), head_of(serve, "GET /dictionaries/d?format=Native"));
  wait_until("the stalled download to end",
             [&] { return contains(serve.process().err(), "format=Native 200 cut"); });
  CHECK(stalled.receive().size() < kLargeBytes);
  CHECK(silent.receive().empty());
}

TEST_CASE("a download outlasts a publish and a SIGTERM", "[serve]") {
  const RunningServe serve;
  const std::string snapshot = read_file(serve.put_snapshot("d", kLargeRows));
  const RawConnection download(serve.port(), head_of(serve, "GET /dictionaries/d?format=Native"));
  REQUIRE(download.receive(kOk.size()) == kOk);
  serve.put_snapshot("d", "SELECT 1 AS id");
  serve.process().signal(SIGTERM);
  wait_until("the port to close", [&] {
    try {
      return serve.ask("/healthz").status != 200;
    } catch (const std::exception&) {
      return true;
    }
  });
  CHECK(download.receive().ends_with(snapshot));
  CHECK(serve.process().wait().exit_code == 0);
}

TEST_CASE("metrics and the access log", "[serve]") {
  RunningServe serve;
  const std::string odd = "a\"b\\c\nd";
  const auto bytes = fs::file_size(serve.put_snapshot(odd, "SELECT * FROM numbers(7)"));
  const std::string derived = Token("", serve.path("published")).derive(odd);
  const std::string target = "/dictionaries/" + http::escape(odd);
  CHECK(http::send(serve.request(target + "?format=Native&token=" + derived)).status == 200);
  for (const std::string& mistaken :
       Strings{"/metrics", target + "&token=" + derived,
               target + "?format=CSV?token=" + serve.token(), "/%1B%5B2J%0D%0Aforged%20line"}) {
    CHECK(http::send(serve.request(mistaken)).status == 401);
  }
  CHECK(http::send(serve.request("/metrics", derived)).status == 401);

  wait_until("the count", [&] { return split(serve.process().err(), '\n').size() == 8; });
  const std::string label = R"({dictionary="a\"b\\c\nd"})";
  CHECK_THAT(serve.ask("/metrics").body,
             Contains("\ndimsmith_http_requests_total{status=\"200\"} 1\n") &&
                 Contains("\ndimsmith_http_requests_total{status=\"401\"} 5\n") &&
                 Contains(fmt::format("response_bytes_total {}\n", bytes + 5 * 30)) &&
                 Contains("\ndimsmith_dictionary_rows" + label + " 7\n") &&
                 Contains(fmt::format("\ndimsmith_dictionary_bytes{} {}\n", label, bytes)) &&
                 Contains("timestamp_seconds" + label + " 1"));

  const std::string log = serve.stop_serve().err;
  CHECK_THAT(log, Contains(fmt::format(
                      R"( 127.0.0.1 GET /dictionaries/a"b\c%0Ad?format=Native 200 {} )", bytes)) &&
                      Contains("GET /%1B[2J%0D%0Aforged%20line 401") && !Contains(derived) &&
                      !Contains(serve.token()));
}

TEST_CASE("serve speaks TLS with a private certificate", "[serve]") {
  DictionaryProject project;
  const auto openssl = [&](const std::string& arguments) {
    REQUIRE(Process({"/bin/sh", "-c", "cd \"$0\" && openssl " + arguments, project.path()})
                .wait()
                .exit_code == 0);
  };
  const std::string make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ";
  openssl(make + "-subj /CN=ca -keyout ca.key -out ca.pem");
  openssl(make +
          "-subj /CN=etl -addext subjectAltName=IP:127.0.0.1 -CA ca.pem -CAkey ca.key "
          "-keyout etl.key -out etl.pem");

  project.configure("", R"(tls-cert="etl.pem" tls-key="ca.key")");
  CHECK_THAT(project.fail_with(1, {"serve"}), Contains("cannot start TLS") && Contains("ca.key"));

  const std::string tls = R"(tls-cert="etl.pem" tls-key="etl.key")";
  project.configure("", tls);
  project.start_serve();
  project.succeed({"run"});
  http::Request request = project.request("/dictionaries/" + project.name, project.token());
  CHECK_THROWS(http::send(request));
  request.url = replace_all(request.url, "http:", "https:");
  CHECK_THROWS_WITH(http::send(request), Contains("certificate"));
  request.ca_file = project.path("ca.pem");
  CHECK(http::send(request).body.size() == std::string("1\tAnn\n2\tBob\n").size());
  CHECK_THAT(project.succeed({"config", project.name}), Contains(request.url));

  project.environment["SSL_CERT_FILE"] = project.path("ca.pem");
  CHECK(project.succeed({"sql", project.succeed({"config", project.name, "--ddl"}) +
                                    "SELECT dictGet('" + project.name + "', 'name', 1)"}) ==
        "Ann\n");
  project.environment.clear();

  // Publishing trusts the certificate; a server that does not know its issuer says so.
  project.configure(ClickHouseServer::recent().project_xml(), tls);
  CHECK_THAT(project.fail_with(3, {"publish"}),
             Contains("certificate verify failed") && !Contains("'dimsmith serve' at"));
  CHECK_THAT(project.process().err(),
             Contains("HEAD /dictionaries/" + project.name + "?format=Native 200"));
}

}  // namespace dimsmith::test
