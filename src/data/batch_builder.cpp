#include "data/batch_builder.h"

#include "base/error.h"
#include "data/native.h"

namespace dimsmith {
namespace {

void append_string(std::string_view text, std::string& out) {
  native::append_length(text.size(), out);
  out += text;
}

template <typename Number>
void append_raw(Number value, size_t width, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), width);
}

bool in_range(int64_t value, const Type& type) {
  if (type.kind == Kind::Bool) return value == 0 || value == 1;
  if (type.bits == 64) return type.is_signed || value >= 0;
  const int64_t count = int64_t{1} << type.bits;
  return type.is_signed ? value >= -count / 2 && value < count / 2 : value >= 0 && value < count;
}

class TextRowStream : public RowByRowStream {
 public:
  TextRowStream(Schema schema, std::vector<TextRow> rows)
      : RowByRowStream(std::move(schema)), rows_(std::move(rows)) {}

 private:
  bool add_row() override {
    if (next_ == rows_.size()) return false;
    const TextRow& row = rows_[next_++];
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] ? builder().add_text(i, *row[i]) : builder().add_null(i);
    }
    return true;
  }

  std::vector<TextRow> rows_;
  size_t next_ = 0;
};

}  // namespace

BatchBuilder::BatchBuilder(Schema schema, const Zone& zone) : schema_(std::move(schema)) {
  for (const Column& column : schema_) {
    buffers_.push_back({.width = native::width(column.type),
                        .tick = native::tick(column.type),
                        .zone = native::zone_of(column.type, zone)});
  }
}

void BatchBuilder::add_null(size_t column) {
  if (!schema_[column].type.nullable) {
    fail("column '{}' holds NULL, which {} does not allow", schema_[column].name,
         schema_[column].type.name);
  }
  Buffer& buffer = buffers_[column];
  buffer.nulls += '\1';
  buffer.values.append(std::max<size_t>(buffer.width, 1), '\0');
}

void BatchBuilder::add_text(size_t column, std::string_view text) {
  if (!try_add_text(column, text)) refuse(column, text);
}

bool BatchBuilder::try_add_text(size_t column, std::string_view text) {
  if (!append_text(column, text)) return false;
  mark_present(column);
  return true;
}

void BatchBuilder::add_integer(size_t column, int64_t value) {
  if (!append_integer(column, value)) refuse(column, std::to_string(value));
  mark_present(column);
}

void BatchBuilder::add_float(size_t column, double value) {
  append_float(column, value);
  mark_present(column);
}

bool BatchBuilder::append_integer(size_t column, int64_t value) {
  Buffer& buffer = buffers_[column];
  if (buffer.tick != 1) {
    if (value % buffer.tick != 0) return false;
    value /= buffer.tick;
  }
  if (!in_range(value, schema_[column].type)) return false;
  append_raw(value, buffer.width, buffer.values);
  return true;
}

void BatchBuilder::append_float(size_t column, double value) {
  Buffer& buffer = buffers_[column];
  if (buffer.width == sizeof(float)) {
    append_raw(static_cast<float>(value), buffer.width, buffer.values);
  } else {
    append_raw(value, buffer.width, buffer.values);
  }
}

bool BatchBuilder::append_text(size_t column, std::string_view text) {
  Buffer& buffer = buffers_[column];
  const Type& type = schema_[column].type;
  switch (type.kind) {
    case Kind::Bool:
      if (text == "t" || text == "true") return append_integer(column, 1);
      if (text == "f" || text == "false") return append_integer(column, 0);
      [[fallthrough]];
    case Kind::Integer: {
      if (type.bits == 64 && !type.is_signed) {
        const auto value = parse_number<uint64_t>(text);
        if (value) append_raw(*value, buffer.width, buffer.values);
        return value.has_value();
      }
      const auto value = parse_number<int64_t>(text);
      return value && append_integer(column, *value);
    }
    case Kind::Decimal: return decimal::parse(text, type, buffer.values);
    case Kind::Float: {
      const auto value = parse_number<double>(text);
      if (value) append_float(column, *value);
      return value.has_value();
    }
    case Kind::Date:
    case Kind::DateTime: {
      const auto value = parse_time(text, buffer.zone);
      return value && append_integer(column, *value);
    }
    default:
      string_bytes_ += text.size();
      append_string(text, buffer.values);
      return true;
  }
}

void BatchBuilder::mark_present(size_t column) {
  if (schema_[column].type.nullable) buffers_[column].nulls += '\0';
}

void BatchBuilder::refuse(size_t column, std::string_view value) const {
  fail("column '{}' holds {}, which is not a valid {}", schema_[column].name, show_value(value),
       schema_[column].type.name);
}

bool BatchBuilder::full() const {
  constexpr size_t kStringBytes = size_t{8} << 20U;
  return rows_ >= most_rows_ || string_bytes_ >= kStringBytes;
}

Batch BatchBuilder::take() {
  Batch batch{.rows = std::exchange(rows_, 0)};
  string_bytes_ = 0;
  size_t size = 0;
  for (const Buffer& buffer : buffers_) size += buffer.nulls.size() + buffer.values.size() + 128;
  batch.native.reserve(size);
  native::append_length(schema_.size(), batch.native);
  native::append_length(batch.rows, batch.native);
  for (size_t i = 0; i < schema_.size(); ++i) {
    append_string(schema_[i].name, batch.native);
    append_string(schema_[i].type.sql(), batch.native);
    batch.native.append(buffers_[i].nulls).append(buffers_[i].values);
    buffers_[i].nulls.clear();
    buffers_[i].values.clear();
  }
  return batch;
}

std::optional<Batch> RowByRowStream::next() {
  while (!ended_ && !builder_.full()) {
    ended_ = !add_row();
    if (!ended_) builder_.end_row();
  }
  if (builder_.empty()) return std::nullopt;
  return builder_.take();
}

RowStreamPtr stream_of(Schema schema, std::vector<TextRow> rows) {
  return std::make_unique<TextRowStream>(std::move(schema), std::move(rows));
}

}  // namespace dimsmith
