#include "data/row_cursor.h"

#include <cmath>
#include <cstring>

#include "base/error.h"
#include "data/native.h"

namespace dimsmith {
namespace {

template <typename Number>
Number load_raw(const char* at) {
  Number value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename Signed>
int64_t load_integer(const char* at, bool is_signed) {
  if (is_signed) return load_raw<Signed>(at);
  return static_cast<int64_t>(load_raw<std::make_unsigned_t<Signed>>(at));
}

}  // namespace

RowCursor::RowCursor(RowStream& stream, const Zone& zone) : stream_(stream) {
  for (const auto& [name, type] : stream.schema()) {
    if (!type.is_plain()) fail("column '{}' has the type {}, which is not plain", name, type.name);
    columns_.push_back({.type = &type,
                        .width = native::width(type),
                        .tick = native::tick(type),
                        .zone = native::zone_of(type, zone)});
  }
}

bool RowCursor::next() {
  for (++row_; row_ >= rows_; read_block()) {
    while (unread_.empty()) {
      std::optional<Batch> batch = stream_.next();
      if (!batch) return false;
      batch_ = std::move(*batch);
      unread_ = batch_.native;
    }
  }
  return true;
}

void RowCursor::read_block() {
  if (take_length() != columns_.size()) fail("a block of rows has the wrong number of columns");
  rows_ = take_length();
  row_ = 0;
  for (ColumnView& column : columns_) {
    const std::string_view name = take(take_length());
    const std::string_view spelling = take(take_length());
    const Type sent = Type::parse(spelling);
    if (sent.plain().name != column.type->name || native::width(sent) != column.width ||
        spelling.starts_with("LowCardinality")) {
      fail("column '{}' came as {}, not as {}", name, spelling, column.type->name);
    }
    column.nulls = sent.nullable ? take(rows_).data() : nullptr;
    column.values = take(rows_ * column.width).data();
    column.strings.resize(column.width == 0 ? rows_ : 0);
    for (std::string_view& string : column.strings) string = take(take_length());
  }
}

std::string_view RowCursor::take(uint64_t count) {
  if (count > unread_.size()) fail("a block of rows is cut short");
  const std::string_view taken = unread_.substr(0, count);
  unread_.remove_prefix(count);
  return taken;
}

uint64_t RowCursor::take_length() {
  uint64_t length = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(1)[0]);
    length |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return length;
}

int64_t RowCursor::integer(size_t column) const {
  const ColumnView& view = columns_[column];
  const char* at = view.values + row_ * view.width;
  switch (view.width) {
    case 1: return load_integer<int8_t>(at, view.type->is_signed);
    case 2: return load_integer<int16_t>(at, view.type->is_signed);
    case 4: return load_integer<int32_t>(at, view.type->is_signed) * view.tick;
    default: return load_raw<int64_t>(at) * view.tick;
  }
}

double RowCursor::floating(size_t column) const {
  const ColumnView& view = columns_[column];
  const char* at = view.values + row_ * view.width;
  return view.width == sizeof(float) ? load_raw<float>(at) : load_raw<double>(at);
}

std::string_view RowCursor::text(size_t column) {
  ColumnView& view = columns_[column];
  if (view.width == 0) return view.strings[row_];
  std::string& out = view.printed;
  out.clear();
  switch (view.type->kind) {
    case Kind::Decimal:
      decimal::format({view.values + row_ * view.width, view.width}, view.type->scale, out);
      break;
    case Kind::Float:
      // A Float32 is printed as the double that it equals, which no reader rounds differently.
      out = std::isnan(floating(column)) ? "nan" : fmt::format("{}", floating(column));
      break;
    case Kind::Date: append_date(integer(column), out); break;
    case Kind::DateTime: append_time(view.zone.to_local(integer(column)), out); break;
    default:
      out = view.type->is_signed ? std::to_string(integer(column))
                                 : std::to_string(static_cast<uint64_t>(integer(column)));
  }
  return out;
}

std::vector<TextRow> read_as_text(RowStream& stream) {
  std::vector<TextRow> rows;
  for (RowCursor cursor(stream); cursor.next();) {
    TextRow& row = rows.emplace_back(stream.schema().size());
    for (size_t i = 0; i < row.size(); ++i) {
      if (!cursor.is_null(i)) row[i] = cursor.text(i);
    }
  }
  return rows;
}

}  // namespace dimsmith
