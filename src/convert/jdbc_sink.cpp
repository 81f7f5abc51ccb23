#include "convert/jdbc_sink.h"

#include <algorithm>

#include "base/error.h"
#include "convert/foreign_file.h"
#include "convert/java_properties.h"
#include "convert/jdbc_url.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Keys, or their beginnings, that change no row.
const Strings kWithoutEffect = {"name",
                                "auto.create",
                                "auto.evolve",
                                "max.retries",
                                "retry.backoff.ms",
                                "connection.attempts",
                                "connection.backoff.ms",
                                "dialect.name",
                                "quote.sql.identifiers",
                                "table.types",
                                "key.converter",
                                "header.converter",
                                "errors.log.",
                                "errors.retry.",
                                "errors.deadletterqueue.",
                                "offset.",
                                "plugin.path",
                                "config.",
                                "trim.sensitive.log",
                                "consumer.override.max.",
                                "consumer.override.fetch.",
                                "consumer.override.group.id",
                                "consumer.override.client.id",
                                "consumer.override.session.",
                                "value.converter.auto.register.schemas",
                                "value.converter.basic.auth.credentials.source",
                                "value.converter.decimal.format",
                                "value.converter.enhanced.",
                                "value.converter.connect.meta.data"};

class Sink {
 public:
  Sink(const fs::path& file, NewProject& project)
      : file_(file), project_(project), left_(parse_java_properties(read_foreign_file(file))) {}

  void convert() {
    if (!take("connector.class", "JdbcSinkConnector").ends_with("JdbcSinkConnector") ||
        !left_.contains("connection.url"))
      fail("it is not the configuration of a JDBC sink, which has 'connection.url'");
    Tag source{
        .name = "source",
        .attributes = {{"name", ""}, {"connection", bus()}, {"topic", ""}, {"format", format()}}};
    const Strings fields = list("fields.whitelist");
    const std::string tasks = take("tasks.max", "1");
    if (tasks != "1") source.set("parallel", literally(tasks));
    if (take("consumer.override.auto.offset.reset", "earliest") == "latest")
      source.set("start", "latest");
    Tag table{.name = "table", .attributes = {{"connection", database()}, {"name", ""}}};
    const Strings key = set_mode(table);
    if (!fields.empty()) {
      Strings columns = key;
      std::ranges::copy_if(fields, std::back_inserter(columns),
                           [&](const auto& each) { return !has(key, each); });
      source.set("columns", literally(join(columns)));
    }
    table.set("batch-rows", literally(take("batch.size")));
    if (take("errors.tolerance", "none") == "all") table.set("max-errors", "100%");

    const std::string pattern = take("table.name.format", "${topic}");
    const Strings topics = list("topics");
    for (const std::string& topic : topics) {
      std::string name = replace_all(pattern, "${topic}", topic);
      if (name.starts_with(own_schema_ + ".")) name.erase(0, own_schema_.size() + 1);
      if (contains(name, "."))
        refuse("table.name.format",
               fmt::format("the table {} names another database or schema", show_value(name)));
      source.set("name", plain_name(topic, "topic")).set("topic", literally(topic));
      add_transform(topic, source, table.set("name", literally(name)));
    }
    if (topics.empty())
      refuse("topics", "name the topics; a pattern in 'topics.regex' is not read");
    refuse_the_rest();
    project_.note(
        "dimsmith keeps its offsets in the target, and knows nothing of the sink's. Load a new "
        "table, or "
        "stop the producers, let the sink catch up, and run once with start=\"latest\" on the "
        "<source>.");
  }

 private:
  std::string take(const std::string& key, const std::string& otherwise = "") {
    const auto found = left_.extract(key);
    const std::string value = found ? std::string(trim(found.mapped())) : "";
    return value.empty() ? otherwise : value;
  }

  Strings list(const std::string& key) {
    Strings items = spell_each(split(take(key), ','), trim);
    std::erase(items, "");
    return items;
  }

  void refuse(const std::string& key, std::string_view why) {
    project_.refuse(fmt::format("{}: '{}'", file_.string(), key), why);
  }

  /// A value from one of Connect's config providers, such as ${file:/x:user}, becomes a variable.
  std::string setting(const std::string& key) {
    const std::string value = take(key);
    if (!value.starts_with("${") || !value.ends_with('}')) return literally(value);
    const std::string name = variable_name(value.substr(value.find_last_of(":{") + 1));
    project_.note(fmt::format("set {} to the value that '{}' had.", name, key));
    return "${" + name + "}";
  }

  std::string secret(const std::string& key) {
    return left_.contains(key) && left_[key].starts_with("${") ? setting(key) : take(key);
  }

  std::string database() {
    Login login = parse_jdbc_url(literally(take("connection.url")));
    if (const std::string user = setting("connection.user"); !user.empty()) login.user = user;
    if (const std::string password = secret("connection.password"); !password.empty())
      login.password = password;
    Tag connection = login.connection(login.scheme);
    own_schema_ = login.scheme == "postgresql" ? connection.get("schema") : login.database;
    if (own_schema_.empty()) own_schema_ = login.scheme == "postgresql" ? "public" : "default";
    if (const std::string zone = take("db.timezone", "UTC"); zone != "UTC")
      connection.set("timezone", zone_of_java(zone));
    return project_.connect(connection, login.password);
  }

  std::string bus() {
    std::string brokers =
        literally(take("consumer.override.bootstrap.servers", take("bootstrap.servers")));
    if (brokers.empty()) {
      brokers = "${KAFKA_BROKERS}";
      project_.note(
          "set KAFKA_BROKERS to the worker's bootstrap.servers, and give the Kafka <connection> "
          "its login, if it has one.");
    }
    const Strings registries = list("value.converter.schema.registry.url");
    Tag connection{.name = "connection",
                   .attributes = {{"name", "kafka"}, {"url", "kafka://" + brokers}}};
    std::string login = take("value.converter.basic.auth.user.info",
                             take("value.converter.schema.registry.basic.auth.user.info"));
    if (registries.empty()) return project_.connect(connection);
    std::string registry = registries.front();
    if (const size_t at = registry.rfind('@'); at != std::string::npos) {
      const size_t start = registry.find("//") + 2;
      login = registry.substr(start, at - start);
      registry.erase(start, at + 1 - start);
    }
    connection.set("registry", literally(registry));
    if (login.starts_with("${")) {
      connection.set("registry-user", "${REGISTRY_USER}")
          .set("registry-password", "${REGISTRY_PASSWORD}");
      project_.note("set REGISTRY_USER and REGISTRY_PASSWORD to the schema registry's login.");
    } else if (const size_t colon = login.find(':'); colon != std::string::npos) {
      connection.set("registry-user", literally(login.substr(0, colon)))
          .set("registry-password",
               project_.variable_for("registry_password", login.substr(colon + 1)));
    }
    has_registry_ = true;
    return project_.connect(connection);
  }

  std::string format() {
    const std::map<std::string, std::string> formats = {{"JsonConverter", "connect-json"},
                                                        {"JsonSchemaConverter", "json-schema"},
                                                        {"AvroConverter", "avro"},
                                                        {"ProtobufConverter", "protobuf"}};
    const std::string converter = take("value.converter");
    const bool has_schemas = to_lower(take("value.converter.schemas.enable", "true")) == "true";
    if (converter.empty()) {
      project_.note(
          "'value.converter' is the worker's, so set KAFKA_FORMAT to connect-json, json-schema, "
          "avro or protobuf.");
      return "${KAFKA_FORMAT}";
    }
    const auto found = formats.find(converter.substr(converter.rfind('.') + 1));
    if (found == formats.end() || contains(converter, "apicurio") ||
        contains(converter, "amazonaws")) {
      refuse("value.converter", fmt::format("{} is not read", show_value(converter)));
      return "";
    }
    if (found->second == "connect-json") return has_schemas ? found->second : "json";
    if (!has_registry_) refuse("value.converter", "it needs 'value.converter.schema.registry.url'");
    return found->second;
  }

  /// Gives the fields that are the key.
  Strings set_mode(Tag& table) {
    const std::string mode = to_lower(take("insert.mode", "insert"));
    const std::string key_mode = to_lower(take("pk.mode", "none"));
    Strings key = list("pk.fields");
    if (mode != "insert" && mode != "upsert")
      refuse("insert.mode", "only insert and upsert are translated");
    if (to_lower(take("delete.enabled", "false")) == "true")
      refuse("delete.enabled", "a tombstone deletes no row");
    if (key_mode == "kafka") {
      place_columns_ =
          key.empty() ? Strings{"__connect_topic", "__connect_partition", "__connect_offset"} : key;
      if (place_columns_.size() != 3)
        refuse("pk.fields", "with pk.mode=kafka it must name three columns");
      return {};
    }
    if (key_mode == "record_key")
      refuse("pk.mode",
             "fields of a message's key are not read; use record_value if the value has them too");
    if (mode == "upsert" && key.empty()) refuse("pk.fields", "an upsert needs them");
    if (mode == "upsert") table.set("mode", "upsert").set("key", literally(join(key)));
    return key_mode == "none" ? Strings() : key;
  }

  void add_transform(const std::string& topic, const Tag& source, const Tag& table) {
    Tag transform{.name = "transform", .children = {source}};
    if (place_columns_.size() == 3) {
      transform.children.push_back(
          {.name = "select",
           .text = literally(fmt::format("SELECT {} AS {}, _partition AS {}, _offset AS {}, * "
                                         "EXCEPT (_partition, _offset) FROM {}",
                                         sql::text(topic), sql::name(place_columns_[0]),
                                         sql::name(place_columns_[1]), sql::name(place_columns_[2]),
                                         sql::name(source.get("name"))))});
    }
    transform.children.push_back(table);
    project_.add_file("transforms", project_.claim("transforms", topic), transform);
  }

  void refuse_the_rest() {
    for (const auto& [key, value] : left_) {
      const bool is_harmless =
          std::ranges::any_of(kWithoutEffect, [&, &name = key](const std::string& each) {
            return name == each || name.starts_with(each.ends_with('.') ? each : each + ".");
          });
      if (is_harmless || trim(value).empty() || key.starts_with("transforms.") ||
          key.starts_with("predicates."))
        continue;
      refuse(key,
             key == "transforms" ? "write what they do as a <select>" : "it is not translated");
    }
  }

  const fs::path& file_;
  NewProject& project_;
  std::map<std::string, std::string> left_;  ///< The properties that have not been taken.
  bool has_registry_ = false;
  std::string own_schema_;  ///< Where the connection finds a bare name.
  Strings place_columns_;   ///< For the topic, the partition and the offset.
};

}  // namespace

void convert_jdbc_sink(const fs::path& file, NewProject& project) { Sink(file, project).convert(); }

}  // namespace dimsmith
