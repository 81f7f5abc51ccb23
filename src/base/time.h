#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace dimsmith {

/// Microseconds since 1970-01-01 00:00:00: an instant in UTC, or a reading of some zone's clock.
using Micros = int64_t;

constexpr Micros kSecond = 1'000'000;
constexpr Micros kDay = 86'400 * kSecond;

constexpr Micros midnight(int year, unsigned month, unsigned day) {
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

/// Rounds down, also before 1970.
constexpr Micros floor_to(Micros time, Micros unit) { return time - (time % unit + unit) % unit; }

Micros now();

class Zone {
 public:
  /// UTC.
  Zone() = default;
  /// An IANA name such as "Europe/Berlin", or an offset such as "+02:00".
  static std::optional<Zone> find(std::string_view name);

  const std::string& name() const { return name_; }
  bool is_utc() const { return !rules_; }

  /// A reading that daylight saving repeats is the earlier instant. Readings before the year 1001
  /// and in 9999 stand for "always" and "never", and neither function moves them.
  Micros to_instant(Micros local) const;
  Micros to_local(Micros instant) const;

 private:
  struct Rules;
  std::string name_ = "UTC";
  std::shared_ptr<const Rules> rules_;
};

/// Reads `YYYY-MM-DD[ HH:MM[:SS[.ffffff]]][Z|+HH[:MM]]`, in `zone` unless the text has an offset.
/// Gives nothing for any other text, a day that does not exist, or a finer fraction.
std::optional<Micros> parse_time(std::string_view text, const Zone& zone = {});

/// `YYYY-MM-DD HH:MM:SS`, and six more digits if there is a fraction.
std::string format_time(Micros time);
void append_time(Micros time, std::string& out);
/// `YYYY-MM-DD`.
void append_date(Micros time, std::string& out);

/// Reads a positive whole number of seconds: `90`, `90s`, `5m`, `26h` or `7d`.
std::optional<Micros> parse_duration(std::string_view text);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace dimsmith
