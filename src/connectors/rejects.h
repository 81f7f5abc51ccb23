#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "data/row_stream.h"
#include "project/model.h"

namespace dimsmith {

/// The rows that one copy leaves out. Thread-safe.
class Rejects {
 public:
  /// The file is made by the first row that the limit could allow.
  Rejects(ErrorLimit limit, fs::path file) : limit_(limit), path_(std::move(file)) {}

  bool are_allowed() const { return limit_.allows_any(); }
  uint64_t count() const { return count_; }
  const fs::path& path() const { return path_; }

  /// Notes a row and why it does not fit. Throws if that is one too many.
  void add(const std::string& reason, const Strings& columns, const TextRow& values);
  /// Call it before the commit. Throws if they are too large a share of all `rows`, and otherwise
  /// makes the file durable.
  void conclude(uint64_t rows);

 private:
  [[noreturn]] void refuse(const std::string& how_many) const;

  ErrorLimit limit_;
  fs::path path_;
  std::mutex mutex_;
  std::unique_ptr<File> file_;
  uint64_t count_ = 0;
  std::string first_reason_;
};

}  // namespace dimsmith
