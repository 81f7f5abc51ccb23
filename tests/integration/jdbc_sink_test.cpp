#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "convert/java_properties.h"
#include "support/kafka_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

TEST_CASE("properties are read as Java reads them", "[jdbc-sink]") {
  CHECK(parse_java_properties(
            "\xEF\xBB\xBF# c\\\r\n a = 1 \r\n! x\nb:x\\\n   y\nc\\ d \\u00e9\\t\\\\\ne\n") ==
        std::map<std::string, std::string>{{"a", "1 "}, {"b", "xy"}, {"c d", "é\t\\"}, {"e", ""}});
}

TEST_CASE("a JDBC sink's properties become a project that loads its topic", "[jdbc-sink][kafka]") {
  using namespace wire;
  KafkaProject project;
  const std::string frame = project.add_schema(1, "AVRO", R"({"type":"record","name":"R","fields":[
      {"name":"id","type":"int"},{"name":"name","type":"string"},{"name":"unwanted","type":"int"}]})");
  const auto row = [&](int id, const char* name) {
    return frame + zigzag(id) + avro_text(name) + zigzag(0);
  };
  project.kafka.send_all({row(1, "old"), row(2, "Bob"), row(1, "Ann")});
  const Connection& to = project.to.connection();
  const auto [keys, rows] = GENERATE(table<std::string, Strings>(
      {{"insert.mode=upsert\npk.mode=record_value\npk.fields=id\nfields.whitelist=name",
        {"1|Ann", "2|Bob"}},
       {"pk.mode=kafka\nfields.whitelist=id", {"events|0|0|1", "events|0|1|2", "events|0|2|1"}}}));
  project.write(
      "sink.properties",
      fmt::format(
          "name=sink\nconnector.class=io.confluent.connect.jdbc.JdbcSinkConnector\ntasks.max=2\n"
          "topics=events\ntable.name.format={2}.raw_${{topic}}\nauto.create=true\nbatch.size=3000\n"
          "connection.url=jdbc:clickhouse://{0}:{1}/"
          "{2}\nconnection.user={3}\nconnection.password={4}\n"
          "key.converter=org.apache.kafka.connect.storage.StringConverter\n"
          "value.converter=io.confluent.connect.avro.AvroConverter\n"
          "value.converter.schema.registry.url={5}\nvalue.converter.basic.auth.user.info=etl:"
          "s3cr3t\n{6}\n",
          to.host, to.port, to.database, to.user, to.password, project.registry.url(""), keys));
  const std::string output =
      project.succeed({"convert", project.path("sink.properties"), "--into", "new"});
  const std::string all =
      output + project.read("new/dimsmith.xml") + project.read("new/transforms/events.xml");
  CHECK_THAT(all, !Contains("s3cr3t") && !Contains(to.password) && Contains("KAFKA_BROKERS"));

  project.environment = {
      {"KAFKA_BROKERS", project.kafka.url().substr(std::string_view("kafka://").size())},
      {"CLICKHOUSE_PASSWORD", to.password},
      {"REGISTRY_PASSWORD", "s3cr3t"}};
  project.succeed({"-C", project.path("new"), "run"});
  CHECK(project.to.lines("SELECT * FROM raw_events ORDER BY ALL") == rows);
}

TEST_CASE("what a sink does and dimsmith would not is refused by name", "[jdbc-sink]") {
  const TestProject project;
  project.write(
      "sink.properties",
      "connection.url=jdbc:mysql://h/d\ntopics=a\ninsert.mode=update\ndelete.enabled=true\n"
      "pk.mode=record_key\ntransforms=x\ntransforms.x.type=Cast\nnew.thing=1\n");
  CHECK_THAT(project.fail_with(1, {"convert", project.path("sink.properties")}),
             Contains("'insert.mode'") && Contains("'delete.enabled'") && Contains("'pk.mode'") &&
                 Contains("'transforms'") && Contains("'new.thing'"));
}

}  // namespace
}  // namespace dimsmith::test
