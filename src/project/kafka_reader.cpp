#include "project/kafka_reader.h"

#include <algorithm>
#include <thread>

#include "base/secrets.h"
#include "project/attributes.h"
#include "project/url.h"

namespace dimsmith {
namespace {

using namespace attribute;

constexpr int kDefaultPort = 9092;

const std::map<std::string, Topic::Format> kFormats = {{"json", Topic::Format::Json},
                                                       {"connect-json", Topic::Format::ConnectJson},
                                                       {"json-schema", Topic::Format::JsonSchema},
                                                       {"avro", Topic::Format::Avro},
                                                       {"protobuf", Topic::Format::Protobuf}};

void store_registry(const std::string& text, KafkaAccess& access) {
  const Url url = parse_url(text);
  if (url.scheme != "http" && url.scheme != "https") fail("a registry's URL is http or https");
  if (!url.user.empty()) fail("give the login as 'registry-user' and 'registry-password'");
  access.registry = text.substr(0, text.find_last_not_of('/') + 1);
}

void store_topic(const std::string& name, Topic& topic) {
  constexpr size_t kLongest = 249;
  const auto is_allowed = [](char c) { return is_word_character(c) || c == '.' || c == '-'; };
  if (name.size() > kLongest || !std::ranges::all_of(name, is_allowed))
    fail("a topic's name has up to {} of A-Z, a-z, 0-9, '.', '_' and '-'", kLongest);
  topic.name = name;
}

Micros batch_wait_of(const std::string& value) {
  std::optional<Micros> wait = parse_duration(value);
  if (value.ends_with("ms"))
    wait = parse_number<int32_t>(value.substr(0, value.size() - 2)).value_or(0) * Micros{1000};
  if (wait <= 0 || wait > kDay) fail("'batch-wait' is a time such as 500ms, 5s or 2m, up to 24h");
  return *wait;
}

bool selects_deletes(const Transform& transform) {
  return transform.mentions("_deleted") || transform.mentions("_op");
}

/// Then Debezium's added columns come without being named.
bool selects_everything(const Transform& transform) {
  return transform.select.empty() ||
         (!selects_deletes(transform) &&
          contains(transform.select.render([](std::string_view) { return " "; }), "*"));
}

void settle_dimension(const Element& root, Transform& transform, const Source& source) {
  Dimension& dimension = *transform.dimension;
  if (dimension.input != Dimension::Input::Changes) {
    throw root.error("",
                     "a run sees only a topic's new messages, so its <dimension> needs "
                     "input=\"changes\"");
  }
  if (!source.topic.is_debezium) return;
  const bool may_have_all = selects_everything(transform);
  const auto may_have = [&](const char* column) {
    return may_have_all || transform.mentions(column);
  };
  if (dimension.sequence.empty() && may_have("_sequence")) dimension.sequence = "_sequence";
  if (dimension.deleted.empty() && may_have("_deleted")) dimension.deleted = "_deleted";
  if (selects_deletes(transform) || (may_have_all && dimension.deleted == "_deleted")) return;
  throw root.error("",
                   "the <dimension> would take Debezium's deletes for updates; select _deleted, or "
                   "work it into the column that 'deleted' names");
}

/// A table's offsets are kept by the topic's name, so that they outlast a transform's.
void refuse_shared_topic(const Element& root, const Transform& transform, const Source& source,
                         const Definitions& definitions) {
  const auto reads_it = [&](const Source& other) {
    return &other != &source && other.topic.name == source.topic.name;
  };
  const auto refuse_in = [&](const Transform& reader) {
    const auto other = std::ranges::find_if(reader.sources, reads_it);
    if (other == reader.sources.end()) return;
    throw root.error("", fmt::format("topic {} is already read into this table at {}",
                                     show_value(source.topic.name), other->origin));
  };
  refuse_in(transform);
  for (const auto& [other, problem] : definitions.transforms.entries()) {
    if (!other.table || !transform.table) continue;
    if (equals_ignoring_case(other.table->name, transform.table->name) &&
        database_of(other.table->connection, definitions) ==
            database_of(transform.table->connection, definitions)) {
      refuse_in(other);
    }
  }
}

}  // namespace

void store_kafka_url(const std::string& url, Connection& connection) {
  const size_t login_end = url.rfind('@');
  const size_t first = login_end == std::string::npos ? url.find("//") + 2 : login_end + 1;
  for (const std::string& broker : split(url.substr(first), ',')) {
    const Url parsed = parse_url(url.substr(0, first) + std::string(trim(broker)));
    if (!parsed.path.empty()) fail("a Kafka URL has no path; name the topic in a <source>");
    const int port = parsed.port == 0 ? kDefaultPort : parsed.port;
    connection.kafka.brokers.push_back(contains(parsed.host, ":")
                                           ? fmt::format("[{}]:{}", parsed.host, port)
                                           : fmt::format("{}:{}", parsed.host, port));
    if (!connection.host.empty()) continue;
    connection.host = parsed.host;
    connection.port = port;
    connection.user = parsed.user;
    connection.password = parsed.password;
  }
}

std::vector<Attribute> with_kafka_attributes(KafkaAccess& access, std::vector<Attribute> others) {
  others.insert(others.end(),
                {choice<std::string>("sasl", access.sasl,
                                     {{"plain", "PLAIN"},
                                      {"scram-sha-256", "SCRAM-SHA-256"},
                                      {"scram-sha-512", "SCRAM-SHA-512"},
                                      {"gssapi", "GSSAPI"},
                                      {"oauthbearer", "OAUTHBEARER"}}),
                 custom("registry", [&](const auto& url) { store_registry(url, access); }),
                 text("registry-user", access.registry_user),
                 secret("registry-password", access.registry_password)});
  return others;
}

Child kafka_options(KafkaAccess& access) {
  return {"option", Child::Count::Many, [&](Element& element) {
            std::string name;
            std::string value;
            element.read({required(label("name", name)), required(text("value", value))});
            const Strings secrets = {"password", "secret", "pem", "config"};
            if (has(secrets, split(name, '.').back())) register_secret(value);
            if (!access.options.emplace(name, value).second)
              element.forbid({"name"}, "names an option that is given twice");
          }};
}

void check_kafka_attributes(const Element& element, const Connection& connection) {
  if (connection.scheme != "kafka") {
    element.forbid({"sasl", "registry", "registry-user", "registry-password"},
                   "applies only to Kafka");
    if (!connection.kafka.options.empty())
      throw element.error("", "<option> applies only to Kafka");
    return;
  }
  if (!element.has("registry"))
    element.forbid({"registry-user", "registry-password"}, "needs 'registry'");
  if (element.has("sasl")) return;
  element.forbid({"password", "password-file"}, "needs 'sasl'");
  if (!connection.user.empty()) element.forbid({"url"}, "has a user, so add 'sasl'");
}

Strings topic_formats() {
  return spell_each(kFormats, [](const auto& each) { return each.first; });
}

std::vector<Attribute> with_topic_attributes(Topic& topic, std::vector<Attribute> others) {
  constexpr uint64_t kMostBatchRows = 100'000'000;
  others.insert(
      others.end(),
      {
          custom("topic", [&](const auto& name) { store_topic(name, topic); }),
          choice<bool>("envelope", topic.is_debezium, {{"none", false}, {"debezium", true}}),
          choice<bool>("start", topic.from_latest, {{"earliest", false}, {"latest", true}}),
          count("batch-rows", topic.batch_rows, kMostBatchRows),
          custom("batch-wait", [&](const auto& value) { topic.batch_wait = batch_wait_of(value); }),
          custom("max-errors",
                 [&](const auto& value) { topic.max_errors = error_limit_of(value); }),
      });
  return others;
}

void settle_topic_source(const Element& element, Source& source, const Definitions& definitions) {
  element.forbid(
      {"table", "tables",      "query",     "where",   "file",       "url",      "transform",
       "rows",  "incremental", "lookback",  "key",     "split-by",   "max-rate", "row-number",
       "empty", "ca-file",     "max-size",  "timeout", "encoding",   "sheet",    "header",
       "null",  "delimiter",   "skip-rows", "decimal", "date-format"},
      "cannot go with 'topic'");
  if (!source.query.empty() || !source.download.headers.empty())
    throw element.error("", "a topic takes only <column>");
  if (!element.has("connection")) throw element.error("", "<source> needs 'connection'");
  // Until its variable is set, it still has to count as a topic.
  if (!element.knows("topic")) source.topic.name = element.origin();
  if (!element.has("parallel"))
    source.parallel = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  const std::string format = source.format.empty() ? "json" : std::exchange(source.format, {});
  if (!kFormats.contains(format))
    element.forbid({"format"}, "of a topic is one of " + join(topic_formats()));
  source.topic.format = kFormats.at(format);
  if (!element.knows("connection")) return;
  const auto& [connection, problem] = definitions.connections.at(source.connection);
  if (!connection.scheme.empty() && connection.scheme != "kafka")
    element.forbid({"topic"}, "needs a Kafka connection");
  if (format != "json" && format != "connect-json" && !problem && connection.kafka.registry.empty())
    element.forbid({"format"}, "needs 'registry' on the <connection>");
}

void settle_topics(const Element& root, Transform& transform, const Definitions& definitions) {
  constexpr uint64_t kBatchRows = 100'000;
  for (Source& source : transform.sources) {
    if (!source.is_topic()) continue;
    if (!transform.has_target()) {
      throw root.error("",
                       "a run sees only a topic's new messages, so it needs a <table> or a "
                       "<dimension> to keep them");
    }
    refuse_shared_topic(root, transform, source, definitions);
    Topic& topic = source.topic;
    if (topic.batch_rows == 0 && transform.table) topic.batch_rows = transform.table->batch_rows;
    if (topic.batch_rows == 0) topic.batch_rows = kBatchRows;
    if (transform.dimension) {
      settle_dimension(root, transform, source);
    } else if (topic.is_debezium && !selects_deletes(transform) && !selects_everything(transform)) {
      throw root.error("",
                       "the <table> would take Debezium's deletes for rows; select _deleted, or "
                       "leave them out with WHERE NOT _deleted");
    } else if (transform.table->max_errors.allows_any()) {
      topic.max_errors = transform.table->max_errors;
    } else {
      transform.table->max_errors = topic.max_errors;
    }
  }
}

}  // namespace dimsmith
