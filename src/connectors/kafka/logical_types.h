#pragma once

#include <optional>
#include <string>

#include "connectors/kafka/shape.h"

namespace dimsmith::kafka {

/// What a schema says of a field beyond how it is written.
struct LogicalType {
  std::string name;   ///< Avro's, Kafka Connect's or Debezium's.
  int precision = 0;  ///< 0 if it is not stated.
  int scale = 0;
  bool is_base64 = false;  ///< Its bytes are.
};

/// Nothing for a name that changes no value.
std::optional<Shape> shape_of(const LogicalType& logical);

/// SQL for the text of a decimal that is written as the big-endian two's complement of its digits.
std::string decimal_text(const std::string& bytes, const std::string& scale);
/// SQL for a time of day or a span as `HH:MM:SS[.ffffff]`.
std::string clock_text(const std::string& microseconds);

Shape base64_bytes();

}  // namespace dimsmith::kafka
