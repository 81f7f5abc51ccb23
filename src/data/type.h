#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dimsmith {

enum class Kind {
  Bool,
  Integer,  ///< Up to 64 bits.
  Decimal,
  Float,
  String,  ///< Also FixedString.
  Date,
  DateTime,
  Nested,  ///< Array, Tuple and Map, which travel to SQL databases as JSON.
  Other,   ///< UUID, Enum, IPv4 and the rest, which travel as their text.
};

/// A ClickHouse type, with what SQL databases know about a column beyond that.
struct Type {
  Kind kind = Kind::String;
  std::string name = "String";  ///< ClickHouse's spelling, without Nullable and LowCardinality.
  bool nullable = false;

  int bits = 0;           ///< Of an Integer, Float, Date or DateTime.
  bool is_signed = true;  ///< Of an Integer.
  int precision = 0;      ///< Digits of a Decimal.
  int scale = 0;          ///< Digits after the point of a Decimal or DateTime.

  uint64_t length = 0;    ///< Most characters of a String, or bytes if binary; 0 for no limit.
  bool binary = false;    ///< A String of bytes, not text.
  bool has_zone = false;  ///< A DateTime that the database keeps as an instant, not a reading.
  /// Taken from a file's values, so another night's file may suggest another type.
  bool guessed = false;
  /// Only a new ClickHouse table keeps this. Batches may come with it or without.
  bool low_cardinality = false;

  /// Reads ClickHouse's canonical spelling, as DESCRIBE gives it. Unknown names are Other.
  static Type parse(std::string_view spelling);

  static Type boolean();
  static Type integer(int bits, bool is_signed = true);
  static Type decimal(int precision, int scale);
  static Type floating(int bits);
  static Type text(uint64_t length = 0);
  static Type bytes(uint64_t length = 0);
  static Type date();
  static Type date_time(int scale);

  /// The spelling with Nullable, for SQL.
  std::string sql() const;
  Type with_nullable(bool allow_null) const;

  /// The type in which such values pass between the engine and a SQL database: one of those that
  /// the functions above make. BatchBuilder and RowCursor handle only these.
  Type plain() const;
  bool is_plain() const { return plain().name == name; }

  bool is_exact_number() const {
    return kind == Kind::Bool || kind == Kind::Integer || kind == Kind::Decimal;
  }
  bool is_time() const { return kind == Kind::Date || kind == Kind::DateTime; }
  /// Digits before the point that an exact number may have.
  int whole_digits() const;

  /// Whether every value of `other`, NULL aside, is a value of this type too.
  bool holds(const Type& other) const;

  bool operator==(const Type&) const = default;
};

/// Whether both are exact numbers, floats, strings, dates or date-times, once plain.
bool same_family(const Type& a, const Type& b);

/// The narrowest type that holds both, which must be of the same family.
Type widest(const Type& a, const Type& b);

}  // namespace dimsmith
