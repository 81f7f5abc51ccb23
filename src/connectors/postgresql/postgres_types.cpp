#include "connectors/postgresql/postgres_types.h"

#include <algorithm>

#include <fmt/core.h>

namespace dimsmith {
namespace {

/// The fixed OIDs of built-in types.
enum : unsigned {
  kBool = 16,
  kBytea = 17,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kText = 25,
  kOid = 26,
  kJson = 114,
  kFloat4 = 700,
  kFloat8 = 701,
  kMoney = 790,
  kChar = 1042,
  kVarchar = 1043,
  kDate = 1082,
  kTimestamp = 1114,
  kTimestampTz = 1184,
  kNumeric = 1700,
  kUuid = 2950,
};

/// The modifiers of strings and numerics count a header of this many bytes.
constexpr int kHeader = 4;
constexpr uint64_t kLongestVarchar = 10'485'760;

Type numeric_type(int modifier) {
  // The widest that MySQL has too. A value beyond it is refused.
  if (modifier < kHeader) return Type::decimal(65, 30);
  const int precision = (modifier - kHeader) >> 16;
  // Eleven bits with a sign: numeric(2,-3) counts thousands.
  const int scale = (((modifier - kHeader) & 0x7FF) ^ 0x400) - 0x400;
  const int whole = std::max(precision - scale, 0);
  const int kept = std::clamp(scale, 0, std::max(76 - whole, 30));
  return Type::decimal(std::min(whole + kept, 76), kept);
}

std::optional<Type> common_type(const PostgresField& field) {
  switch (field.type) {
    case kBool: return Type::boolean();
    case kInt2: return Type::integer(16);
    case kInt4: return Type::integer(32);
    case kInt8: return Type::integer(64);
    case kOid: return Type::integer(32, false);
    case kNumeric: return numeric_type(field.modifier);
    case kMoney: return Type::decimal(19, 2);
    case kFloat4: return Type::floating(32);
    case kFloat8: return Type::floating(64);
    case kBytea: return Type::bytes();
    case kText:
    case kJson: return Type::text();
    case kUuid: return Type::text(36);
    case kChar:
    case kVarchar: return Type::text(std::max(field.modifier - kHeader, 0));
    case kDate: return Type::date();
    case kTimestamp:
    case kTimestampTz: {
      Type type = Type::date_time(field.modifier < 0 ? 6 : field.modifier);
      type.has_zone = field.type == kTimestampTz;
      return type;
    }
    default: return std::nullopt;
  }
}

/// Widens `type` to the one that PostgreSQL has, and gives that one's name.
std::string declare(Type& type) {
  switch (type.kind) {
    case Kind::Bool: return "boolean";
    case Kind::Integer:
      for (const auto& [bits, name] :
           {std::pair(16, "smallint"), {32, "integer"}, {64, "bigint"}}) {
        if (!Type::integer(bits).holds(type)) continue;
        type = Type::integer(bits);
        return name;
      }
      type = Type::decimal(type.whole_digits(), 0);
      [[fallthrough]];
    case Kind::Decimal: return fmt::format("numeric({},{})", type.precision, type.scale);
    case Kind::Float: return type.bits == 32 ? "real" : "double precision";
    case Kind::Date: return "date";
    case Kind::DateTime:
      return fmt::format("timestamp({}) {} time zone", type.scale,
                         type.has_zone ? "with" : "without");
    default:
      if (type.binary || type.length > kLongestVarchar) type.length = 0;
      if (type.length > 0) return fmt::format("character varying({})", type.length);
      return type.binary ? "bytea" : "text";
  }
}

}  // namespace

Type postgres_type(const PostgresField& field) { return common_type(field).value_or(Type::text()); }

bool is_postgres_scalar(const PostgresField& field) { return common_type(field).has_value(); }

std::string_view postgres_read_cast(const PostgresField& field, bool keeps_padding) {
  switch (field.type) {
    case kFloat4: return "::float8";  // Its shortest digits may round wrongly by way of a double.
    case kMoney:
      return "::numeric";
      // The cast drops the padding, as PostgreSQL does when it compares.
    case kChar: return keeps_padding ? "" : "::text";
    default: return "";
  }
}

bool postgres_keeps_values(const PostgresField& field) {
  return is_postgres_scalar(field) && field.type != kChar && field.type != kUuid &&
         field.type != kMoney &&
         (field.type != kNumeric || field.modifier < kHeader ||
          ((field.modifier - kHeader) & 0x400) == 0);
}

bending::Test postgres_bending(const std::string& declared) {
  if (declared.ends_with("[]")) return {};
  if (declared == "uuid") return bending::unless_matching(R"(^\{?([0-9a-fA-F]{4}-?){8}\}?$)");
  if (declared == "name")
    return [](const std::string& value) { return fmt::format("length({}) > 63", value); };
  if (declared.starts_with("time ") || declared.starts_with("time(")) {
    return bending::unless_time(bending::first_argument(declared, 6),
                                contains(declared, "without") ? "" : " ?([-+Z].*)?");
  }
  // An interval with a precision or a last field drops all that is finer.
  if (declared.starts_with("interval") && declared != "interval" && !declared.ends_with("second")) {
    std::string units;
    std::string clock = "00:00:00";
    for (const char* unit : {"year", "mon", "day"}) {
      units += fmt::format(R"(([-+]?\d+ {}[a-z]* ?)?)", unit);
      if (declared.substr(declared.rfind(' ') + 1).starts_with(unit)) break;
    }
    if (declared.ends_with("hour")) clock = R"([-+]?\d+:00(:00)?)";
    if (declared.ends_with("minute")) clock = R"([-+]?\d+:\d\d(:00)?)";
    if (declared.ends_with(')'))
      clock = fmt::format(R"([^.]*(\.\d{{0,{}}}0*)?)", bending::first_argument(declared, 0));
    return bending::unless_matching(fmt::format("^{}({})?$", units, clock));
  }
  if (const size_t minus = declared.find(",-");
      declared.starts_with("numeric(") && minus != std::string::npos) {
    return [digits = std::stoi(declared.substr(minus + 1))](const std::string& value) {
      return fmt::format("round({0}, {1}) != {0}", value, digits);
    };
  }
  return {};
}

StoredColumn postgres_column_for(const Column& column) {
  StoredColumn stored{.name = column.name, .type = column.type.plain(), .refuses_nul = true};
  stored.type.has_zone = column.type.has_zone;
  stored.declared = declare(stored.type);
  stored.type.nullable = column.type.nullable;
  return stored;
}

}  // namespace dimsmith
