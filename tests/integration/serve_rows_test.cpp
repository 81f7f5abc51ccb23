#include <random>
#include <set>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "base/digest.h"
#include "engine/sql.h"
#include "snapshot/token.h"
#include "support/clickhouse_server.h"
#include "support/engine.h"
#include "support/serving.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string people(int rows) {
  return fmt::format("SELECT number AS id, 'name ' || toString(number) AS name FROM numbers({})",
                     rows);
}

/// Makes a dictionary over /dictionaries/NAME with the attribute `name`, and gives its name.
std::string define_dictionary(const ClickHouseServer& server, const ServedProject& project,
                              const std::string& layout, const std::string& format) {
  std::string name = "d" + random_hex(4);
  const bool complex = layout.starts_with("complex_key_");
  const bool cache = layout.ends_with("cache");
  project.put_snapshot(name,
                       complex ? "SELECT toInt32(id - 5) AS k, 's\\t' || toString(id) AS s, name "
                                 "FROM (" +
                                     people(1000) + ")"
                               : people(1000),
                       complex ? 2 : 1);
  const std::string token = Token("", project.path("published")).derive(name);
  const std::string url =
      project.request(fmt::format("/dictionaries/{}?format={}&token={}", name, format, token)).url;
  if (!server.takes_xml()) {
    server.query(fmt::format(
        "CREATE DICTIONARY {} ({}, name String) PRIMARY KEY {} SOURCE(HTTP(URL '{}' FORMAT '{}')) "
        "LAYOUT({}({})) {}",
        name, complex ? "k Int32, s String" : "id UInt64", complex ? "k, s" : "id", url, format,
        layout, cache ? "size_in_cells 4096" : "", cache ? "LIFETIME(100)" : ""));
    return name;
  }
  const auto column = [](const std::string& called, const std::string& type) {
    return fmt::format("<attribute><name>{}</name><type>{}</type><null_value/></attribute>", called,
                       type);
  };
  write_atomically(
      server.config_dir() / (name + "_dictionary.xml"),
      fmt::format("<yandex><dictionary><name>{0}</name><structure>{1}{2}</structure><source><http>"
                  "<url><![CDATA[{3}]]></url><format>{4}</format></http></source><layout><{5}>"
                  "<size_in_cells>4096</size_in_cells></{5}></layout><lifetime>100</lifetime>"
                  "</dictionary></yandex>",
                  name,
                  complex ? "<key>" + column("k", "Int32") + column("s", "String") + "</key>"
                          : "<id><name>id</name></id>",
                  column("name", "String"), url, format, layout));
  server.query("SYSTEM RELOAD DICTIONARY " + name);
  return name;
}

}  // namespace

TEST_CASE("every format has all rows, or is refused", "[serve]") {
  const RunningServe serve;
  serve.put_snapshot("d", people(10'500));
  Strings refused;
  for (const TextRow& row :
       new_engine()->texts("SELECT name FROM system.formats WHERE is_output")) {
    const std::string& format = *row[0];
    CAPTURE(format);
    const http::Response response = serve.ask("/dictionaries/d?format=" + format);
    CHECK(response.header("content-length") == std::to_string(response.body.size()));
    if (response.status == 400) {
      refused.push_back(format);
      continue;
    }
    CHECK(response.status == 200);
    if (contains(response.body, "name 10499")) continue;
    serve.write("packed", response.body);
    const auto engine = new_engine();
    CHECK(engine->run("SELECT max(name), count() FROM " +
                          engine->read_file(serve.path("packed"), format, ""),
                      "CSV") == "\"name 9999\",10500\n");
  }
  CHECK_THAT(refused, Catch::UnorderedEquals(Strings{
                          "AvroConfluent", "GeoJSON", "Hash", "LineAsString",
                          "LineAsStringWithNames", "LineAsStringWithNamesAndTypes", "MySQLWire",
                          "Npy", "Null", "ODBCDriver2", "PNG", "PostgreSQLWire", "Prometheus",
                          "Protobuf", "ProtobufList", "ProtobufSingle", "RawBLOB", "Template"}));
  CHECK(serve.ask("/dictionaries/d?format=CSV'%20--").status == 400);

  serve.put_snapshot("d", "SELECT 1 AS id, toUUID('61f0c404-5cb3-11e7-907b-a6006ad3dba0') AS u");
  CHECK_THAT(serve.ask("/dictionaries/d?format=ORC").body, Contains("ORC cannot hold these rows"));

  serve.put_snapshot("d", people(0));
  CHECK(serve.ask("/dictionaries/d?format=CSVWithNames").body == "\"id\",\"name\"\n");
  CHECK(serve.ask("/dictionaries/d?format=Native").header("content-length") == "0");
  CHECK(serve.ask("/dictionaries/d", {}, "1\n").status == 200);
}

TEST_CASE("a damaged snapshot never gets 200, in any form", "[serve]") {
  const RunningServe serve;
  const auto statuses = [&] {
    return std::set{serve.ask("/dictionaries/d?format=Native").status,
                    serve.ask("/dictionaries/d").status,
                    serve.ask("/dictionaries/d", {}, "1\n").status};
  };
  const std::vector<std::function<void(const fs::path&)>> damages = {
      [](const fs::path& file) { fs::remove(file); },
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); },
      [](const fs::path& file) { write_atomically(file, std::string(fs::file_size(file), '\0')); },
      [](const fs::path& file) { write_atomically(file.parent_path() / "manifest.json", "{"); }};
  for (const auto& damage : damages) {
    const fs::path file = serve.put_snapshot("d", people(100));
    CHECK(statuses() == std::set{200L});
    damage(file);
    CHECK(statuses() == std::set{500L});
    CHECK_THAT(serve.ask("/metrics").body, Contains("dictionary_up{dictionary=\"d\"} 0"));
  }
}

TEST_CASE("ETags, ranges and compression", "[serve]") {
  const RunningServe serve;
  serve.put_snapshot("d", people(50'000));
  for (const std::string format : {"Native", "CSV"}) {
    const std::string target = "/dictionaries/d?format=" + format;
    const http::Response plain = serve.ask(target);
    CHECK_FALSE(plain.headers.contains("content-encoding"));

    const http::Response resumed = serve.ask(target, {"Range: bytes=100-"});
    CHECK(resumed.status == 200);
    CHECK((resumed.body == plain.body));

    const http::Response same =
        serve.ask(target, {"If-None-Match: \"x\", " + plain.header("etag")});
    CHECK(same.status == 304);
    CHECK(same.header("etag") == plain.header("etag"));

    for (const std::string encoding : {"gzip", "zstd"}) {
      const http::Response packed = serve.ask(
          target, {"Accept-Encoding: " + encoding, "If-None-Match: " + plain.header("etag")});
      CHECK(packed.header("content-encoding") == encoding);
      CHECK(packed.body.size() < plain.body.size() / 2);
      serve.write("packed", packed.body);
      CHECK((new_engine()->run(fmt::format("SELECT * FROM file({}, RawBLOB, 'b String', '{}')",
                                           sql::text(serve.path("packed").string()), encoding),
                               "RawBLOB") == plain.body));
    }
  }

  const auto encoding_for = [&](const std::string& accepted) {
    return serve.ask("/dictionaries/d?format=Native", {"Accept-Encoding: " + accepted})
        .header("content-encoding");
  };
  CHECK(encoding_for("gzip, deflate, br, zstd") == "zstd");
  CHECK(encoding_for("zstd;q=0.5, GZIP ; q=0.8") == "gzip");
  CHECK(encoding_for("*") == "gzip");
  CHECK(encoding_for("gzip;q=0, br").empty());
  CHECK(encoding_for("identity, gzip;q=0.1").empty());

  const std::string old_etag = serve.ask("/dictionaries/d").header("etag");
  serve.put_snapshot("d", people(3));
  CHECK(serve.ask("/dictionaries/d", {"If-None-Match: " + old_etag}).status == 200);
  CHECK(encoding_for("gzip").empty());
  serve.put_snapshot("d", "SELECT 1 AS id, randomString(100000) AS noise");
  CHECK(encoding_for("gzip").empty());
}

TEST_CASE("a POST gets every row of its keys, once", "[serve]") {
  const RunningServe serve;
  const auto post = [&](const std::string& format, const std::string& keys) {
    return serve.ask("/dictionaries/d?format=" + format, {"Transfer-Encoding: chunked"}, keys);
  };
  const auto engine = new_engine();

  SECTION("as the engine finds them, for any type") {
    const std::string rows =
        "SELECT toInt16(number % 300 - 9) AS k, repeat('\\n', number % 3) AS `s t`, "
        "toDate('2020-01-01') + number AS since, [[number], []] AS list, "
        "if(number % 2, NULL, repeat('x', number)) AS maybe, toDecimal128(number, 3) AS price, "
        "reinterpretAsUUID(MD5(toString(number))) AS uuid, map('a', [toLowCardinality('b')]) AS m "
        "FROM numbers(1500)";
    serve.put_snapshot("d", rows, 2);
    std::mt19937 random(4);
    for (const std::string format : {"Native", "RowBinary", "TabSeparated", "CSVWithNames",
                                     "TSVWithNamesAndTypes", "JSONEachRow", "MsgPack"}) {
      CAPTURE(format);
      const std::string keys = fmt::format(
          "SELECT toInt16(cityHash64(number, {}) % 400 - 20) AS k, repeat('\\n', number % 3) AS "
          "`s t` FROM numbers(200)",
          random());
      const std::string expected = engine->run(
          fmt::format("SELECT r.* FROM ({}) AS r JOIN (SELECT k, `s t`, min(n) AS first FROM "
                      "(SELECT *, rowNumberInAllBlocks() AS n FROM ({})) GROUP BY ALL) AS w "
                      "USING (k, `s t`) ORDER BY first, since",
                      rows, keys),
          format);
      const http::Response response = post(format, engine->run(keys, format));
      REQUIRE(response.status == 200);
      CHECK(expected.size() > 10'000);
      CHECK((response.body == expected));
    }
  }
  SECTION("and never another key's") {
    serve.put_snapshot("d", "SELECT toUInt8(id) AS k, name FROM (" + people(100) + ")");
    CHECK(post("TabSeparated", "7\n200\n7\n3").body == "7\tname 7\n3\tname 3\n");
    CHECK(post("Native", "").header("content-length") == "0");
    CHECK(post("Native", engine->run("SELECT toUInt8(200)", "Native")).body.empty());
    CHECK_THAT(post("TabSeparated", "300\n").body, Contains("'300' does not fit"));
    for (const auto& [format, keys] : std::vector<std::pair<std::string, std::string>>{
             {"TabSeparated", "\n"},
             {"TabSeparated", "1\t2\n"},
             {"TabSeparated", "\\N\n"},
             {"JSONEachRow", R"({"key": 1})"},
             {"JSONEachRow", "{}"},
             {"Native", "not Native"},
             {"Native", engine->run("SELECT 300", "Native")},
             {"Native", engine->run("SELECT 1, 2", "Native")},
             {"Native", engine->run("SELECT 1 FROM numbers(9)", "Native").substr(0, 14)}}) {
      CAPTURE(format, keys);
      CHECK(post(format, keys).status == 400);
    }
    CHECK(post("Values", "(1 + 1)").status == 415);
    serve.put_snapshot("d", "SELECT 'bob ' AS k, 1 AS n UNION ALL SELECT 'bob', 2");
    CHECK(post("CSV", "bob \nbo\n").body == "\"bob \",1\n");
  }
}

TEST_CASE("cache and direct layouts look up keys on real servers", "[serve]") {
  const RunningServe serve;
  for (const ClickHouseServer* server :
       {&ClickHouseServer::oldest(), &ClickHouseServer::recent()}) {
    Strings layouts = {"cache", "complex_key_cache"};
    if (!server->takes_xml()) layouts.insert(layouts.end(), {"direct", "complex_key_direct"});
    for (const std::string& layout : layouts) {
      for (const std::string format : {"Native", "TabSeparated"}) {
        CAPTURE(server->takes_xml(), layout, format);
        const std::string name = define_dictionary(*server, serve, layout, format);
        const auto names_for = [&](const std::string& ids) {
          return server->query(fmt::format(
              "SELECT dictGetString('{}', 'name', {}) FROM (SELECT arrayJoin([{}]) AS id)", name,
              layout.starts_with("complex") ? "(toInt32(id - 5), concat('s\\t', toString(id)))"
                                            : "toUInt64(id)",
              ids));
        };
        CHECK(names_for("999, 2, 5000, 2, 0") == "name 999\nname 2\n\nname 2\nname 0");
        CHECK(names_for("7000").empty());
      }
    }
  }
}

}  // namespace dimsmith::test
