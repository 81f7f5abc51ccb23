// The two kinds of schema that describe JSON: Kafka Connect's own, and JSON Schema.

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "connectors/kafka/logical_types.h"
#include "connectors/kafka/message_schema.h"

namespace dimsmith::kafka {
namespace {

using Json = nlohmann::ordered_json;

const std::map<std::string, Type> kPrimitives = {
    {"int8", Type::integer(8)},      {"int16", Type::integer(16)},
    {"int32", Type::integer(32)},    {"int64", Type::integer(64)},
    {"integer", Type::integer(64)},  {"float", Type::floating(32)},
    {"float32", Type::floating(32)}, {"double", Type::floating(64)},
    {"float64", Type::floating(64)}, {"number", Type::floating(64)},
    {"boolean", Type::boolean()},    {"string", Type::text()},
};

/// What has no one type is kept as its JSON text.
Shape any_json() { return Shape::scalar(Type::text()).or_null(); }

Shape primitive(const std::string& type) {
  if (type == "bytes") return base64_bytes();
  return kPrimitives.contains(type) ? Shape::scalar(kPrimitives.at(type)) : any_json();
}

Shape map_of(Shape key, Shape value) {
  const bool is_pairs = key.type.name != "String" || key.type.binary;
  if (key.form != Shape::Form::Scalar) return any_json();
  Shape map = Shape::map(std::move(key), std::move(value));
  map.is_pairs = is_pairs;
  return map;
}

std::optional<Shape> connect_logical(const std::string& name, const Json& parameters,
                                     bool has_plain_decimals) {
  const auto number = [&](const char* key) {
    return parse_number<int>(parameters.contains(key) ? parameters[key].get<std::string>() : "")
        .value_or(0);
  };
  std::optional<Shape> shape =
      shape_of({name, number("connect.decimal.precision"), number("scale"), true});
  if (shape && has_plain_decimals && shape->type.kind == Kind::Decimal)
    return Shape::scalar(shape->type);
  return shape;
}

std::vector<Shape> fields_of(Shape root) {
  if (root.form != Shape::Form::Record) fail("the schema describes no object with fields");
  return std::move(root.children);
}

class ConnectSchema {
 public:
  explicit ConnectSchema(bool has_plain_decimals) : has_plain_decimals_(has_plain_decimals) {}

  Shape part(const Json& schema) {
    return walk_.deeper([&] { return bare(schema).or_null(schema.value("optional", false)); });
  }

  Shape bare(const Json& schema) {
    const std::string type = schema.at("type");
    if (auto logical = connect_logical(schema.value("name", ""), schema.value("parameters", Json()),
                                       has_plain_decimals_)) {
      return *logical;
    }
    if (type == "array") return Shape::array(part(schema.at("items")));
    if (type == "map") return map_of(part(schema.at("keys")), part(schema.at("values")));
    if (type != "struct") return primitive(type);
    std::vector<Shape> fields;
    for (const Json& field : schema.at("fields"))
      fields.push_back(part(field).named(field.at("field")));
    return fields.empty() ? any_json() : Shape::record(std::move(fields));
  }

 private:
  bool has_plain_decimals_;
  SchemaWalk walk_;
};

class JsonSchema {
 public:
  JsonSchema(const RegisteredSchema& schema, bool has_plain_decimals)
      : has_plain_decimals_(has_plain_decimals) {
    const auto add = [&](const std::string& name, const std::string& text) {
      with_schema_json(text, [&](const Json& document) { documents_[name] = document; });
    };
    add("", schema.text);
    for (const auto& [name, text] : schema.references) add(name, text);
  }

  Shape root() { return part(documents_.at(""), ""); }

 private:
  Shape part(const Json& schema, const std::string& document) {
    return walk_.deeper([&] {
      if (!schema.is_object()) return any_json();
      if (schema.contains("$ref")) return referred(schema["$ref"], document);
      for (const char* choice : {"oneOf", "anyOf"}) {
        if (schema.contains(choice) && !schema.contains("type"))
          return one_of(schema[choice], document);
      }
      const Json stated = schema.value("type", Json::array());
      Strings types = stated.is_array() ? stated.get<Strings>() : Strings{stated};
      const bool allows_null = std::erase(types, "null") > 0;
      return types.size() == 1 ? typed(schema, types[0], document).or_null(allows_null)
                               : any_json();
    });
  }

  Shape one_of(const Json& choices, const std::string& document) {
    const auto is_null = [](const Json& each) {
      return each.is_object() && each.value("type", Json()) == "null";
    };
    const auto nulls = static_cast<size_t>(std::ranges::count_if(choices, is_null));
    if (choices.size() != nulls + 1) return any_json();
    return part(*std::ranges::find_if_not(choices, is_null), document).or_null(nulls > 0);
  }

  /// A part that holds itself is kept as text from there on.
  Shape referred(const std::string& reference, const std::string& from) {
    const size_t mark = std::min(reference.find('#'), reference.size());
    const std::string document = mark == 0 ? from : reference.substr(0, mark);
    const std::string pointer = reference.substr(std::min(mark + 1, reference.size()));
    const std::string place = document + "#" + pointer;
    if (has(open_, place) || !documents_.contains(document) ||
        !(pointer.empty() || pointer.starts_with('/'))) {
      return any_json();
    }
    open_.push_back(place);
    Shape shape = part(documents_[document].at(Json::json_pointer(pointer)), document);
    open_.pop_back();
    return shape;
  }

  Shape typed(const Json& schema, const std::string& type, const std::string& document) {
    if (auto logical =
            connect_logical(schema.value("title", ""), schema.value("connect.parameters", Json()),
                            has_plain_decimals_)) {
      return *logical;
    }
    if (type == "array") return Shape::array(part(schema.value("items", Json()), document));
    if (type == "object") return object(schema, document);
    const std::string format = type == "string" ? schema.value("format", "") : "";
    if (format == "date-time") return Shape::scalar(Type::date_time(6));
    return format == "date" ? Shape::scalar(Type::date())
                            : primitive(schema.value("connect.type", type));
  }

  Shape object(const Json& schema, const std::string& document) {
    const Json properties = schema.value("properties", Json::object());
    if (properties.empty()) {
      const Json values = schema.value("additionalProperties", Json());
      return values.is_object() ? Shape::map(primitive("string"), part(values, document))
                                : any_json();
    }
    const Strings required = schema.value("required", Strings());
    std::multimap<int, Shape> by_index;
    for (const auto& [name, property] : properties.items()) {
      const int index = property.is_object() ? property.value("connect.index", -1) : -1;
      // Connect lists no required fields; it says of the others that they may be null.
      by_index.emplace(
          index, part(property, document).or_null(index < 0 && !has(required, name)).named(name));
    }
    std::vector<Shape> fields;
    for (auto& [index, field] : by_index) fields.push_back(std::move(field));
    return Shape::record(std::move(fields));
  }

  bool has_plain_decimals_;
  std::map<std::string, Json> documents_;
  Strings open_ = {"#"};
  SchemaWalk walk_;
};

}  // namespace

MessageSchema connect_schema(std::string_view schema, bool has_plain_decimals) {
  MessageSchema described;
  with_schema_json(schema, [&](const Json& root) {
    if (!root.is_null()) described.fields = fields_of(ConnectSchema(has_plain_decimals).bare(root));
  });
  return described;
}

MessageSchema json_schema(const RegisteredSchema& schema, bool has_plain_decimals) {
  MessageSchema described;
  with_schema_json(schema.text, [&](const Json&) {
    Shape root = JsonSchema(schema, has_plain_decimals).root();
    if (root.form == Shape::Form::Record) described.fields = std::move(root.children);
  });
  return described;
}

}  // namespace dimsmith::kafka
