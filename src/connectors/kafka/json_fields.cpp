#include "connectors/kafka/json_fields.h"

#include <nlohmann/json.hpp>

#include "connectors/kafka/bad_message.h"
#include "connectors/kafka/json_text.h"
#include "connectors/kafka/reading.h"

namespace dimsmith::kafka {

JsonFields::JsonFields(const TopicColumns& columns, const std::vector<Shape>& described,
                       const Zone& zone)
    : columns_(columns), is_utc_(zone.is_utc()) {
  for (const Shape& shape : described) add(shape, true);
}

void JsonFields::add(const Shape& shape, bool is_described) {
  const std::string name = shape.name;
  places_[name] = fields_.size();
  const Type column = columns_.type_for({name, shape.natural_type()});
  // The engine reads a time without a zone in that of its type.
  const bool has_other_zone =
      contains(column.name, "DateTime") &&
      (!is_utc_ || (column.kind == Kind::Nested && contains(column.name, "'")));
  fields_.push_back(
      {.shape = shape,
       .expected = Shape::of(column),
       .is_plain = is_bare_json(shape) && !has_other_zone && columns_.takes(name),
       .is_guessed = !is_described && columns_.takes(name) && !columns_.is_stated(name),
       .refuses_null = columns_.takes(name) && columns_.refuses_null(name),
       .is_in_a_good_object = is_described});
}

size_t JsonFields::place_of(std::string_view name) {
  constexpr size_t kLongestName = 1000;
  if (const auto found = places_.find(name); found != places_.end()) return found->second;
  const bool is_text =
      nlohmann::json::accept(enclose(replace_all(replace_all(name, "\\", ""), "\"", ""), '"'));
  if (name.empty() || name.size() > kLongestName || !is_text)
    reject("{} cannot be a column's name", show_value(name));
  Type type = columns_.seen_as(name);
  // A type that a schema gave says nothing of what a message without one holds.
  if (!type.guessed) type = guess_type("null");
  add(Shape::scalar(type).named(std::string(name)), false);
  return fields_.size() - 1;
}

void JsonFields::look_at(std::string_view object) {
  ++objects_;
  news_.clear();
  std::optional<size_t> last;
  for (JsonMembers member(object); member.next();) {
    // Most objects have their keys in the order of the one before.
    size_t place = last ? fields_[*last].follower : first_;
    if (place >= fields_.size() || fields_[place].shape.name != member.key()) {
      place = place_of(member.key());
      (last ? fields_[*last].follower : first_) = place;
    }
    last = place;
    Field& field = fields_[place];
    if (std::exchange(field.last_object, objects_) == objects_)
      reject("it has the field '{}' twice", member.key());
    if (field.refuses_null && member.value().front() == 'n')
      reject("field '{}' holds null, which its column does not allow", member.key());
    ++field.count;
    if (field.is_guessed && is_long_integer(member.value())) field.shape.has_long_integer = true;
    const bool is_news = field.is_plain && !is_plainly_of(field.expected, member.value());
    if (is_news || !field.is_in_a_good_object)
      news_.emplace_back(place, is_news ? member.value() : "");
  }
  for (const auto& [place, value] : news_) {
    Field& field = fields_[place];
    field.is_in_a_good_object = true;
    if (value.empty()) continue;
    field.is_plain = field.is_guessed;
    if (!field.is_guessed) continue;
    field.shape.type = common_type(field.shape.type, guess_type(value));
    field.expected = Shape::of(field.shape.type);
  }
}

std::vector<Shape> JsonFields::fields() const {
  std::vector<Shape> found;
  for (const Field& field : fields_) {
    if (!field.is_in_a_good_object) continue;
    found.push_back(field.shape);
    const Type type = field.expected.natural_type();
    const bool may_be_absent =
        type.nullable || type.kind == Kind::Nested || columns_.is_filled(field.shape.name);
    if (field.is_plain && (may_be_absent || field.count == objects_))
      found.back().plain_as = type.sql();
  }
  return found;
}

}  // namespace dimsmith::kafka
