#include "connectors/kafka/shape.h"

#include <algorithm>

#include <fmt/core.h>

#include "connectors/clickhouse/type_spelling.h"
#include "engine/sql.h"

namespace dimsmith::kafka {
namespace {

using Form = Shape::Form;

Type common_scalar(const Type& a, const Type& b) {
  const auto is_number = [](const Type& type) {
    return type.kind == Kind::Integer || type.kind == Kind::Float;
  };
  // A truth value that turns into a number would lose its spelling.
  const bool are_akin = same_family(a, b) && (a.kind == Kind::Bool) == (b.kind == Kind::Bool);
  Type common = Type::text();
  if (a.name == "Nothing" || b.name == "Nothing") {
    common = a.name == "Nothing" ? b : a;
  } else if (are_akin) {
    common = widest(a, b);
  } else if (is_number(a) && is_number(b)) {
    common = Type::floating(64);
  }
  common.guessed = a.guessed || b.guessed;
  return common.with_nullable(a.nullable || b.nullable);
}

Shape common_shape(Shape a, const Shape& b) {
  if (b.type.name == "Nothing" && a.form != Form::Scalar) return a;
  if (a.type.name == "Nothing" && b.form != Form::Scalar) return Shape(b).named(a.name);
  if (a.form != b.form) return Shape::scalar(Type::text().with_nullable(true)).named(a.name);
  if (a.form == Form::Scalar) return Shape::scalar(common_scalar(a.type, b.type)).named(a.name);
  std::vector<Shape> others = b.children;
  for (Shape& child : a.children) {
    const auto other = std::ranges::find(others, child.name, &Shape::name);
    child = other == others.end() ? std::move(child).or_null() : common_shape(child, *other);
    if (other != others.end()) others.erase(other);
  }
  for (Shape& other : others) a.children.push_back(std::move(other).or_null());
  return a;
}

}  // namespace

Shape Shape::scalar(Type type, std::string wire, Meaning meaning) {
  return {.type = std::move(type), .wire = std::move(wire), .meaning = std::move(meaning)};
}

Shape Shape::array(Shape element) {
  return {.form = Form::Array, .children = {std::move(element).named("")}};
}

Shape Shape::map(Shape key, Shape value) {
  key.type.nullable = false;
  return {.form = Form::Map, .children = {std::move(key).named(""), std::move(value).named("")}};
}

Shape Shape::record(std::vector<Shape> fields) {
  return {.form = Form::Record, .children = std::move(fields)};
}

Shape Shape::of(const Type& type) {
  const clickhouse::SpelledType spelled(type.name);
  if (!has({"Array", "Map", "Tuple"}, spelled.head)) return scalar(type);
  std::vector<Shape> parts;
  for (size_t i = 0; i < spelled.arguments.size(); ++i) {
    Type part = Type::parse(spelled.arguments[i]);
    part.guessed = type.guessed;
    parts.push_back(of(part).named(spelled.names[i]));
  }
  if (spelled.head == "Array") return array(parts.at(0));
  return spelled.head == "Map" ? map(parts.at(0), parts.at(1)) : record(std::move(parts));
}

Shape Shape::named(std::string new_name) && {
  name = std::move(new_name);
  return std::move(*this);
}

Shape Shape::or_null(bool allows_null) && {
  type.nullable = type.nullable || allows_null;
  return std::move(*this);
}

Type Shape::natural_type() const {
  if (form == Form::Scalar) return type;
  bool guessed = false;
  const Strings parts = spell_each(children, [&](const Shape& child) {
    const Type part = Shape(child).or_null(form == Form::Record && type.nullable).natural_type();
    guessed = guessed || part.guessed;
    return child.name.empty() ? part.sql() : sql::name(child.name) + " " + part.sql();
  });
  const char* head = form == Form::Array ? "Array" : form == Form::Map ? "Map" : "Tuple";
  Type whole = Type::parse(fmt::format("{}({})", head, join(parts)));
  whole.guessed = guessed;
  return whole;
}

Type common_type(const Type& a, const Type& b) {
  return a == b ? a : common_shape(Shape::of(a), Shape::of(b)).natural_type();
}

}  // namespace dimsmith::kafka
