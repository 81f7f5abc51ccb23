#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "connectors/kafka/logical_types.h"
#include "connectors/kafka/message_schema.h"

namespace dimsmith::kafka {
namespace {

using Json = nlohmann::ordered_json;

const std::map<std::string, Type> kAvroPrimitives = {
    {"null", Type::text().with_nullable(true)},
    {"boolean", Type::boolean()},
    {"int", Type::integer(32)},
    {"long", Type::integer(64)},
    {"float", Type::floating(32)},
    {"double", Type::floating(64)},
    {"string", Type::text()},
    {"bytes", Type::bytes()},
};

Shape read_as_it_is(const Type& type) {
  return Shape::scalar(type, type.with_nullable(true).sql());
}

class AvroSchema {
 public:
  /// A field's shape, and its schema for the engine.
  struct Part {
    Shape shape;
    Json plain;
  };

  /// Notes the named types in it.
  void learn(const Json& schema, std::string space = "") {
    if (schema.is_array()) {
      for (const Json& branch : schema) learn(branch, space);
    }
    if (!schema.is_object()) return;
    if (has({"record", "error", "enum", "fixed"}, kind_of(schema))) {
      space = space_of(schema, space);
      const std::string name = schema.at("name");
      named_[full_name(name.substr(name.rfind('.') + 1), space)] = {schema, space};
      for (const Json& field : schema.value("fields", Json())) learn(field.at("type"), space);
    }
    for (const char* inner : {"type", "items", "values"}) learn(schema.value(inner, Json()), space);
  }

  Part part(const Json& schema, const std::string& space) {
    return walk_.deeper([&] {
      if (schema.is_array()) return one_of(schema, space);
      if (schema.is_string()) return by_name(schema, space);
      Part found = kind_of(schema).empty() ? part(schema.at("type"), space) : bare(schema, space);
      if (std::optional<Shape> logical = logical_of(schema)) {
        if (kind_of(schema) == "fixed") logical->wire = found.shape.wire;
        found.shape = std::move(*logical);
      }
      return found;
    });
  }

 private:
  static std::string kind_of(const Json& schema) {
    return schema.at("type").is_string() ? schema["type"].get<std::string>() : "";
  }

  static std::string full_name(const std::string& name, const std::string& space) {
    return contains(name, ".") || space.empty() ? name : space + "." + name;
  }

  static std::string space_of(const Json& schema, const std::string& outer) {
    const std::string name = schema.at("name");
    if (contains(name, ".")) return name.substr(0, name.rfind('.'));
    const Json stated = schema.value("namespace", Json(outer));
    return stated.is_null() ? "" : stated.get<std::string>();
  }

  static std::optional<Shape> logical_of(const Json& schema) {
    const Json parameters = schema.value("connect.parameters", Json::object());
    LogicalType logical{
        schema.value("connect.name", ""), schema.value("precision", 0),
        schema.value("scale", parse_number<int>(parameters.value("scale", "")).value_or(0))};
    if (std::optional<Shape> shape = shape_of(logical)) return shape;
    logical.name = schema.value("logicalType", "");
    return shape_of(logical);
  }

  Part by_name(const std::string& name, const std::string& space) {
    if (kAvroPrimitives.contains(name)) return {read_as_it_is(kAvroPrimitives.at(name)), name};
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) fail("the schema does not define the type '{}'", name);
    return part(found->second.first, found->second.second);
  }

  Part bare(const Json& schema, const std::string& space) {
    const std::string kind = kind_of(schema);
    Json plain = {{"type", kind == "error" ? "record" : kind}};
    if (kind == "array" || kind == "map") {
      const char* key = kind == "array" ? "items" : "values";
      Part inner = part(schema.at(key), space);
      plain[key] = inner.plain;
      return {kind == "array" ? Shape::array(inner.shape)
                              : Shape::map(read_as_it_is(Type::text()), inner.shape),
              plain};
    }
    if (!has({"record", "error", "enum", "fixed"}, kind)) return by_name(kind, space);
    plain["name"] = fmt::format("T{}", ++names_given_);
    if (kind == "enum") {
      plain["symbols"] = schema.at("symbols");
      return {read_as_it_is(Type::text()), plain};
    }
    if (kind == "fixed") {
      plain["size"] = schema.at("size");
      return {read_as_it_is(Type::bytes()), plain};
    }
    std::vector<Shape> fields;
    plain["fields"] = Json::array();
    for (const Json& field : schema.at("fields")) {
      const std::string name = field.at("name");
      Part inner = with_context(fmt::format("field '{}'", name),
                                [&] { return part(field.at("type"), space_of(schema, space)); });
      plain["fields"].push_back({{"name", name}, {"type", inner.plain}});
      fields.push_back(std::move(inner.shape).named(name));
    }
    if (fields.empty()) fail("a record has no fields");
    return {Shape::record(std::move(fields)), plain};
  }

  /// One of several scalars is kept as its text.
  Part one_of(const Json& branches, const std::string& space) {
    Json plain = Json::array();
    std::vector<Shape> shapes;
    for (const Json& branch : branches) {
      Part each = part(branch, space);
      plain.push_back(each.plain);
      if (each.plain != "null") shapes.push_back(std::move(each.shape));
    }
    const bool allows_null = shapes.size() < plain.size();
    if (shapes.empty()) return {by_name("null", space).shape, plain};
    if (shapes.size() == 1) return {std::move(shapes[0]).or_null(allows_null), plain};
    Strings types;
    for (const Shape& shape : shapes) {
      if (shape.form != Shape::Form::Scalar || shape.meaning || has(types, shape.type.name))
        fail(
            "a union of more than one type can hold only plain numbers, truth values and a string");
      types.push_back(shape.type.name);
    }
    const auto as_text = [](const std::string& value) {
      return fmt::format("CAST({}, 'Nullable(String)')", value);
    };
    return {Shape::scalar(Type::text(), fmt::format("Variant({})", join(types)), as_text)
                .or_null(allows_null),
            plain};
  }

  std::map<std::string, std::pair<Json, std::string>> named_;  ///< Each with its namespace.
  int names_given_ = 0;
  SchemaWalk walk_;
};

}  // namespace

MessageSchema avro_schema(const RegisteredSchema& schema) {
  AvroSchema avro;
  for (const auto& [name, text] : schema.references)
    with_schema_json(text, [&](const Json& other) { avro.learn(other); });
  MessageSchema described{MessageSchema::Encoding::Avro};
  with_schema_json(schema.text, [&](const Json& root) {
    avro.learn(root);
    auto [shape, plain] = avro.part(root, "");
    if (shape.form != Shape::Form::Record || plain.is_array()) fail("the schema is not a record's");
    described.fields = std::move(shape.children);
    described.for_engine = plain.dump();
  });
  return described;
}

}  // namespace dimsmith::kafka
