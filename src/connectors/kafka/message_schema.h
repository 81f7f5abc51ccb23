#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "connectors/kafka/schema_registry.h"
#include "connectors/kafka/shape.h"

namespace dimsmith::kafka {

/// How some messages' bodies are written. Each function below throws an Error for a schema that is
/// malformed, or that has something which no column can hold.
struct MessageSchema {
  enum class Encoding { Json, Avro, Protobuf };

  Encoding encoding = Encoding::Json;
  std::vector<Shape> fields;  ///< JSON may have more.
  /// The schema for the engine, which stands by itself and leaves logical types to us.
  std::string for_engine;
};

/// What the engine calls the message of a Protobuf schema.
constexpr const char* kProtobufRoot = "M0";

MessageSchema avro_schema(const RegisteredSchema& schema);
/// `indexes` lead to one of its messages, from the outermost in.
MessageSchema protobuf_schema(const RegisteredSchema& schema, const std::vector<int64_t>& indexes);
/// In both, a decimal is base64 unless `has_plain_decimals`.
MessageSchema json_schema(const RegisteredSchema& schema, bool has_plain_decimals);
MessageSchema connect_schema(std::string_view schema, bool has_plain_decimals);

/// Parses a schema's JSON, and gives it to `use`.
void with_schema_json(std::string_view text,
                      const std::function<void(const nlohmann::ordered_json&)>& use);

/// Keeps a schema that refers to itself, or to one part over and over, from growing without end.
class SchemaWalk {
 public:
  /// Gives what `step` does, one level down.
  template <typename Step>
  auto deeper(Step step) {
    enter();
    auto result = step();
    --depth_;
    return result;
  }

 private:
  void enter();

  int depth_ = 0;
  int parts_ = 0;
};

}  // namespace dimsmith::kafka
