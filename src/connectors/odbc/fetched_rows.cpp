#include "connectors/odbc/fetched_rows.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "connectors/odbc/result_columns.h"
#include "connectors/odbc/utf16.h"
#include "data/batch_builder.h"

namespace dimsmith::odbc {
namespace {

constexpr size_t kBlockBytes = size_t{4} << 20U;
constexpr size_t kMostBlockRows = 2048;
/// A String that may have more characters than this is a long one.
constexpr size_t kLongestBound = 4000;
/// The room in a block for a long String, in characters.
constexpr size_t kStartOfLong = 500;

/// How one column's values come from the driver.
struct Binding {
  SQLSMALLINT c_type = SQL_C_CHAR;
  size_t width = 128;  ///< Bytes for a value, with its terminator.
  size_t terminator = 1;
  bool is_long = false;
  std::u16string values;  ///< Bytes, aligned for any of the C types.
  std::vector<SQLLEN> lengths;

  char* value(size_t row) { return reinterpret_cast<char*>(values.data()) + row * width; }
  bool holds(SQLLEN length) const {
    return length >= 0 && static_cast<size_t>(length) + terminator <= width;
  }
};

/// Exact numbers come as text, which no driver rounds and the batch checks.
Binding binding_for(const Type& type, const ResultColumn& sent, const Session& session) {
  const size_t size = sent.size;
  const bool is_typed = !session.dialect().is_sqlite;
  if (type.kind == Kind::Float && is_typed) return {SQL_C_DOUBLE, sizeof(double), 0};
  if (type.is_time() && sent.column.type.is_time() && is_typed)
    return {SQL_C_TYPE_TIMESTAMP, sizeof(SQL_TIMESTAMP_STRUCT), 0};
  if (type.kind != Kind::String) return {.is_long = !is_typed};
  const bool is_long = size == 0 || size > kLongestBound || !is_typed;
  // A type that is not text may print longer than its size.
  const size_t room = (is_long ? kStartOfLong : size) + 64;
  if (type.binary) return {SQL_C_BINARY, room, 0, is_long};
  if (session.is_wide()) return {SQL_C_WCHAR, room * 4, 2, is_long};
  return {SQL_C_CHAR, room * 4, 1, is_long};
}

template <typename Fields>
Fields fields_in(std::string_view bytes) {
  Fields fields{};
  std::memcpy(&fields, bytes.data(), std::min(bytes.size(), sizeof fields));
  return fields;
}

class FetchedRows : public RowByRowStream {
 public:
  FetchedRows(const Session& session, Handle statement, const Schema& columns, const Zone& zone)
      : RowByRowStream(columns, zone), statement_(std::move(statement)) {
    const std::vector<ResultColumn> sent = result_columns(session, statement_);
    size_t row_bytes = 1;
    for (size_t i = 0; i < columns.size(); ++i) {
      row_bytes += bindings_.emplace_back(binding_for(columns[i].type, sent.at(i), session)).width;
    }
    constexpr SQLUINTEGER kAnyValue = SQL_GD_ANY_COLUMN | SQL_GD_BLOCK | SQL_GD_BOUND;
    can_ask_again_ = (session.mask(SQL_GETDATA_EXTENSIONS) & kAnyValue) == kAnyValue;
    in_blocks_ = can_ask_again_ || std::ranges::none_of(bindings_, &Binding::is_long);
    if (in_blocks_) bind(std::clamp<size_t>(kBlockBytes / row_bytes, 1, kMostBlockRows));
  }

 private:
  void bind(size_t rows) {
    SQLHSTMT handle = statement_.get();
    statuses_.resize(rows);
    statement_.check(SQLSetStmtAttr(handle, SQL_ATTR_ROW_ARRAY_SIZE, as_pointer(rows), 0));
    statement_.check(SQLSetStmtAttr(handle, SQL_ATTR_ROWS_FETCHED_PTR, &fetched_, 0));
    statement_.check(SQLSetStmtAttr(handle, SQL_ATTR_ROW_STATUS_PTR, statuses_.data(), 0));
    SQLUSMALLINT number = 0;
    for (Binding& binding : bindings_) {
      binding.values.resize(rows * binding.width / 2 + 1);
      binding.lengths.resize(rows);
      statement_.check(SQLBindCol(handle, ++number, binding.c_type, binding.value(0),
                                  static_cast<SQLLEN>(binding.width), binding.lengths.data()));
    }
  }

  bool fetch() {
    row_ = 0;
    if (!statement_.check(SQLFetch(statement_.get()))) return false;
    // A row's failure is only a warning to its block.
    const auto end = statuses_.begin() + static_cast<long>(fetched_);
    if (std::find(statuses_.begin(), end, SQL_ROW_ERROR) != end) statement_.check(SQL_ERROR);
    return true;
  }

  bool add_row() override {
    if (++row_ >= fetched_ && !fetch()) return false;
    for (size_t i = 0; i < bindings_.size(); ++i) {
      Binding& binding = bindings_[i];
      const SQLLEN length = in_blocks_ ? binding.lengths[row_] : SQL_NO_TOTAL;
      if (binding.holds(length)) {
        add_value(i, {binding.value(row_), static_cast<size_t>(length)});
      } else if (length != SQL_NULL_DATA && ask_for_value(i)) {
        add_value(i, asked_);
      } else {
        builder().add_null(i);
      }
    }
    return true;
  }

  /// Reads a value of any length into `asked_`, or gives false for NULL.
  bool ask_for_value(size_t column) {
    if (in_blocks_ && !can_ask_again_) {
      fail(
          "{}: column '{}' holds a longer value than the driver said it could; cast it to a long "
          "type in a query",
          statement_.label(), schema()[column].name);
    }
    if (in_blocks_)
      statement_.check(SQLSetPos(statement_.get(), row_ + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE));
    const Binding& binding = bindings_[column];
    asked_.clear();
    for (size_t room = 256;;) {
      const size_t had = asked_.size();
      asked_.resize(had + room + binding.terminator);
      SQLLEN length = 0;
      if (!statement_.check(SQLGetData(statement_.get(), static_cast<SQLUSMALLINT>(column + 1),
                                       binding.c_type, &asked_[had],
                                       static_cast<SQLLEN>(room + binding.terminator), &length))) {
        length = 0;
      }
      if (length == SQL_NULL_DATA) return false;
      const size_t left = length == SQL_NO_TOTAL ? 2 * (had + room) : static_cast<size_t>(length);
      asked_.resize(had + std::min(left, room));
      if (left <= room) return true;
      room = left - room;
    }
  }

  void add_value(size_t column, std::string_view bytes) {
    switch (bindings_[column].c_type) {
      case SQL_C_DOUBLE: return builder().add_float(column, fields_in<double>(bytes));
      case SQL_C_TYPE_TIMESTAMP: return add_time(column, fields_in<SQL_TIMESTAMP_STRUCT>(bytes));
      case SQL_C_WCHAR:
        if (!from_utf16({reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / 2},
                        text_)) {
          fail("column '{}' holds half of a character after {}", schema()[column].name,
               show_value(text_));
        }
        return builder().add_text(column, text_);
      default: return builder().add_text(column, bytes);
    }
  }

  /// By way of text, which checks the day and the digits, and applies the zone.
  void add_time(size_t column, const SQL_TIMESTAMP_STRUCT& time) {
    text_ = fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:09}", time.year, time.month,
                        time.day, time.hour, time.minute, time.second, time.fraction);
    if (text_.ends_with("000")) text_.resize(text_.size() - 3);
    builder().add_text(column, text_);
  }

  std::vector<Binding> bindings_;
  std::vector<SQLUSMALLINT> statuses_;
  SQLULEN fetched_ = 0;
  size_t row_ = 0;
  bool in_blocks_ = false;
  bool can_ask_again_ = false;
  std::string asked_;
  std::string text_;
  Handle statement_;  ///< Last, since the driver knows where the others are.
};

}  // namespace

RowStreamPtr fetched_rows(const Session& session, Handle statement, const Schema& columns,
                          const Zone& zone) {
  return std::make_unique<FetchedRows>(session, std::move(statement), columns, zone);
}

}  // namespace dimsmith::odbc
