#include "base/time.h"

#include <array>

#include <cctz/time_zone.h>

#include "base/text.h"

namespace dimsmith {
namespace {

namespace chrono = std::chrono;

/// Takes fixed-width fields off the front of a text, and remembers whether all were there.
class Fields {
 public:
  explicit Fields(std::string_view text) : text_(text) {}

  bool at_digit() const { return !text_.empty() && text_[0] >= '0' && text_[0] <= '9'; }
  bool complete() const { return valid_ && text_.empty(); }

  bool skip(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  void expect(char c) { valid_ = skip(c) && valid_; }

  int number(int width, int highest) {
    int value = 0;
    for (; width > 0 && at_digit(); --width) {
      value = value * 10 + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    valid_ = valid_ && width == 0 && value <= highest;
    return value;
  }

  Micros clock() {
    Micros time = number(2, 23) * kSecond * 3600;
    expect(':');
    time += number(2, 59) * kSecond * 60;
    if (!skip(':')) return time;
    time += number(2, 59) * kSecond;
    if (!skip('.')) return time;
    for (Micros unit = kSecond / 10; at_digit(); unit /= 10) {
      time += number(1, unit > 0 ? 9 : 0) * unit;
    }
    return time;
  }

  std::optional<Micros> offset() {
    if (skip('Z')) return 0;
    const bool west = skip('-');
    if (!west && !skip('+')) return std::nullopt;
    Micros minutes = number(2, 23) * Micros{60};
    if (skip(':') || at_digit()) minutes += number(2, 59);
    return (west ? -minutes : minutes) * 60 * kSecond;
  }

 private:
  std::string_view text_;
  bool valid_ = true;
};

void append_digits(int64_t value, size_t width, std::string& out) {
  out.append(width, '0');
  for (size_t i = 1; i <= width; ++i, value /= 10) {
    out[out.size() - i] = static_cast<char>('0' + value % 10);
  }
}

bool is_placeholder(Micros time) {
  return time < midnight(1001, 1, 1) || time >= midnight(9999, 1, 1);
}

}  // namespace

Micros now() {
  return chrono::floor<chrono::microseconds>(chrono::system_clock::now().time_since_epoch())
      .count();
}

struct Zone::Rules {
  cctz::time_zone zone;
};

std::optional<Zone> Zone::find(std::string_view name) {
  Zone found;
  if (name == found.name_) return found;
  found.name_ = name;
  Rules rules;
  Fields fields(name);
  if (const auto offset = fields.offset(); offset && fields.complete()) {
    rules.zone = cctz::fixed_time_zone(chrono::seconds(*offset / kSecond));
  } else if (name == "localtime" || name.starts_with('/') ||
             !cctz::load_time_zone(found.name_, &rules.zone)) {
    return std::nullopt;
  }
  found.rules_ = std::make_shared<const Rules>(rules);
  return found;
}

Micros Zone::to_instant(Micros local) const {
  if (is_utc() || is_placeholder(local)) return local;
  const Micros whole = floor_to(local, kSecond);
  const auto instant = rules_->zone.lookup(cctz::civil_second() + whole / kSecond).pre;
  return instant.time_since_epoch().count() * kSecond + (local - whole);
}

Micros Zone::to_local(Micros instant) const {
  if (is_utc() || is_placeholder(instant)) return instant;
  const chrono::sys_seconds second(chrono::seconds(floor_to(instant, kSecond) / kSecond));
  return instant + rules_->zone.lookup(second).offset * kSecond;
}

std::optional<Micros> parse_time(std::string_view text, const Zone& zone) {
  Fields fields(text);
  const chrono::year year(fields.number(4, 9999));
  fields.expect('-');
  const int month = fields.number(2, 12);
  fields.expect('-');
  const chrono::year_month_day date = year / month / fields.number(2, 31);
  const Micros clock = fields.skip(' ') || fields.skip('T') ? fields.clock() : 0;
  fields.skip(' ');
  const std::optional<Micros> offset = fields.offset();
  if (!fields.complete() || !date.ok()) return std::nullopt;
  const Micros local = chrono::sys_days(date).time_since_epoch().count() * kDay + clock;
  return offset ? local - *offset : zone.to_instant(local);
}

void append_date(Micros time, std::string& out) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(floor_to(time, kDay) / kDay))};
  append_digits(static_cast<int>(date.year()), 4, out);
  out += '-';
  append_digits(static_cast<unsigned>(date.month()), 2, out);
  out += '-';
  append_digits(static_cast<unsigned>(date.day()), 2, out);
}

void append_time(Micros time, std::string& out) {
  append_date(time, out);
  const Micros of_day = time - floor_to(time, kDay);
  const int64_t seconds = of_day / kSecond;
  out += ' ';
  append_digits(seconds / 3600, 2, out);
  out += ':';
  append_digits(seconds / 60 % 60, 2, out);
  out += ':';
  append_digits(seconds % 60, 2, out);
  if (of_day % kSecond == 0) return;
  out += '.';
  append_digits(of_day % kSecond, 6, out);
}

std::string format_time(Micros time) {
  std::string text;
  append_time(time, text);
  return text;
}

std::optional<Micros> parse_duration(std::string_view text) {
  constexpr std::array<Micros, 4> kUnits = {kSecond, 60 * kSecond, 3600 * kSecond, kDay};
  const size_t unit =
      text.empty() ? std::string_view::npos : std::string_view("smhd").find(text.back());
  if (unit < kUnits.size()) text.remove_suffix(1);
  const int count = parse_number<int>(text).value_or(0);
  constexpr int kMost = 10'000'000;
  if (count < 1 || count > kMost) return std::nullopt;
  return count * (unit < kUnits.size() ? kUnits.at(unit) : kSecond);
}

}  // namespace dimsmith
