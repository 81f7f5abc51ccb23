#include "connectors/kafka/schema_registry.h"

#include <nlohmann/json.hpp>

#include "connectors/http/client.h"
#include "connectors/kafka/bad_message.h"

namespace dimsmith::kafka {
namespace {

using nlohmann::json;

constexpr size_t kMostReferences = 500;
constexpr size_t kLargestAnswer = size_t{16} << 20U;

std::string registry_label(const Connection& connection) {
  return fmt::format("the schema registry of connection '{}'", connection.name);
}

http::Response ask(const Connection& connection, const std::string& path) {
  const KafkaAccess& access = connection.kafka;
  http::Request request{
      .url = access.registry + path,
      .headers = {"Accept: application/vnd.schemaregistry.v1+json, application/json"},
      .user = access.registry_user,
      .password = access.registry_password,
      .ca_file = connection.ca_file,
      .connect_timeout_seconds = connection.connect_timeout_seconds,
      .timeout_seconds = connection.timeout_seconds};
  if (request.user.empty() && !request.password.empty())
    request.headers.push_back("Authorization: Bearer " + request.password);
  return with_context(registry_label(connection), [&] {
    http::Exchange exchange(std::move(request));
    http::Response response = exchange.head();
    exchange.pass_rest_to([&](std::string_view piece) {
      response.body += piece;
      if (response.body.size() > kLargestAnswer) fail("its answer is over the limit of 16 MiB");
    });
    return response;
  });
}

json fetch(const Connection& connection, const std::string& path) {
  constexpr int kNoSuchSchema = 40403;
  const http::Response response = ask(connection, path);
  json answer = json::parse(response.body, nullptr, false);
  if (!answer.is_object()) answer = json::object();
  if (response.status == 200 && answer["schema"].is_string()) return answer;
  if (answer["error_code"] == kNoSuchSchema) reject("the registry has no {}", path);
  const bool wants_login = response.status == 401 || response.status == 403;
  fail("{} answered {} to {}, with {}{}", registry_label(connection), response.status, path,
       answer["message"].is_string() ? show_value(answer["message"].get<std::string>())
                                     : "no schema",
       wants_login ? "; check 'registry-user' and 'registry-password'" : "");
}

void add_references(const Connection& connection, const json& answer, RegisteredSchema& schema) {
  for (const json& reference : answer.value("references", json())) {
    const std::string name = reference.at("name");
    if (schema.references.contains(name)) continue;
    if (schema.references.size() == kMostReferences)
      fail("a schema refers to more than the limit of {} others", kMostReferences);
    const json other =
        fetch(connection, fmt::format("/subjects/{}/versions/{}",
                                      http::escape(reference.at("subject").get<std::string>()),
                                      reference.at("version").get<int64_t>()));
    schema.references[name] = other.at("schema");
    add_references(connection, other, schema);
  }
}

}  // namespace

RegisteredSchema fetch_schema(const Connection& connection, const std::string& path) {
  const json answer = fetch(connection, "/schemas/" + path);
  try {
    RegisteredSchema schema{answer.value("schemaType", "AVRO"), answer.at("schema")};
    add_references(connection, answer, schema);
    return schema;
  } catch (const json::exception& error) {
    fail("{} gave an answer that is not understood: {}", registry_label(connection), error.what());
  }
}

void require_registry(const Connection& connection) {
  if (connection.kafka.registry.empty()) return;
  const long status = ask(connection, "/schemas/types").status;
  if (status >= 500 || status == 429) fail("{} answered {}", registry_label(connection), status);
}

}  // namespace dimsmith::kafka
