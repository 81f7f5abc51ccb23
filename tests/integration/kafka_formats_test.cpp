// Each of a topic's five formats gives its messages' exact values.

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/kafka_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using Json = nlohmann::ordered_json;
using namespace wire;

/// One like those of GitHub's public timeline.
struct Event {
  explicit Event(int64_t number)
      : id(number * 1'000'003),
        kind(number % 3),
        actor(fmt::format("user \"{}\" é", number % 97)),
        created_at(midnight(2024, 1, 1) + number * 61 * kSecond),
        merged_at(number % 2 == 0 ? 0 : created_at + kDay),
        comments(number % 60'000) {
    for (int64_t i = 0; i < number % 4; ++i) labels.push_back(fmt::format("label{}", number + i));
    for (int64_t i = 0; i < number % 3; ++i) counts[fmt::format("k{}", i)] = number * (i + 1);
  }

  static inline const Strings kKinds = {"PushEvent", "IssuesEvent", "ForkEvent"};

  std::string line() const {
    const Strings pairs = spell_each(
        counts, [](const auto& each) { return fmt::format("{}={}", each.first, each.second); });
    return fmt::format("{}|{}|{}|{}|{}|{}|{}|{}", id, kKinds[kind], actor, format_time(created_at),
                       format_time(merged_at), comments, join(labels, ","), join(pairs, ","));
  }

  Json json(const std::function<Json(Micros)>& time) const {
    return {{"id", id},
            {"event_type", kKinds[kind]},
            {"actor", actor},
            {"created_at", time(created_at)},
            {"merged_at", time(merged_at)},
            {"comments", comments},
            {"labels", labels},
            {"counts", counts}};
  }

  std::string avro() const {
    return zigzag(id) + zigzag(kind) + avro_text(actor) + zigzag(created_at / 1000) +
           zigzag(merged_at / 1000) + zigzag(comments) + avro_items(spell_each(labels, avro_text)) +
           avro_items(spell_each(counts, [](const auto& each) {
             return avro_text(each.first) + zigzag(each.second);
           }));
  }

  std::string protobuf() const {
    const auto unless_zero = [](int field, int64_t number) {
      return number == 0 ? "" : proto_number(field, number);
    };
    std::string bytes = unless_zero(1, id) + unless_zero(2, kind) + proto_bytes(3, actor) +
                        proto_bytes(4, unless_zero(1, created_at / kSecond)) +
                        proto_bytes(5, unless_zero(1, merged_at / kSecond)) +
                        unless_zero(6, comments);
    for (const std::string& label : labels) bytes += proto_bytes(7, label);
    for (const auto& [key, count] : counts)
      bytes += proto_bytes(8, proto_bytes(1, key) + unless_zero(2, count));
    return bytes;
  }

  int64_t id;
  int64_t kind;
  std::string actor;
  Micros created_at;
  Micros merged_at;
  int64_t comments;
  Strings labels;
  std::map<std::string, int64_t> counts;
};

const std::string kConnectSchema = Json::parse(R"({"type":"struct","fields":[
  {"field":"id","type":"int64"}, {"field":"event_type","type":"string"}, {"field":"actor","type":"string"},
  {"field":"created_at","type":"int64","name":"org.apache.kafka.connect.data.Timestamp"},
  {"field":"merged_at","type":"int64","name":"org.apache.kafka.connect.data.Timestamp"},
  {"field":"comments","type":"int32"}, {"field":"labels","type":"array","items":{"type":"string"}},
  {"field":"counts","type":"map","keys":{"type":"string"},"values":{"type":"int64"}}]})")
                                       .dump();

const std::string kJsonSchema = R"({"type":"object","required":["id"],"properties":{
  "id":{"type":"integer"}, "event_type":{"type":"string"}, "actor":{"type":"string"},
  "created_at":{"type":"string","format":"date-time"}, "merged_at":{"$ref":"#/properties/created_at"},
  "comments":{"type":["integer","null"]}, "labels":{"type":"array","items":{"type":"string"}},
  "counts":{"type":"object","additionalProperties":{"type":"integer"}}}})";

const std::string kAvroSchema = R"({"type":"record","name":"Event","namespace":"hub","fields":[
  {"name":"id","type":"long"},
  {"name":"event_type","type":{"type":"enum","name":"Kind","symbols":["PushEvent","IssuesEvent","ForkEvent"]}},
  {"name":"actor","type":"string"},
  {"name":"created_at","type":{"type":"long","logicalType":"timestamp-millis"}},
  {"name":"merged_at","type":{"type":"long","logicalType":"timestamp-millis"}},
  {"name":"comments","type":"int"}, {"name":"labels","type":{"type":"array","items":"string"}},
  {"name":"counts","type":{"type":"map","values":"long"}}]})";

const std::string kProtobufSchema = R"(syntax = "proto3"; package hub;
  import "google/protobuf/timestamp.proto";
  message Event {
    enum Kind { PushEvent = 0; IssuesEvent = 1; ForkEvent = 2; }
    int64 id = 1; Kind event_type = 2; string actor = 3;
    google.protobuf.Timestamp created_at = 4; google.protobuf.Timestamp merged_at = 5;
    uint32 comments = 6; repeated string labels = 7; map<string, int64> counts = 8;
  })";

std::string with_schema(const std::string& schema, const std::string& payload) {
  return fmt::format(R"({{"schema":{},"payload":{}}})", schema, payload);
}

std::string columns_of(const KafkaProject& project) {
  return join(
      project.to.lines("SELECT name || ' ' || type FROM system.columns WHERE database = "
                       "currentDatabase() AND table = 't' ORDER BY position"));
}

TEST_CASE("10,000 events arrive with their exact values in each format", "[kafka]") {
  const std::string format = GENERATE("json", "connect-json", "json-schema", "avro", "protobuf");
  CAPTURE(format);
  KafkaProject project;
  project.to.execute({R"(CREATE TABLE t (id UInt64,
      event_type Enum8('ForkEvent' = 1, 'IssuesEvent' = 2, 'PushEvent' = 3), actor LowCardinality(String),
      created_at DateTime('UTC'), merged_at DateTime('UTC'), comments UInt16,
      labels Array(LowCardinality(String)), counts Map(String, UInt32))
      ENGINE = MergeTree PARTITION BY toYYYYMM(created_at) ORDER BY (event_type, id))"});
  const std::string before = columns_of(project);
  project.set_transform(fmt::format(R"(format="{}")", format));
  const auto iso = [](Micros time) { return replace_all(format_time(time), " ", "T") + "Z"; };
  const std::string json_frame = project.add_schema(1, "JSON", kJsonSchema);
  const std::string avro_frame = project.add_schema(2, "AVRO", kAvroSchema);
  const std::string protobuf_frame =
      project.add_schema(300, "PROTOBUF", kProtobufSchema) + zigzag(0);
  const std::map<std::string, std::function<std::string(const Event&)>> encoders = {
      {"json", [](const Event& event) { return event.json(format_time).dump(); }},
      {"connect-json",
       [](const Event& event) {
         return with_schema(kConnectSchema,
                            event.json([](Micros time) { return time / 1000; }).dump());
       }},
      {"json-schema", [&](const Event& event) { return json_frame + event.json(iso).dump(); }},
      {"avro", [&](const Event& event) { return avro_frame + event.avro(); }},
      {"protobuf", [&](const Event& event) { return protobuf_frame + event.protobuf(); }}};
  Strings expected;
  for (int64_t i = 0; i < 10'000; ++i) {
    const Event event(i);
    project.kafka.send(i, encoders.at(format)(event));
    expected.push_back(event.line());
  }
  CHECK(project.load() == 10'000);
  CHECK(project.load() == 0);
  const Strings found = project.to.lines(
      "SELECT id, event_type, actor, created_at, merged_at, comments, arrayStringConcat(labels, "
      "','), "
      "arrayStringConcat(arrayMap((k, v) -> k || '=' || toString(v), mapKeys(counts), "
      "mapValues(counts)), ',') "
      "FROM t ORDER BY id");
  REQUIRE(found.size() == expected.size());
  CHECK(std::ranges::mismatch(found, expected).in1 - found.begin() == 10'000);
  CHECK(columns_of(project) == before);
}

TEST_CASE("plain JSON makes a table of the types that it suggests", "[kafka]") {
  KafkaProject project;
  project.set_transform(
      "", "", R"(<select>SELECT *, _offset, _key FROM e</select><table connection="to"/>)");
  CHECK(project.load() == 0);
  project.kafka.send(
      0,
      R"({"id":1,"zip":"01234","price":1,"ok":true,"tags":[],"more":{"a": [1]},"big":18446744073709551617})",
      "k");
  project.kafka.send(0, std::nullopt, "k");
  project.kafka.send(0, R"( {"id":2, "price":1.5, "tags":[1,2], "zip":null, "caf\u00e9":"x"} )");
  CHECK(project.load() == 2);
  project.kafka.send(0, R"({"id":3,"late":[["x"]]})");
  CHECK(project.load() == 1);
  CHECK(columns_of(project) ==
        "id Nullable(Int64), zip Nullable(String), price Nullable(Float64), ok Nullable(Bool), "
        "tags Array(Int64), "
        "more Nullable(String), big Nullable(String), café Nullable(String), _key "
        "Nullable(String), _offset Int64, "
        "late Array(Array(String))");
  CHECK(project.to.lines("SELECT * FROM t ORDER BY id") ==
        Strings{R"(1|01234|1|true|[]|{"a": [1]}|18446744073709551617|NULL|k|0|[])",
                "2|NULL|1.5|NULL|[1,2]|NULL|NULL|x|NULL|2|[]",
                "3|NULL|NULL|NULL|[]|NULL|NULL|NULL|NULL|3|[['x']]"});
}

TEST_CASE("a field that is left out gets its column's DEFAULT, and no guess bends a number",
          "[kafka]") {
  KafkaProject project;
  project.to.create("t",
                    "id UInt32, c String DEFAULT 'none', n Nullable(Int64) DEFAULT id * 10, a "
                    "Nested(x UInt8, y String)");
  project.set_transform("");
  project.kafka.send_all({R"({"id":1})", R"({"id":2,"c":"x","n":null})", R"({"id":3,"n":1})"});
  project.load();
  project.kafka.send_all({R"({"id":4,"mixed":9007199254740993,"huge":1e400})",
                          R"({"id":5,"mixed":1.5})", R"({"id":6,"a":[{"x":1,"y":"p"}]})",
                          R"({"id":7,"a.x":[2],"a.y":["q"]})"});
  project.load();
  CHECK(project.to.lines("SELECT a.x, a.y FROM t WHERE id > 4 ORDER BY id") ==
        Strings{"[]|[]", "[1]|['p']", "[2]|['q']"});
  CHECK(project.to.lines("SELECT id, c, n, mixed, huge FROM t WHERE id < 6 ORDER BY id") ==
        Strings{"1|none|10|NULL|NULL", "2|x|NULL|NULL|NULL", "3|none|1|NULL|NULL",
                "4|none|40|9007199254740993|1e400", "5|none|50|1.5|NULL"});
  // These two are decoded apart.
  project.kafka.send_all(
      {R"({"id":8,"c":"","apart":1.5})", R"({"id":9,"apart":9007199254740993})"});
  project.load();
  CHECK(project.to.lines("SELECT apart FROM t WHERE id > 7 ORDER BY id") ==
        Strings{"1.5", "9007199254740993"});
}

TEST_CASE("JSON's spellings of numbers and times are read, and no value is bent", "[kafka]") {
  KafkaProject project;
  project.to.create("t",
                    "n UInt8, at Nullable(DateTime64(3, 'UTC')), day Nullable(Date), price "
                    "Nullable(Decimal(6, 2)), "
                    "kind Enum8('a' = 1), small Array(Int8), pair Tuple(x Int8, y String)");
  project.set_transform(R"(timezone="Europe/Berlin")", "",
                        R"(<table connection="to" max-errors="100"/>)");
  project.kafka.send_all(
      {R"({"n":true,"at":"2024-01-01 12:00:00","day":19723,"price":"1.50","pair":{"x":1,"y":"a"}})",
       R"({"n":2.0,"at":"2024-01-01T12:00:00.5+02:00","day":"2024-01-02","price":9999.99})",
       R"({"n":"3","at":1704110400123,"small":[1,-128]})", R"({"at":"2024-01-01T12:00:00Z"})"});
  const std::vector<std::pair<std::string, std::string>> bad = {
      {R"({"n":300})", "field 'n' holds '300', which UInt8 cannot hold exactly"},
      {R"({"n":18446744073709551617})", "which UInt8 cannot hold"},
      {R"({"n":1.5})", "holds '1.5'"},
      {R"({"n":""})", "holds ''"},
      {R"({"n":null})", "field 'n' holds null"},
      {R"({"at":"2023-02-31 00:00:00"})", "field 'at'"},
      {R"({"at":"2024-01-01T12:00:00.1234Z"})", "field 'at'"},
      {R"({"at":1704110400})", "field 'at'"},
      {R"({"day":"1960-01-01"})", "field 'day'"},
      {R"({"price":1.239})", "field 'price'"},
      {R"({"kind":"b"})", "Unknown element 'b'"},
      {R"({"small":[1,200]})", "field 'small'"},
      {R"({"small":[null]})", "field 'small'"},
      {R"({"pair":{"x":1,"y":"a","z":0}})", "value of key pair"},
      {R"({"n":1}{"n":2})", "no well-formed JSON"},
      {R"({"n":1,"n":2})", "twice"},
      {R"({"n":1)", "no well-formed JSON"},
      {"[1]", "no JSON object"},
      {"", "no JSON object"},
      {std::string("\0\0\0\0\1{}", 7), "set 'format'"},
      {R"({"small":)" + std::string(100, '[') + std::string(100, ']') + "}", "nests deeper"}};
  for (const auto& [message, reason] : bad) project.kafka.send(1, message);
  CHECK(project.load() == 4 + bad.size());
  CHECK(project.to.lines("SELECT * FROM t ORDER BY n") ==
        Strings{"0|2024-01-01 12:00:00.000|NULL|NULL|a|[]|(0,'')",
                "1|2024-01-01 11:00:00.000|2024-01-01|1.5|a|[]|(1,'a')",
                "2|2024-01-01 10:00:00.500|2024-01-02|9999.99|a|[]|(0,'')",
                "3|2024-01-01 12:00:00.123|NULL|NULL|a|[1,-128]|(0,'')"});
  const Strings rejects = project.rejects();
  REQUIRE(rejects.size() == bad.size());
  for (size_t i = 0; i < bad.size(); ++i) {
    const Json reject = Json::parse(rejects[i]);
    CHECK(reject["row"] == Json{{"partition", "1"},
                                {"offset", std::to_string(i)},
                                {"key", nullptr},
                                {"value", bad[i].first}});
    CHECK_THAT(reject["reason"], Contains(bad[i].second));
  }
}

TEST_CASE("Connect's logical types become columns of their kind", "[kafka]") {
  KafkaProject project;
  project.set_transform(R"(format="connect-json" timezone="+02:00")");
  const std::string schema = Json::parse(R"({"type":"struct","fields":[
    {"field":"price","type":"bytes","optional":true,"name":"org.apache.kafka.connect.data.Decimal",
     "parameters":{"scale":"2","connect.decimal.precision":"30"}},
    {"field":"any","type":"struct","optional":true,"name":"io.debezium.data.VariableScaleDecimal",
     "fields":[{"field":"scale","type":"int32"},{"field":"value","type":"bytes"}]},
    {"field":"day","type":"int32","name":"io.debezium.time.Date"},
    {"field":"local","type":"int64","name":"io.debezium.time.MicroTimestamp"},
    {"field":"zoned","type":"string","name":"io.debezium.time.ZonedTimestamp"},
    {"field":"span","type":"int64","name":"io.debezium.time.MicroTime"},
    {"field":"raw","type":"bytes"},
    {"field":"byid","type":"map","keys":{"type":"int32"},"values":{"type":"int32","name":"org.apache.kafka.connect.data.Date"}},
    {"field":"home","type":"struct","optional":true,"fields":[{"field":"city","type":"string"}]}]})")
                                 .dump();
  project.kafka.send_all(
      {with_schema(
           schema,
           R"({"price":"/w==","any":{"scale":3,"value":"MDk="},"day":-354285,"local":1704110400000001,)"
           R"("zoned":"2024-01-01T12:00:00.25Z","span":-90000000001,"raw":"aGk=","byid":[[7,1]],"home":{"city":"Hull"}})"),
       with_schema(
           schema,
           R"({"price":99999999999999999999.99,"any":null,"day":0,"local":0,)"
           R"("zoned":"2024-01-01T12:00:00+01:00","span":60000000,"raw":"","byid":[],"home":null})"),
       R"({"payload":null,"schema":null})"});
  CHECK(project.load() == 2);
  CHECK(columns_of(project) ==
        "price Nullable(Decimal(30, 2)), any Nullable(String), day Date32, local DateTime64(6, "
        "'UTC'), "
        "zoned DateTime64(6, 'UTC'), span String, raw String, byid Map(Int32, Date32), home "
        "Tuple(city Nullable(String))");
  CHECK(project.to.lines("SELECT * REPLACE (toInt32(day) AS day) FROM t ORDER BY price") ==
        Strings{"-0.01|12.345|-354285|2024-01-01 10:00:00.000001|2024-01-01 "
                "12:00:00.250000|-25:00:00.000001|hi|{7:'1970-01-02'}|('Hull')",
                "99999999999999999999.99|NULL|0|1969-12-31 22:00:00.000000|2024-01-01 "
                "11:00:00.000000|00:01:00||{}|(NULL)"});
}

TEST_CASE("an Avro schema may refer to others, and gain a field in mid-topic", "[kafka]") {
  KafkaProject project(GENERATE(kClickHouse, std::optional(System::MariaDb)));
  project.set_transform(R"(format="avro")", "", R"(<table connection="to" max-errors="3"/>)");
  project.add_schema(
      9, "AVRO",
      R"({"type":"fixed","name":"shop.Money","size":2,"logicalType":"decimal","precision":4,"scale":1})");
  const auto schema = [&](int id, const std::string& more) {
    return project.add_schema(
        id, "AVRO",
        R"({"type":"record","name":"R","namespace":"shop","fields":[{"name":"id","type":"int"},)"
        R"({"name":"price","type":["null","Money"]},{"name":"mixed","type":["null","long","string"]})" +
            more + "]}",
        R"([{"name":"shop.Money","subject":"s9","version":1}])");
  };
  const std::string first = schema(1, "");
  const std::string second = schema(2, R"(,{"name":"note","type":"string"})");
  project.kafka.send_all({first + zigzag(1) + zigzag(1) + "\xff\x85" + zigzag(1) + zigzag(7)});
  CHECK(project.load() == 1);
  CHECK_THAT(project.registry.last_request(), Contains("Authorization: Basic ZXRsOnMzY3IzdA=="));
  project.kafka.send_all(
      {second + zigzag(2) + zigzag(0) + zigzag(2) + avro_text("x") + avro_text("new"),
       first + zigzag(9) + zigzag(1), first + zigzag(3) + zigzag(0) + zigzag(0),
       std::string("\0\0\0\0\7", 5), "{}"});
  project.kafka.send(0, zigzag(4) + zigzag(0) + zigzag(0), "", first);
  CHECK(project.load() == 6);
  CHECK(project.to.lines("SELECT * FROM t ORDER BY id") ==
        Strings{"1|-12.3|7|NULL", "2|NULL|x|new", "3|NULL|NULL|NULL", "4|NULL|NULL|NULL"});
  const Strings rejects = project.rejects();
  REQUIRE(rejects.size() == 3);
  CHECK_THAT(rejects[0], Contains("offset 2"));
  CHECK_THAT(rejects[1], Contains("the registry has no /schemas/ids/7"));
  CHECK_THAT(rejects[2], Contains("does not start with a schema registry's frame"));

  // No message is to blame for a registry that fails.
  project.registry.set(
      "*", http_answer("401 Unauthorized", R"({"error_code":401,"message":"Unauthorized"})"));
  project.kafka.send_all({std::string("\0\0\0\0\7", 5)});
  CHECK_THAT(project.fail_with(1, {"load"}),
             Contains("answered 401") && Contains("'registry-password'"));
}

TEST_CASE("a Protobuf message may be nested, and import others", "[kafka]") {
  KafkaProject project;
  project.set_transform(R"(format="protobuf")");
  project.add_schema(
      5, "PROTOBUF",
      "syntax = 'proto3'; package geo; message Place { string city_name = 1; sint32 height = 2; }");
  const std::string frame =
      project.add_schema(1, "PROTOBUF", R"(syntax = "proto3";
    import "geo/place.proto"; import "google/protobuf/wrappers.proto"; import "confluent/meta.proto";
    import "confluent/type/decimal.proto"; import "google/type/date.proto";
    message Other { int32 x = 1; }
    message Outer {
      map<string, string> unseen = 1;
      message Inner {
        enum Size { NONE = 0; BIG = 2; }
        int32 id = 1 [(confluent.field_meta) = { doc: "the key" }];
        optional int32 age = 2; google.protobuf.StringValue nick = 3; Size size = 4;
        geo.Place home = 5; repeated geo.Place trips = 6; repeated int32 marks = 7;
        confluent.type.Decimal price = 8; google.type.Date born = 9;
      }
    })",
                         R"([{"name":"geo/place.proto","subject":"s5","version":1}])") +
      zigzag(2) + zigzag(1) + zigzag(0);
  const std::string place = proto_bytes(1, "Hull") + proto_number(2, 3);
  project.kafka.send_all(
      {frame + proto_number(1, 1) + proto_number(2, 0) + proto_bytes(3, "") + proto_number(4, 2) +
           proto_bytes(5, place) + proto_bytes(6, place) + proto_bytes(6, "") +
           proto_bytes(7, varint(1) + varint(300)) +
           proto_bytes(8, proto_bytes(1, "\x04\xd2") + proto_number(3, 2)) +
           proto_bytes(9, proto_number(1, 1955) + proto_number(2, 3) + proto_number(3, 7)),
       frame + proto_number(1, 2) + proto_number(4, 9), frame});
  CHECK(project.load() == 3);
  CHECK(project.to.lines("SELECT * FROM t ORDER BY id") ==
        Strings{"0|NULL|NULL|NONE|('',0)|[]|[]|NULL|NULL",
                "1|0||BIG|('Hull',-2)|[('Hull',-2),('',0)]|[1,300]|12.34|1955-03-07",
                "2|NULL|NULL|9|('',0)|[]|[]|NULL|NULL"});
}

}  // namespace
}  // namespace dimsmith::test
