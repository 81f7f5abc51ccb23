#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dimsmith::clickhouse {

/// Bytes that are walked while they arrive.
class ArrivingBytes {
 public:
  virtual ~ArrivingBytes() = default;

  std::string bytes;
  size_t at = 0;

  /// Steps over that many, and gives the place where they start.
  size_t skip(uint64_t count) {
    while (count > bytes.size() - at) receive_more();
    at += count;
    return at - count;
  }
  /// Steps over a count or a length in Native's spelling.
  uint64_t take_length();

 protected:
  /// Appends at least one byte, or throws.
  virtual void receive_more() = 0;
};

/// Where the values of one column lie in a Native block.
class ColumnLayout {
 public:
  /// Nothing for a type that is not known here, such as JSON or one with LowCardinality.
  static std::optional<ColumnLayout> of(std::string_view type);

  /// Steps over that many values, and notes where they are.
  void locate(ArrivingBytes& block, uint64_t rows);
  /// Appends the next of those values to `out`, as a column of their own.
  void copy_next(ArrivingBytes& block, uint64_t rows, std::string& out);

 private:
  /// What a column has before its parts: so many bytes for each row, strings, or where arrays end.
  enum class Own { Fixed, Strings, Ends };

  ColumnLayout(Own own, uint64_t width) : own_(own), width_(width) {}
  std::optional<ColumnLayout> with_parts(const std::vector<std::string>& types) &&;
  uint64_t skip_own(ArrivingBytes& block, uint64_t rows) const;

  Own own_;
  uint64_t width_;
  std::vector<ColumnLayout> parts_;
  size_t next_ = 0;
  uint64_t elements_copied_ = 0;
};

}  // namespace dimsmith::clickhouse
