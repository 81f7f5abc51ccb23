#include "base/cron.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

struct CronField {
  std::string_view name;
  unsigned lowest = 0;
  unsigned highest = 0;
  Strings words;  ///< For the values from `lowest` on.

  unsigned value_of(const std::string& text) const {
    const auto word = std::ranges::find(words, to_lower(text));
    if (word != words.end()) return lowest + static_cast<unsigned>(word - words.begin());
    const std::optional<unsigned> number = parse_number<unsigned>(text);
    if (!number || *number < lowest || *number > highest)
      fail("the {} must be from {} to {}, not {}", name, lowest, highest, show_value(text));
    return *number;
  }

  std::bitset<60> read(const std::string& list) const {
    std::bitset<60> values;
    for (const std::string& item : split(list, ',')) {
      const size_t slash = item.find('/');
      const bool steps = slash != std::string::npos;
      const unsigned step = steps ? parse_number<unsigned>(item.substr(slash + 1)).value_or(0) : 1;
      if (step < 1 || step > highest)
        fail("the step in {} must be from 1 to {}", show_value(item), highest);
      const std::string range = item.substr(0, slash);
      const size_t dash = range.find('-');
      const unsigned first = range == "*" ? lowest : value_of(range.substr(0, dash));
      unsigned last = range == "*" || steps ? highest : first;
      if (dash != std::string::npos) last = value_of(range.substr(dash + 1));
      if (has(words, "sun") && last == 0 && first > 0) last = highest;
      if (last < first) fail("the range {} runs backwards", show_value(range));
      for (unsigned value = first; value <= last; value += step) values.set(value);
    }
    return values;
  }
};

}  // namespace

Cron::Cron(std::string_view line) {
  static const std::map<std::string, std::string> kShorthands = {
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"}};
  Strings fields = split(replace_all(line, "\t", " "), ' ');
  std::erase(fields, "");
  text_ = join(fields, " ");
  if (kShorthands.contains(text_)) fields = split(kShorthands.at(text_), ' ');
  if (fields.size() == 5) fields.insert(fields.begin(), "0");
  if (fields.size() != 6)
    fail("a cron line is MINUTE HOUR DAY MONTH WEEKDAY, such as '15 2 * * *'");
  seconds_ = CronField{"second", 0, 59}.read(fields[0]);
  minutes_ = CronField{"minute", 0, 59}.read(fields[1]);
  hours_ = CronField{"hour", 0, 23}.read(fields[2]);
  days_ = CronField{"day", 1, 31}.read(fields[3]);
  months_ =
      CronField{"month", 1, 12, split("jan feb mar apr may jun jul aug sep oct nov dec", ' ')}.read(
          fields[4]);
  weekdays_ = CronField{"weekday", 0, 7, split("sun mon tue wed thu fri sat", ' ')}.read(fields[5]);
  if (weekdays_[7]) weekdays_.set(0);
  either_day_ = !fields[3].starts_with('*') && !fields[5].starts_with('*');
  if (!next_reading(0))
    fail("{} never fires: none of those months has such a day", show_value(text_));
}

bool Cron::has_day(Micros day) const {
  const std::chrono::sys_days days{std::chrono::days(day / kDay)};
  const std::chrono::year_month_day date(days);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[std::chrono::weekday(days).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Micros> Cron::next_reading(Micros after) const {
  constexpr Micros kMinute = 60 * kSecond;
  constexpr Micros kHour = 60 * kMinute;
  // 29 February comes on each weekday within 40 years.
  const Micros limit = after + kDay * 366 * 41;
  for (Micros time = floor_to(after, kSecond) + kSecond; time < limit;) {
    const Micros day = floor_to(time, kDay);
    const auto has_part = [&](const Values& values, Micros unit) {
      return values[static_cast<size_t>((time - day) / unit % 60)];
    };
    const Micros skipped = !has_day(day)                  ? kDay
                           : !has_part(hours_, kHour)     ? kHour
                           : !has_part(minutes_, kMinute) ? kMinute
                           : !has_part(seconds_, kSecond) ? kSecond
                                                          : 0;
    if (skipped == 0) return time;
    time = floor_to(time, skipped) + skipped;
  }
  return std::nullopt;
}

Micros Cron::next(Micros after, const Zone& zone) const {
  const auto offset = [&](Micros instant) { return zone.to_local(instant) - instant; };
  const bool every_hour = hours_.count() == 24;
  // Near a jump of the clock, a later reading can be an earlier instant.
  Micros best = INT64_MAX;
  Micros reading = after + std::min(offset(after - kDay), offset(after + kDay));
  for (;;) {
    reading = next_reading(reading).value();
    if (reading - std::max(offset(reading - kDay), offset(reading + kDay)) >= best) return best;
    if (const Micros first = zone.to_instant(reading); first > after) best = std::min(best, first);
    const Micros again = reading - offset(reading + kDay);
    if (every_hour && again > after && zone.to_local(again) == reading)
      best = std::min(best, again);
  }
}

}  // namespace dimsmith
