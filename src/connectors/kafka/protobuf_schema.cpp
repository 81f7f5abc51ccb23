#include <map>

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "connectors/kafka/bad_message.h"
#include "connectors/kafka/logical_types.h"
#include "connectors/kafka/message_schema.h"
#include "engine/sql.h"

namespace dimsmith::kafka {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

/// Registries know these without a reference. Only the layout of their messages matters.
const std::map<std::string, std::string> kBuiltIn = {
    {"confluent/type/decimal.proto",
     "syntax = 'proto3'; package confluent.type; "
     "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
    {"google/type/date.proto",
     "syntax = 'proto3'; package google.type; "
     "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/timeofday.proto",
     "syntax = 'proto3'; package google.type; "
     "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; "
     "}"},
};

struct FirstComplaint : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
  }
  void AddError(const std::string& /*file*/, const std::string& element,
                const pb::Message* /*part*/, ErrorLocation /*location*/,
                const std::string& message) override {
    if (text.empty()) text = fmt::format("{}: {}", element, message);
  }

  std::string text;
};

/// A schema's file with those that it imports.
class ProtoFiles {
 public:
  explicit ProtoFiles(const RegisteredSchema& schema) : texts_(schema.references) {
    texts_.insert(kBuiltIn.begin(), kBuiltIn.end());
    texts_[""] = schema.text;
    // An import may serve only for options, which we do not read.
    pool_.AllowUnknownDependencies();
  }

  /// Null if there is no such file.
  const pb::FileDescriptor* file(const std::string& name) {
    if (const pb::FileDescriptor* built = pool_.FindFileByName(name)) return built;
    FirstComplaint complaint;
    pb::FileDescriptorProto proto;
    if (const auto text = texts_.extract(name)) {
      require_shallow(text.mapped());
      pb::io::ArrayInputStream bytes(text.mapped().data(), static_cast<int>(text.mapped().size()));
      pb::io::Tokenizer tokens(&bytes, &complaint);
      pb::compiler::Parser parser;
      parser.RecordErrorsTo(&complaint);
      if (!parser.Parse(&tokens, &proto)) fail("the schema is malformed: {}", complaint.text);
    } else if (const auto* standard = pb::DescriptorPool::generated_pool()->FindFileByName(name)) {
      standard->CopyTo(&proto);
    } else {
      return nullptr;
    }
    proto.set_name(name.empty() ? "schema" : name);
    for (const std::string& import : proto.dependency()) file(import);
    const pb::FileDescriptor* built = pool_.BuildFileCollectingErrors(proto, &complaint);
    if (built == nullptr) fail("the schema is malformed: {}", complaint.text);
    return built;
  }

 private:
  /// The parser recurses.
  static void require_shallow(std::string_view text) {
    int depth = 0;
    for (const char c : text) {
      depth = std::max(0, depth + static_cast<int>(c == '{') - static_cast<int>(c == '}'));
      if (depth > kDeepest) fail("the schema nests deeper than the limit of {} levels", kDeepest);
    }
  }

  std::map<std::string, std::string> texts_;
  pb::DescriptorPool pool_;
};

Type type_of(const Field& field) {
  switch (field.cpp_type()) {
    case Field::CPPTYPE_ENUM:
    case Field::CPPTYPE_INT32: return Type::integer(32);
    case Field::CPPTYPE_INT64: return Type::integer(64);
    case Field::CPPTYPE_UINT32: return Type::integer(32, false);
    case Field::CPPTYPE_UINT64: return Type::integer(64, false);
    case Field::CPPTYPE_FLOAT: return Type::floating(32);
    case Field::CPPTYPE_DOUBLE: return Type::floating(64);
    case Field::CPPTYPE_BOOL: return Type::boolean();
    default: return field.type() == Field::TYPE_BYTES ? Type::bytes() : Type::text();
  }
}

/// A value that the enum does not name is kept as its number.
Shape::Meaning names_of_values(const pb::EnumDescriptor& values) {
  Strings numbers;
  Strings names;
  for (int i = 0; i < values.value_count(); ++i) {
    if (values.FindValueByNumber(values.value(i)->number()) != values.value(i)) continue;
    numbers.push_back(std::to_string(values.value(i)->number()));
    names.push_back(sql::text(values.value(i)->name()));
  }
  return [numbers, names](const std::string& value) {
    return fmt::format("transform({0}, [{1}], [{2}], toString({0}))", value, join(numbers),
                       join(names));
  };
}

/// The value that a message stands for, in terms of `part(n)`, its nth field.
std::optional<Shape> well_known(const pb::Descriptor& message) {
  const std::string& name = message.full_name();
  const auto part = [](const std::string& tuple, int number) {
    return fmt::format("tupleElement({}, {})", tuple, number);
  };
  const auto as = [](Type type, bool is_text, Shape::Meaning meaning) {
    Shape shape = Shape::scalar(std::move(type), "", std::move(meaning));
    shape.means_text = is_text;
    return shape;
  };
  if (message.file()->name() == "google/protobuf/wrappers.proto")
    return as(type_of(*message.field(0)), false, [=](const auto& m) { return part(m, 1); });
  if (name == "google.protobuf.Timestamp") {
    // As text, since nanoseconds reach only to 2262.
    return as(Type::date_time(6), true, [=](const auto& m) {
      return fmt::format(
          "concat(toString(toDateTime64({}, 0, 'UTC')), '.', leftPad(toString({}), 9, '0'))",
          part(m, 1), part(m, 2));
    });
  }
  if (name == "google.type.Date") {
    return as(Type::date(), true, [=](const auto& m) {
      return fmt::format("printf('%04d-%02d-%02d', {}, {}, {})", part(m, 1), part(m, 2),
                         part(m, 3));
    });
  }
  if (name == "google.type.TimeOfDay") {
    return as(Type::text(), true, [=](const auto& m) {
      return clock_text(
          fmt::format("((toInt64({}) * 60 + {}) * 60 + {}) * 1000000 + intDiv({}, 1000)",
                      part(m, 1), part(m, 2), part(m, 3), part(m, 4)));
    });
  }
  if (name != "confluent.type.Decimal") return std::nullopt;
  return as(Type::text(), true,
            [=](const auto& m) { return decimal_text(part(m, 1), part(m, 3)); });
}

/// Writes the schema anew for the engine, with plain names, and with numbers for enums.
class Rewriter {
 public:
  std::vector<Shape> fields_of(const pb::Descriptor& message) {
    const size_t place = messages_.size();
    messages_.emplace_back();
    std::vector<Shape> fields;
    for (int i = 0; i < message.field_count(); ++i) {
      const Field& field = *message.field(i);
      fields.push_back(with_context(fmt::format("field '{}'", field.name()), [&] {
        return walk_.deeper([&] { return shape_of(field, place).named(field.name()); });
      }));
      fields.back().wire_name = fmt::format("f{}", field.number());
    }
    if (fields.empty())
      fail("the message '{}' has no fields, or is not defined", message.full_name());
    return fields;
  }

  std::string text() const {
    std::string all = "syntax = \"proto2\";\n";
    for (size_t i = 0; i < messages_.size(); ++i)
      all += fmt::format("message M{} {{{} }}\n", i, messages_[i]);
    return all;
  }

 private:
  Shape shape_of(const Field& field, size_t place) {
    const auto declare = [&](bool repeats, const std::string& type) {
      messages_[place] += fmt::format(" {0} {1} f{2} = {2};", repeats ? "repeated" : "optional",
                                      type, field.number());
    };
    if (field.type() == Field::TYPE_GROUP) fail("groups are not read");
    if (field.message_type() == nullptr) {
      declare(field.is_repeated(), field.enum_type() != nullptr ? "int32" : field.type_name());
      return field.is_repeated() ? Shape::array(scalar_of(field)) : scalar_of(field);
    }
    std::optional<Shape> known = well_known(*field.message_type());
    // As a list of none or one, a message that is absent differs from one that is empty.
    declare(field.is_repeated() || known, fmt::format("M{}", messages_.size()));
    Shape record = Shape::record(fields_of(*field.message_type()));
    if (field.is_map()) {
      // An entry always has both.
      for (Shape& side : record.children) {
        if (side.form == Shape::Form::Scalar && !side.wire.starts_with("Array")) {
          side.wire = Type::parse(side.wire).name;
          side.type.nullable = false;
        }
      }
      Shape map = Shape::map(record.children[0], record.children[1]);
      map.is_pairs = true;
      return map;
    }
    if (!known) return field.is_repeated() ? Shape::array(std::move(record)) : record;
    known->wire = fmt::format("Tuple({})", join(spell_each(record.children, [](const Shape& part) {
                                return part.wire_name + " " + part.wire;
                              })));
    if (field.is_repeated()) return Shape::array(*known);
    known->wire = fmt::format("Array({})", known->wire);
    known->meaning = [of_one = known->meaning](const std::string& list) {
      return fmt::format("if(empty({}), NULL, {})", list, of_one(fmt::format("{}[-1]", list)));
    };
    return std::move(*known).or_null();
  }

  static Shape scalar_of(const Field& field) {
    const Type type = type_of(field).with_nullable(field.has_presence() && !field.is_required());
    if (field.enum_type() == nullptr) return Shape::scalar(type, type.sql());
    return Shape::scalar(Type::text().with_nullable(type.nullable), type.sql(),
                         names_of_values(*field.enum_type()));
  }

  Strings messages_;
  SchemaWalk walk_;
};

}  // namespace

MessageSchema protobuf_schema(const RegisteredSchema& schema, const std::vector<int64_t>& indexes) {
  ProtoFiles files(schema);
  const pb::FileDescriptor& file = *files.file("");
  const pb::Descriptor* message = nullptr;
  for (const int64_t index : indexes) {
    std::vector<const pb::Descriptor*> choices;
    const int count = message == nullptr ? file.message_type_count() : message->nested_type_count();
    for (int i = 0; i < count; ++i) {
      const pb::Descriptor* each =
          message == nullptr ? file.message_type(i) : message->nested_type(i);
      // The entries of maps are messages that the text does not show.
      if (!each->options().map_entry()) choices.push_back(each);
    }
    if (index < 0 || index >= std::ssize(choices))
      reject("its schema has no message number {}", index);
    message = choices[static_cast<size_t>(index)];
  }
  if (message == nullptr) reject("it names no message of its schema");
  Rewriter rewriter;
  std::vector<Shape> fields = rewriter.fields_of(*message);
  return {MessageSchema::Encoding::Protobuf, std::move(fields), rewriter.text()};
}

}  // namespace dimsmith::kafka
