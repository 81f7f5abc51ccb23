#include "connectors/file/column_reader.h"

#include <cmath>
#include <tuple>

#include "base/error.h"
#include "connectors/file/spelling.h"
#include "connectors/file/text_file.h"
#include "data/native.h"

namespace dimsmith {
namespace {

// A number is read as one of the first three, with one of the next two; a time likewise.
constexpr unsigned kInteger = 1U << 0U;
constexpr unsigned kDecimal = 1U << 1U;
constexpr unsigned kFloat = 1U << 2U;
constexpr unsigned kPoint = 1U << 3U;
constexpr unsigned kComma = 1U << 4U;
constexpr unsigned kDate = 1U << 5U;
constexpr unsigned kDateTime = 1U << 6U;
constexpr unsigned kDayFirst = 1U << 7U;
constexpr unsigned kMonthFirst = 1U << 8U;
constexpr unsigned kBool = 1U << 9U;

constexpr unsigned kNumberTypes = kInteger | kDecimal | kFloat;
constexpr unsigned kMarks = kPoint | kComma;
constexpr unsigned kTimeTypes = kDate | kDateTime;
constexpr unsigned kOrders = kDayFirst | kMonthFirst;

constexpr int kGuessedPrecision = 38;
constexpr int kGuessedScale = 10;
constexpr int kMicrosecondScale = 6;

const Strings kTotalWords = {"total", "total:", "totals", "grand total", "subtotal", "sum"};

bool is_number(const Type& type) {
  return type.kind == Kind::Integer || type.kind == Kind::Decimal || type.kind == Kind::Float;
}

/// The types that a column may be guessed to have if it holds this number.
unsigned guessable_types(const spelling::Number& number, bool was_guessed) {
  constexpr size_t kInt64Digits = 19;
  const bool whole = number.written_whole;
  if (number.like_a_code) return 0;
  const bool fits_int64 = number.whole_digits < kInt64Digits ||
                          parse_number<int64_t>(number.plain.substr(0, number.plain.find('.')));
  // Longer runs of digits are identifiers, such as those of SIM cards.
  if (!fits_int64 && whole) return 0;
  const bool counts_as_whole =
      was_guessed ? number.fraction_digits == 0 : whole || number.ends_in_point_zero;
  return (fits_int64 && counts_as_whole ? kInteger : 0) |
         (fits_int64 && number.fraction_digits <= kGuessedScale ? kDecimal : 0) |
         (spelling::survives_double(number) ? kFloat : 0);
}

bool is_float_word(std::string_view text) {
  const std::optional<double> value = parse_number<double>(text);
  return value && !std::isfinite(*value);
}

/// The readings that keep a guessed type. Whole numbers may still get fractions.
unsigned readings_of(const Type& type) {
  switch (type.kind) {
    case Kind::Bool: return kBool;
    case Kind::Integer: return kInteger | kDecimal | kMarks;
    case Kind::Decimal: return kDecimal | kMarks;
    case Kind::Float: return kFloat | kMarks;
    case Kind::Date: return kDate | kOrders;
    case Kind::DateTime: return kDateTime | kOrders;
    default: return 0;
  }
}

Zone zone_of(const Type& type, const Source& source, const FileRules& rules) {
  if (type.kind == Kind::Date) return {};
  const Strings parts = split(type.name, '\'');
  const bool has_own = rules.for_table && !rules.zone_is_stated && type.kind == Kind::DateTime &&
                       parts.size() == 3 && parts[1] != "UTC";
  const std::optional<Zone> own = has_own ? Zone::find(parts[1]) : source.zone;
  if (!own) fail("unknown time zone {}; state the file's timezone", show_value(parts[1]));
  return *own;
}

/// Whether a number starts as only a quantity does: with no sign but `-`, and no needless zero.
bool starts_plainly(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  if (number.empty() || number[0] < '0' || number[0] > '9') return false;
  return number[0] != '0' || number.size() == 1 || number[1] == '.';
}

}  // namespace

Type guessed_type(Kind kind) {
  Type guessed = Type::text();
  for (const Type& type :
       {Type::boolean(), Type::integer(64), Type::decimal(kGuessedPrecision, kGuessedScale),
        Type::floating(64), Type::date(), Type::date_time(kMicrosecondScale)}) {
    if (type.kind == kind) guessed = type;
  }
  guessed.guessed = true;
  return guessed;
}

ColumnReader::ColumnReader(const TextColumn& column, const Column* known, const Source& source,
                           const FileRules& rules)
    : column_(column),
      name_(known != nullptr ? known->name : column.name),
      declared_(known != nullptr && !known->type.guessed),
      guessed_before_(known != nullptr && !declared_),
      for_table_(rules.for_table),
      type_(known != nullptr ? known->type : Type{.guessed = true}),
      zone_(zone_of(type_, source, rules)),
      takes_bytes_(type_.binary || contains(type_.name, "FixedString") ||
                   source.text.encoding == kBinaryEncoding),
      keeps_empty_(column.is_json ||
                   (declared_ && (type_.kind == Kind::String || contains(type_.name, "'' = ")))),
      has_value_(guessed_before_) {
  const TextOptions& options = source.text;
  unsigned numbers = kNumberTypes | kMarks;
  if (options.decimal != 0) numbers &= options.decimal == '.' ? ~kComma : ~kPoint;
  // A JSON number has a point, whatever the numbers in its strings have.
  if ((column_.is_json && !column_.quoted) || column_.has_point) numbers = kNumberTypes | kPoint;
  unsigned times = kTimeTypes | kOrders;
  if (options.date_order == DateOrder::DayFirst) times &= ~kMonthFirst;
  if (options.date_order == DateOrder::MonthFirst) times &= ~kDayFirst;

  if (declared_) {
    left_ = is_number(type_) ? numbers : type_.is_time() ? times : 0;
  } else if (guessed_before_) {
    left_ = (numbers | times | kBool) & readings_of(type_);
  } else {
    left_ = column_.quoted ? times : numbers | times | kBool;
  }
}

ColumnReader::Text ColumnReader::value_of(Text text) const {
  if (column_.is_json) return text;
  const bool needs_text = keeps_empty_ && !type_.nullable;
  if (!text) return needs_text && column_.null_is_empty ? Text("") : text;
  const bool keeps_null_text = (keeps_empty_ && column_.quotes_text) || (needs_text && !for_table_);
  if (column_.null_as_text && *text == "\\N" && !keeps_null_text) return std::nullopt;
  if (keeps_empty_) return text;
  if (text->empty()) return std::nullopt;
  const bool has_no_words = declared_ ? type_.kind != Kind::Other : guessed_before_ && left_ != 0;
  if (has_no_words && (trim(*text).empty() || equals_ignoring_case(*text, "null"))) {
    return std::nullopt;
  }
  return text;
}

ColumnReader::Readings ColumnReader::readings(std::string_view text, uint64_t place) {
  if (!column_.is_json) text = trim(text);
  return number_readings(text, place) | time_readings(text, place) | truth_readings(text);
}

bool ColumnReader::see(Text text, uint64_t place) {
  text = value_of(text);
  if (!text) return !declared_ && !std::exchange(type_.nullable, true);
  if (left_ == 0) return false;
  const auto way = [&] {
    return std::tuple(type_.kind, shows_comma(), date_order(), is_settled());
  };
  const auto way_before = way();
  const Readings left = readings(*text, place);
  // What a known type cannot read is for add() to refuse.
  if ((declared_ || guessed_before_) && left == 0) return false;
  if (left == 0 && has_value_ && has(kTotalWords, to_lower(trim(*text)))) {
    fail(
        "column '{}' holds {} below its values; remove that row of totals, or declare the column a "
        "String",
        name_, show_value(trim(*text)));
  }
  const bool is_first = !std::exchange(has_value_, true);
  if ((std::exchange(left_, left) != left || is_first) && !declared_) choose_type();
  return way() != way_before;
}

/// Whether a text that is a number only with a decimal comma is taken for one. Between commas
/// `1,5` is more often a list, and `10.100.200` is more often an address.
bool ColumnReader::trusts_comma(std::string_view text) const {
  if (declared_ || (left_ & kPoint) == 0) return true;
  return column_.delimiter != ',' && contains(text, ",");
}

/// Whether `1.234` is a fraction without more evidence. Spreadsheets write semicolons where the
/// comma is the decimal mark.
bool ColumnReader::trusts_point(std::string_view text) const {
  const bool must_be_whole = declared_ && type_.kind == Kind::Integer;
  return !contains(text, ",") && column_.delimiter != ';' && !must_be_whole;
}

ColumnReader::Readings ColumnReader::number_readings(std::string_view text, uint64_t place) {
  if ((left_ & kMarks) == 0 || (column_.is_json && !declared_ && contains(text, ","))) return 0;
  std::optional<spelling::Number> point;
  std::optional<spelling::Number> comma;
  if ((left_ & kPoint) != 0) point = spelling::read_number(text, '.', buffer_);
  if ((left_ & kComma) != 0) {
    comma = point && !point->marked ? point : spelling::read_number(text, ',', other_buffer_);
  }
  if (!point && comma && !trusts_comma(text)) return 0;
  if (!point && !comma) return 0;
  if (point && comma && point->marked && !needs_evidence_ && point->plain != comma->plain) {
    needs_evidence_ = !trusts_point(text);
    if (needs_evidence_ || !two_numbers_) two_numbers_ = {std::string(text), place};
  }
  const Readings types =
      left_ &
      (declared_ ? kNumberTypes : guessable_types(point ? *point : *comma, guessed_before_));
  return types == 0 ? 0 : types | (point ? kPoint : 0) | (comma ? kComma : 0);
}

ColumnReader::Readings ColumnReader::time_readings(std::string_view text, uint64_t place) {
  if ((left_ & kOrders) == 0) return 0;
  bool has_clock = false;
  const auto read = [&](DateOrder order) -> std::optional<Micros> {
    const std::optional<std::string_view> iso = spelling::to_iso_time(text, order, buffer_);
    if (!iso) return std::nullopt;
    has_clock = iso->size() > std::string_view("YYYY-MM-DD").size();
    return parse_time(*iso);
  };
  Readings orders = left_ & kOrders;
  if (!read(DateOrder::Unstated)) {
    const std::optional<Micros> day_first = read(DateOrder::DayFirst);
    const std::optional<Micros> month_first = read(DateOrder::MonthFirst);
    orders &= (day_first ? kDayFirst : 0) | (month_first ? kMonthFirst : 0);
    if (orders == kOrders && day_first != month_first && !two_dates_) {
      two_dates_ = {std::string(text), place};
    }
  }
  const Readings types = left_ & (has_clock && !declared_ ? kDateTime : kTimeTypes);
  return orders == 0 || types == 0 ? 0 : orders | types;
}

ColumnReader::Readings ColumnReader::truth_readings(std::string_view text) const {
  return (left_ & kBool) != 0 && spelling::read_bool(text) ? kBool : 0;
}

void ColumnReader::choose_type() {
  const auto is_left = [&](unsigned reading) { return (left_ & reading) != 0; };
  type_ = guessed_type(is_left(kBool)       ? Kind::Bool
                       : is_left(kInteger)  ? Kind::Integer
                       : is_left(kDecimal)  ? Kind::Decimal
                       : is_left(kFloat)    ? Kind::Float
                       : is_left(kDate)     ? Kind::Date
                       : is_left(kDateTime) ? Kind::DateTime
                                            : Kind::String)
              .with_nullable(type_.nullable);
}

const ColumnReader::Example* ColumnReader::doubt() const {
  const bool is_open = (left_ & kMarks) == kMarks && (needs_evidence_ || !may_trust_point_);
  if (two_numbers_ && is_open) return &*two_numbers_;
  if (two_dates_ && (left_ & kOrders) == kOrders) return &*two_dates_;
  return nullptr;
}

void ColumnReader::require_settled(const TextRows& rows) const {
  const Example* example = doubt();
  if (example == nullptr) return;
  fail("{}: column '{}' holds {}, and no value shows whether {}{}", rows.locate(example->place),
       name_, show_value(example->text),
       type_.is_time() ? "day or month comes first; state date-format=\"DD/MM/YYYY\" or "
                         "date-format=\"MM/DD/YYYY\""
                       : "that is a fraction or thousands; state decimal=\".\" or decimal=\",\"",
       declared_ ? "" : ", or declare the column a String");
}

bool ColumnReader::shows_comma() const { return (left_ & kMarks) == kComma; }

char ColumnReader::decimal() const { return (left_ & kPoint) != 0 ? '.' : ','; }

DateOrder ColumnReader::date_order() const {
  return (left_ & kDayFirst) != 0 ? DateOrder::DayFirst : DateOrder::MonthFirst;
}

Column ColumnReader::column() const { return {name_, type_}; }

Type ColumnReader::staged_type() const {
  if (!type_.is_time()) return type_.plain();
  return type_.scale > kMicrosecondScale ? Type::text().with_nullable(type_.nullable) : type_;
}

std::optional<std::string_view> ColumnReader::canonical(std::string_view text) {
  text = trim(text);
  if (type_.kind == Kind::Bool) {
    const std::optional<bool> truth = spelling::read_bool(text);
    return !truth ? text : *truth ? "1" : "0";
  }
  if (is_number(type_)) {
    const std::optional<spelling::Number> number = spelling::read_number(text, decimal(), buffer_);
    if (!number)
      return type_.kind == Kind::Float && is_float_word(text) ? Text(text) : std::nullopt;

    return number->plain;
  }
  if (text.size() == std::string_view("YYYYMMDD").size() && parse_number<unsigned>(text)) {
    return buffer_ = fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(4, 2), text.substr(6));
  }
  const Text iso = spelling::to_iso_time(text, date_order(), buffer_);
  if (!iso || type_.scale <= kMicrosecondScale) return iso;
  // Micros cannot hold the fraction, so it passes as text.
  const size_t point = std::min(iso->find('.'), iso->size());
  const size_t end = std::min(iso->find_first_not_of(".0123456789", point), iso->size());
  const std::optional<Micros> seconds =
      parse_time(fmt::format("{}{}", iso->substr(0, point), iso->substr(end)), zone_);
  if (!seconds) return std::nullopt;
  return other_buffer_ = format_time(*seconds).append(iso->substr(point, end - point));
}

bool ColumnReader::add_canonical(std::string_view text, BatchBuilder& builder, size_t index) const {
  if (type_.kind == Kind::Float && type_.bits == 32) {
    // By way of a double it would be rounded twice.
    const std::optional<float> value = parse_number<float>(text);
    if (value) builder.add_float(index, *value);
    return value.has_value();
  }
  if (!type_.is_time() || type_.scale > kMicrosecondScale) return builder.try_add_text(index, text);
  const std::optional<Micros> time = parse_time(text, zone_);
  const Micros tick = native::tick(type_);
  if (!time || *time % tick != 0) return false;
  if (is_narrow_time(type_) && (*time < 0 || *time >= tick << type_.bits)) return false;
  builder.add_integer(index, *time);
  return true;
}

bool ColumnReader::add_if_plain(std::string_view text, BatchBuilder& builder, size_t index) const {
  constexpr size_t kDateLength = std::string_view("YYYY-MM-DD").size();
  constexpr size_t kInt64Digits = 18;
  if (text.empty() || (!declared_ && !has_value_)) return false;
  switch (type_.kind) {
    case Kind::String: return text[0] != '\\' && is_utf8(text) && builder.try_add_text(index, text);
    case Kind::Integer: return starts_plainly(text) && builder.try_add_text(index, text);
    case Kind::Float:
    case Kind::Decimal: {
      const bool stays = declared_ || (type_.kind == Kind::Decimal && text.back() != '.' &&
                                       text.size() <= kInt64Digits);
      return stays && starts_plainly(text) &&
             ((left_ & kMarks) == kPoint || text.find('.') == std::string_view::npos) &&
             add_canonical(text, builder, index);
    }
    case Kind::Date: return text.size() == kDateLength && add_canonical(text, builder, index);
    case Kind::DateTime:
      return type_.scale <= kMicrosecondScale && add_canonical(text, builder, index);
    default: return false;
  }
}

void ColumnReader::add(Text text, BatchBuilder& builder, size_t index) {
  text = value_of(text);
  if (!text) {
    if (type_.nullable) return builder.add_null(index);
    if (for_table_ || type_.kind == Kind::Nested) {
      fail("column '{}' has no value, and needs one", name_);
    }
    fail("column '{}' has no value; declare it Nullable({}) to allow that", name_, type_.name);
  }
  const auto require_text = [&] {
    if (!takes_bytes_ && !is_utf8(*text)) refuse_bytes(*text, fmt::format("column '{}'", name_));
  };
  if (type_.kind == Kind::String || type_.kind == Kind::Nested || type_.kind == Kind::Other) {
    require_text();
    return builder.add_text(index, *text);
  }
  if (guessed_before_ && readings(*text, 0) == 0) {
    require_text();
    fail(
        "column '{}' holds {}, but earlier loads read it as {}; correct the value, or declare the "
        "column's type",
        name_, show_value(*text), type_.name);
  }
  const Text value = canonical(*text);
  if (value && add_canonical(*value, builder, index)) return;
  require_text();
  fail("column '{}' holds {}, which is not a valid {}{}", name_, show_value(*text), type_.name,
       is_number(type_) && decimal() == ',' ? " with a decimal comma" : "");
}

}  // namespace dimsmith
