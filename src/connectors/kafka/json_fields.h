#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/kafka/topic_columns.h"

namespace dimsmith::kafka {

/// Finds the fields of JSON objects, with the types that their values suggest. It throws BadMessage
/// for what the engine would let pass: two objects in one message, a key twice, a null for a column
/// that has none.
class JsonFields {
 public:
  /// `described` are those of the objects' schema.
  JsonFields(const TopicColumns& columns, const std::vector<Shape>& described, const Zone& zone);

  void look_at(std::string_view object);
  /// The described ones, then the others.
  std::vector<Shape> fields() const;

 private:
  struct Field {
    Shape shape;
    Shape expected;        ///< That of its column.
    bool is_plain = true;  ///< All of its values so far are plainly of that.
    uint64_t count = 0;
    bool is_guessed = false;
    bool refuses_null = false;
    bool is_in_a_good_object = false;
    uint64_t last_object = 0;
    size_t follower = 0;  ///< The field that last came after it.
  };

  size_t place_of(std::string_view name);
  void add(const Shape& shape, bool is_described);

  const TopicColumns& columns_;
  bool is_utc_;
  std::vector<Field> fields_;
  std::map<std::string, size_t, std::less<>> places_;
  std::vector<std::pair<size_t, std::string_view>> news_;  ///< What the current object adds.
  size_t first_ = 0;
  uint64_t objects_ = 0;
};

}  // namespace dimsmith::kafka
