#pragma once

#include <bitset>
#include <string>
#include <string_view>

#include "base/time.h"

namespace dimsmith {

/// The times that a line of crontab(5) names. A sixth field, before the others, gives the seconds.
class Cron {
 public:
  /// Throws an Error for a bad line, and for one that never fires.
  explicit Cron(std::string_view line);

  /// The line, with one space between its fields.
  const std::string& text() const { return text_; }

  /// The first instant after that one. A time that daylight saving skips comes as much later as the
  /// clock jumped, and one that it repeats comes once. A line for every hour goes by real time.
  Micros next(Micros after, const Zone& zone) const;

 private:
  using Values = std::bitset<60>;

  bool has_day(Micros day) const;
  /// By a clock that never jumps. Nothing if there is none.
  std::optional<Micros> next_reading(Micros after) const;

  std::string text_;
  Values seconds_, minutes_, hours_, days_, months_, weekdays_;
  bool either_day_ = false;  ///< Both are restricted, so one of day and weekday is enough.
};

}  // namespace dimsmith
