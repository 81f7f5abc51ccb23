#include "dictionary/definition.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "snapshot/schema_json.h"

namespace dimsmith {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DictionaryLayout, name, complex_key, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnTraits, default_value, expression, hierarchical, injective)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HttpSource, url, token_in_url)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replica, host, port, priority)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DirectSource, system, replicas, tls, user, database, schema,
                                   table, where, is_pushed)

Schema Definition::columns() const {
  Schema all = key;
  all.insert(all.end(), range.begin(), range.end());
  all.insert(all.end(), attributes.begin(), attributes.end());
  return all;
}

ColumnTraits Definition::traits_of(const Column& column) const {
  return traits.contains(column.name) ? traits.at(column.name) : ColumnTraits();
}

std::string Definition::id() const {
  if (!masked_id.empty()) return masked_id;
  Definition on_any_version = *this;
  on_any_version.server_version.clear();
  // Anyone on the server sees the id. The token keeps them from trying passwords against it.
  return sha256_hex(fmt::format("{}\n{}\n{}", on_any_version.to_json(), source.token,
                                direct ? direct->password : ""))
      .substr(0, 16);
}

std::string Definition::url() const {
  return fmt::format("{}?format=Native{}{}", source.url, mark(id()),
                     source.token_in_url ? "&token=" + source.token : "");
}

Definition Definition::masked(const std::string& id) const {
  Definition shown = *this;
  shown.masked_id = id;
  shown.source.token = "***";
  if (direct) shown.direct->password = "***";
  return shown;
}

std::string Definition::to_json() const {
  return json{{"name", name},
              {"audience", audience},
              {"server_version", server_version},
              {"key", schema_to_json(key)},
              {"range", schema_to_json(range)},
              {"attributes", schema_to_json(attributes)},
              {"traits", traits},
              {"layout", layout},
              {"lifetime_min", lifetime_min},
              {"lifetime_max", lifetime_max},
              {"source", source},
              {"direct", direct ? json(*direct) : json()}}
      .dump();
}

Definition Definition::from_json(const std::string& text) {
  const json stored = json::parse(text);
  Definition definition{.name = stored.at("name"),
                        .audience = stored.at("audience"),
                        .server_version = stored.at("server_version"),
                        .key = schema_from_json(stored.at("key")),
                        .range = schema_from_json(stored.at("range")),
                        .attributes = schema_from_json(stored.at("attributes")),
                        .traits = stored.at("traits"),
                        .layout = stored.at("layout"),
                        .lifetime_min = stored.at("lifetime_min"),
                        .lifetime_max = stored.at("lifetime_max"),
                        .source = stored.at("source")};
  if (!stored.at("direct").is_null()) definition.direct = stored["direct"].get<DirectSource>();
  return definition;
}

}  // namespace dimsmith
