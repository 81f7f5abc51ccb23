#include "connectors/kafka/message_schema.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace dimsmith::kafka {

void with_schema_json(std::string_view text,
                      const std::function<void(const nlohmann::ordered_json&)>& use) {
  using Json = nlohmann::ordered_json;
  static constexpr int kDeepestText = 200;
  try {
    use(Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > kDeepestText) fail("the schema nests deeper than {} levels", kDeepestText);
      return true;
    }));
  } catch (const Json::exception& error) {
    fail("the schema is malformed: {}", error.what());
  }
}

void SchemaWalk::enter() {
  constexpr int kMostParts = 20'000;
  if (++depth_ > kDeepest)
    fail("the schema holds itself, or nests deeper than the limit of {} levels", kDeepest);
  if (++parts_ > kMostParts) fail("the schema has more than the limit of {} parts", kMostParts);
}

}  // namespace dimsmith::kafka
