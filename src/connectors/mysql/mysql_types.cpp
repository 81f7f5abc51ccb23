#include "connectors/mysql/mysql_types.h"

#include <algorithm>
#include <array>

#include <cppconn/resultset_metadata.h>
#include <fmt/core.h>

#include "connectors/bending.h"

namespace dimsmith {
namespace {

struct IntegerName {
  std::string_view name;
  int bits;
};

constexpr std::array<IntegerName, 5> kIntegers = {
    {{"TINYINT", 8}, {"SMALLINT", 16}, {"INT", 32}, {"MEDIUMINT", 32}, {"BIGINT", 64}}};

constexpr uint64_t kLargestFixed = 32;  ///< In bytes, of any column but a string.
constexpr uint64_t kLongestVarchar = 16'383;
constexpr uint64_t kTextLength = 65'535;
constexpr uint64_t kMediumTextLength = 16'777'215;

Type result_type(::sql::ResultSetMetaData& result, unsigned column) {
  const std::string name = split(result.getColumnTypeName(column).asStdString(), ' ').front();
  const uint64_t width = result.getColumnDisplaySize(column);
  const auto scale = static_cast<int>(result.getScale(column));
  const bool is_signed = result.isSigned(column);
  for (const IntegerName& integer : kIntegers) {
    if (integer.name == name) return Type::integer(integer.bits, is_signed);
  }
  if (name == "YEAR") return Type::integer(16, false);
  if (name == "BIT") return Type::integer(width <= 8 ? 8 : 64, false);
  if (name == "FLOAT" || name == "DOUBLE") return Type::floating(name == "FLOAT" ? 32 : 64);
  if (name == "DECIMAL") {
    // The width counts the point and the sign.
    const int digits = static_cast<int>(width) - (scale > 0 ? 1 : 0) - (is_signed ? 1 : 0);
    return Type::decimal(std::clamp(digits, std::max(scale, 1), 76), scale);
  }
  if (name == "DATE") return Type::date();
  if (name == "DATETIME" || name == "TIMESTAMP") {
    Type type = Type::date_time(std::min(scale, 6));
    type.has_zone = name == "TIMESTAMP";
    return type;
  }
  const uint64_t length = width > kMediumTextLength ? 0 : width;
  // The driver knows neither JSON, which has no limit, nor VECTOR, which has one.
  const bool binary = name.ends_with("BLOB") || name.ends_with("BINARY") || name == "GEOMETRY" ||
                      (name == "UNKNOWN" && length > 0);
  return binary ? Type::bytes(length) : Type::text(length);
}

void declare_string(StoredColumn& column, bool inline_in_row) {
  uint64_t& length = column.type.length;
  if (inline_in_row) {
    column.declared = fmt::format("{}({})", column.type.binary ? "VARBINARY" : "VARCHAR", length);
    return;
  }
  std::string_view size = "LONG";
  if (length == 0 || length > kMediumTextLength) {
    length = 0;
  } else if (length > kLongestVarchar && length != kTextLength) {
    size = "MEDIUM";
    length = kMediumTextLength;
  } else {
    size = "";
    length = kTextLength;
  }
  column.declared = fmt::format("{}{}", size, column.type.binary ? "BLOB" : "TEXT");
  column.counts_bytes = true;
}

void declare(StoredColumn& column) {
  Type& type = column.type;
  const bool nullable = type.nullable;
  switch (type.kind) {
    case Kind::Bool:
      type = Type::integer(8);
      column.declared = "TINYINT(1)";
      break;
    case Kind::Integer: {
      const auto* integer = std::find_if(kIntegers.begin(), kIntegers.end(),
                                         [&](const auto& each) { return each.bits == type.bits; });
      column.declared = fmt::format("{}{}", integer->name, type.is_signed ? "" : " UNSIGNED");
      break;
    }
    case Kind::Decimal: {
      const int scale = std::min(type.scale, 30);
      type = Type::decimal(std::min(type.whole_digits() + scale, 65), scale);
      column.declared = fmt::format("DECIMAL({},{})", type.precision, type.scale);
      break;
    }
    case Kind::Float: column.declared = type.bits == 32 ? "FLOAT" : "DOUBLE"; break;
    case Kind::Date: column.declared = "DATE"; break;
    case Kind::DateTime:
      column.declared = type.scale == 0 ? "DATETIME" : fmt::format("DATETIME({})", type.scale);
      break;
    default: declare_string(column, type.length > 0 && type.length <= kLongestVarchar);
  }
  type.nullable = nullable;
}

/// The most that a column takes of the 65,535 bytes of a row.
uint64_t bytes_in_row(const StoredColumn& column) {
  if (!column.declared.starts_with("VAR")) return kLargestFixed;
  return column.type.length * (column.type.binary ? 1 : 4) + 3;
}

/// InnoDB keeps a column of up to 255 bytes in the row's page, and only a pointer to a longer one.
uint64_t bytes_in_page(const StoredColumn& column) {
  constexpr uint64_t kPointer = 22;
  const uint64_t bytes = bytes_in_row(column);
  return bytes > 255 + 3 || column.declared.ends_with("TEXT") ? kPointer : bytes;
}

/// While the columns take more than `budget`, changes the string that takes most.
void fit_within(StoredColumns& columns, uint64_t budget, uint64_t (*bytes_of)(const StoredColumn&),
                void (*relieve)(StoredColumn&)) {
  uint64_t total = 0;
  for (const StoredColumn& column : columns) total += bytes_of(column);
  while (total > budget) {
    StoredColumn& largest = *std::ranges::max_element(columns, {}, bytes_of);
    const uint64_t before = bytes_of(largest);
    if (before <= kLargestFixed) return;
    relieve(largest);
    total = total - before + bytes_of(largest);
  }
}

bending::Test bending_of(const std::string& name, const StoredColumn& column) {
  const std::string& declared = column.declared;
  const auto test = [](std::string before, std::string after) -> bending::Test {
    return [before = std::move(before), after = std::move(after)](const std::string& value) {
      return before + value + after;
    };
  };
  if (name == "time") return bending::unless_time(bending::first_argument(declared, 0));
  if (name == "year") return test("nullIf(", ", 0) NOT BETWEEN 1901 AND 2155");
  if (name == "mediumint")
    return test("", column.type.is_signed ? " NOT BETWEEN -8388608 AND 8388607" : " > 16777215");
  if (column.type.kind == Kind::Float && contains(declared, ",")) {
    return [type = column.type.name,
            digits = std::stoi(declared.substr(declared.find(',') + 1))](const std::string& value) {
      return fmt::format("to{0}(round(toFloat64({1}), {2})) != {1}", type, value, digits);
    };
  }
  // The server lists labels as the engine reads them, but shows an emoji in one as a question mark.
  if ((name != "enum" && name != "set") || contains(declared, "?")) return {};
  const std::string labels =
      declared.substr(name.size() + 1, declared.rfind(')') - name.size() - 1);
  if (name == "enum") return test("", fmt::format(" NOT IN ({})", labels));
  return test(fmt::format("NOT hasAll(['', {}], splitByChar(',', ifNull(", labels), ", '')))");
}

}  // namespace

Type mysql_result_type(::sql::ResultSetMetaData& result, unsigned column) {
  return result_type(result, column)
      .with_nullable(result.isNullable(column) != ::sql::ResultSetMetaData::columnNoNulls);
}

StoredColumns mysql_columns_for(const Schema& columns) {
  StoredColumns stored;
  for (const Column& column : columns) {
    StoredColumn& made = stored.emplace_back(StoredColumn{column.name, column.type.plain()});
    declare(made);
    made.refuses_nan = true;
  }
  // The limits are 8,126 and 65,535 bytes. Some room stays free for columns that are added later.
  fit_within(stored, 6'000, bytes_in_page, [](StoredColumn& column) {
    column.type.length = column.type.binary ? 256 : 64;
    declare_string(column, true);
  });
  fit_within(stored, 48'000, bytes_in_row,
             [](StoredColumn& column) { declare_string(column, false); });
  return stored;
}

void set_mysql_limits(StoredColumn& column) {
  const std::string name = column.declared.substr(0, column.declared.find_first_of("( "));
  const bool rounds = column.type.kind == Kind::Float && contains(column.declared, ",");
  const bool keeps_strings =
      name.starts_with("var") || name.ends_with("text") || name.ends_with("blob");
  column.counts_bytes = name.ends_with("text");
  column.bends = bending_of(name, column);
  column.may_alter =
      rounds || name == "year" || (column.type.kind == Kind::String && !keeps_strings);
  column.refuses_nan = true;
}

}  // namespace dimsmith
