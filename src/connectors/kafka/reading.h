#pragma once

#include <string>

#include "base/text.h"
#include "base/time.h"
#include "connectors/kafka/shape.h"

namespace dimsmith::kafka {

/// SQL that brings a field into a wanted type. The engine's parsers wrap, round and clamp without a
/// word, so fields are read in a type that loses nothing, and then converted with a test.
struct Reading {
  std::string wire;   ///< The type in which the engine is to read it.
  std::string first;  ///< Work on the value that was read; its result is called `alias` below.
  std::string value;
  std::string fault;  ///< True for a value that the type cannot hold. Empty if there is none.
};

struct ReadingRules {
  Zone zone;  ///< Of date-times without one.
  /// A condition under which NULL becomes the default of a type without NULL. Empty for never.
  std::string fills_null;
  bool trusts_plain = false;  ///< A field's `plain_as` holds for the values that are read.
};

/// `raw` is SQL for the value as it was read. Throws if the type lacks one of a record's fields.
Reading read_as(const Shape& field, const Type& wanted, const std::string& raw,
                const std::string& alias, const ReadingRules& rules);

/// Whether it is JSON for which the wanted type alone says how to read it.
bool is_bare_json(const Shape& shape);

/// The type in which the engine reads a field that is not converted.
std::string wire_of(const Shape& field);

}  // namespace dimsmith::kafka
