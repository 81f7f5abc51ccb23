#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/type.h"

namespace dimsmith::kafka {

/// A field of a message, as its schema or its values describe it.
struct Shape {
  enum class Form { Scalar, Array, Map, Record };
  /// SQL for what a value that was read as `wire` stands for.
  using Meaning = std::function<std::string(const std::string& value)>;

  std::string name;
  Form form = Form::Scalar;
  Type type;                    ///< Of a scalar. A Map, an Array or a Record only has `nullable`.
  std::vector<Shape> children;  ///< The element; the key and the value; or the fields.

  /// The type in which the engine is to read a scalar. Empty for JSON, which is read as text.
  std::string wire;
  std::string wire_name;  ///< The field's name for the engine, if it is another.
  Meaning meaning;
  bool means_text = false;  ///< `meaning` gives its text, which has yet to be parsed.
  bool is_local = false;    ///< A date-time that is some clock's reading, and no instant.
  bool is_pairs = false;    ///< A Map that is written as an array of keys with their values.

  /// A type in which the engine can read all of the field's JSON values at hand, with no test.
  std::string plain_as;
  bool has_long_integer = false;  ///< Among those values is one that a Float64 may not hold.

  static Shape scalar(Type type, std::string wire = "", Meaning meaning = {});
  static Shape array(Shape element);
  static Shape map(Shape key, Shape value);
  static Shape record(std::vector<Shape> fields);
  /// That of JSON which holds values of that type.
  static Shape of(const Type& type);

  Shape named(std::string new_name) &&;
  /// A record that may be NULL passes that on to its fields. Arrays and maps become empty.
  Shape or_null(bool allows_null = true) &&;

  /// The type that holds its values as they are.
  Type natural_type() const;
};

/// How deep a schema or a JSON text may nest.
constexpr int kDeepest = 32;

/// A type that holds the values of both. It is String if nothing else does.
Type common_type(const Type& a, const Type& b);

}  // namespace dimsmith::kafka
