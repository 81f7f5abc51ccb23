#include "dictionary/definition.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "snapshot/schema_json.h"

namespace dimsmith {

using nlohmann::json;

Schema Definition::columns() const {
  Schema all = key;
  all.insert(all.end(), attributes.begin(), attributes.end());
  return all;
}

std::string Definition::id() const {
  return sha256_hex(fmt::format("{}\n{}\n{}\n{}", to_json(), source.url, source.token,
                                source.token_in_url))
      .substr(0, 16);
}

std::string Definition::url() const {
  return fmt::format("{}?format=Native&def={}{}", source.url, id(),
                     source.token_in_url ? "&token=" + source.token : "");
}

std::string Definition::to_json() const {
  return json{{"name", name},
              {"key", schema_to_json(key)},
              {"attributes", schema_to_json(attributes)},
              {"layout", layout.name},
              {"layout_options", layout.options},
              {"lifetime_min", lifetime_min},
              {"lifetime_max", lifetime_max}}
      .dump();
}

Definition Definition::from_json(const std::string& text) {
  const json stored = json::parse(text);
  return {.name = stored.at("name"),
          .key = schema_from_json(stored.at("key")),
          .attributes = schema_from_json(stored.at("attributes")),
          .layout = {stored.at("layout"), stored.at("layout_options")},
          .lifetime_min = stored.at("lifetime_min"),
          .lifetime_max = stored.at("lifetime_max")};
}

}  // namespace dimsmith
