#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"

namespace dimsmith {

/// Work that is under way for as long as this lives, for a terminal to show. Thread-safe.
class Meter {
 public:
  struct Reading {
    std::string label;
    uint64_t rows = 0;
    double seconds = 0;
  };

  explicit Meter(std::string label);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  void add(uint64_t rows) { rows_ += rows; }
  void set(uint64_t rows) { rows_ = rows; }

  /// Of all that live, the oldest first.
  static std::vector<Reading> readings();

 private:
  std::string label_;
  std::atomic<uint64_t> rows_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace dimsmith
