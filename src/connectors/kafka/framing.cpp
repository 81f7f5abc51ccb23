#include "connectors/kafka/framing.h"

#include <algorithm>

#include "base/digest.h"
#include "connectors/kafka/bad_message.h"
#include "connectors/kafka/json_text.h"
#include "data/native.h"
#include "engine/sql.h"

namespace dimsmith::kafka {
namespace {

using Format = Topic::Format;

constexpr size_t kMostSchemas = 10'000;
/// A registry's other nodes learn of a new schema a little later.
constexpr double kSecondsMissing = 5;

std::string_view take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count) reject("it ends inside its frame");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

int64_t take_zigzag(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 35; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(bytes, 1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return static_cast<int64_t>(value >> 1U) ^ -static_cast<int64_t>(value & 1U);
  }
  reject("its frame is malformed");
}

/// The schema's path in the registry.
std::string take_schema_id(std::string_view& bytes) {
  if (bytes.starts_with('\0'))
    return fmt::format("ids/{}", std::stoul(to_hex(take(bytes, 5)), nullptr, 16));
  if (!bytes.starts_with('\1')) reject("it does not start with a schema registry's frame");
  std::string guid = to_hex(take(bytes, 17).substr(1));
  for (const size_t at : {20, 16, 12, 8}) guid.insert(at, "-");
  return "guids/" + guid;
}

std::vector<int64_t> take_indexes(std::string_view& bytes) {
  const int64_t count = take_zigzag(bytes);
  if (count < 0 || count > kDeepest) reject("its frame is malformed");
  std::vector<int64_t> indexes;
  while (std::ssize(indexes) < count) indexes.push_back(take_zigzag(bytes));
  return indexes.empty() ? std::vector<int64_t>{0} : indexes;
}

void add_decimal_keys(const std::vector<Shape>& fields, const std::string& outer, Strings& keys) {
  for (const Shape& field : fields) {
    const std::string& name = field.name.empty() ? outer : field.name;
    const std::string key = enclose(name, '"') + ":";
    if (field.type.kind == Kind::Decimal && !has(keys, key)) keys.push_back(key);
    add_decimal_keys(field.children, name, keys);
  }
}

void append_avro_bytes(std::string_view bytes, std::string& out) {
  native::append_length(2 * bytes.size(), out);
  out += bytes;
}

}  // namespace

/// Kafka Connect writes decimals as base64 or as numbers, and its schemas do not say which.
struct Schemas::Unframer::Entry {
  MessageSchema usual;
  Strings decimal_keys;
  MessageSchema with_plain_decimals;

  Body body(std::string_view bytes) const {
    const bool has_number = std::ranges::any_of(decimal_keys, [&](const std::string& key) {
      for (size_t at = 0; (at = bytes.find(key, at)) != std::string_view::npos;) {
        at = bytes.find_first_not_of(" [", at + key.size());
        if (at < bytes.size() && contains("-0123456789", bytes.substr(at, 1))) return true;
      }
      return false;
    });
    return {has_number ? &with_plain_decimals : &usual, bytes};
  }
};

const Schemas::Entry& Schemas::entry(const std::string& key,
                                     const std::function<Describe()>& find) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end()) return *found->second;
  std::erase_if(missing_,
                [](const auto& each) { return each.second.second.seconds() > kSecondsMissing; });
  if (missing_.contains(key)) throw BadMessage(missing_[key].first);
  if (entries_.size() == kMostSchemas)
    fail("it has more than the limit of {} schemas", kMostSchemas);
  try {
    const Describe describe = find();
    Entry made{describe(false)};
    if (made.usual.encoding == MessageSchema::Encoding::Json)
      add_decimal_keys(made.usual.fields, "", made.decimal_keys);
    if (!made.decimal_keys.empty()) made.with_plain_decimals = describe(true);
    return *(entries_[key] = std::make_shared<const Entry>(std::move(made)));
  } catch (const BadMessage& problem) {
    missing_[key] = {problem.what(), {}};
    throw;
  }
}

Body Schemas::Unframer::body_of(const Message& message) {
  static const MessageSchema no_schema;
  const std::string_view value = message.value.value();
  if (schemas_.format_ != Format::Json && schemas_.format_ != Format::ConnectJson)
    return from_registry(message);
  if (value.starts_with('\0')) reject("it starts with a schema registry's frame; set 'format'");
  return schemas_.format_ == Format::Json ? Body{&no_schema, value} : from_connect(value);
}

Body Schemas::Unframer::from_registry(const Message& message) {
  const bool is_in_header = !message.schema_header.empty();
  const std::string_view framed = is_in_header ? message.schema_header : *message.value;
  if (last_ == nullptr || !framed.starts_with(last_frame_)) {
    const Format format = schemas_.format_;
    std::string_view rest = framed;
    const std::string path = take_schema_id(rest);
    const std::vector<int64_t> indexes =
        format == Format::Protobuf ? take_indexes(rest) : std::vector<int64_t>();
    const std::string_view frame = framed.substr(0, framed.size() - rest.size());
    last_ = &schemas_.entry(std::string(frame), [&]() -> Describe {
      const RegisteredSchema schema = fetch_schema(schemas_.connection_, path);
      const char* expected = format == Format::Avro       ? "AVRO"
                             : format == Format::Protobuf ? "PROTOBUF"
                                                          : "JSON";
      if (schema.type != expected) reject("its schema is {}, and not {}", schema.type, expected);
      return [=](bool has_plain_decimals) {
        try {
          if (format == Format::Protobuf) return protobuf_schema(schema, indexes);
          return format == Format::Avro ? avro_schema(schema)
                                        : json_schema(schema, has_plain_decimals);
        } catch (const BadMessage&) {
          throw;
        } catch (const Error& error) {
          fail("/schemas/{}: {}", path, error.what());
        }
      };
    });
    last_frame_ = frame;
  }
  return last_->body(message.value->substr(is_in_header ? 0 : last_frame_.size()));
}

Body Schemas::Unframer::from_connect(std::string_view value) {
  // As Connect writes it, all before the payload is the same from one message to the next.
  if (last_ != nullptr && !last_frame_.empty() && value.starts_with(last_frame_) &&
      value.ends_with('}'))
    return last_->body(value.substr(last_frame_.size(), value.size() - last_frame_.size() - 1));
  std::string_view schema;
  std::string_view payload;
  size_t count = 0;
  for (JsonMembers member(value); member.next(); ++count) {
    if (member.key() == "schema") schema = member.value();
    if (member.key() == "payload") payload = member.value();
  }
  if (schema.empty() || payload.empty() || count > 2)
    reject("it must have 'schema' and 'payload', and nothing else; is it format=\"json\"?");
  last_ = &schemas_.entry(std::string(schema), [&]() -> Describe {
    return [&](bool has_plain_decimals) {
      try {
        return connect_schema(schema, has_plain_decimals);
      } catch (const Error& error) {
        throw BadMessage(error.what());
      }
    };
  });
  last_frame_ =
      value.substr(0, schema.data() < payload.data() ? size_t(payload.data() - value.data()) : 0);
  return last_->body(payload);
}

EngineInput write_for_engine(const MessageSchema& schema, std::span<const std::string_view> bodies,
                             File& file) {
  constexpr size_t kPiece = size_t{1} << 18U;
  using Encoding = MessageSchema::Encoding;
  // An Avro container has a header, and then blocks that each end in a mark of 16 bytes.
  constexpr std::string_view kMark = "dimsmith message";
  EngineInput input{.format = "JSONEachRow"};
  std::string bytes;
  if (schema.encoding == Encoding::Avro) {
    input.format = "Avro";
    bytes = "Obj\1\2";
    append_avro_bytes("avro.schema", bytes);
    append_avro_bytes(schema.for_engine, bytes);
    bytes.append(1, '\0').append(kMark);
  } else if (schema.encoding == Encoding::Protobuf) {
    input.format = "Protobuf";
    input.settings = fmt::format(
        "format_schema_source = 'string', format_schema = {}, format_schema_message_name = '{}', ",
        sql::text(schema.for_engine), kProtobufRoot);
  }
  for (const std::string_view body : bodies) {
    if (schema.encoding == Encoding::Json) {
      bytes.append(body).append(1, '\n');
    } else if (schema.encoding == Encoding::Avro) {
      bytes += '\2';
      append_avro_bytes(body, bytes);
      bytes += kMark;
    } else {
      native::append_length(body.size(), bytes);
      bytes += body;
    }
    if (bytes.size() < kPiece) continue;
    file.write(bytes);
    bytes.clear();
  }
  file.write(bytes);
  return input;
}

}  // namespace dimsmith::kafka
