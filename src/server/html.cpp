#include "server/html.h"

#include <array>
#include <cmath>

namespace dimsmith {

std::string Html::escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c == '\0') {
      safe += "\u2400";  // A browser would drop it.
    } else if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string grouped_digits(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string grouped_count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped_digits(count), noun, count == 1 ? "" : "s");
}

std::string readable_bytes(uint64_t bytes) {
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB"};
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; size >= 1000 && unit + 1 < kUnits.size(); ++unit) size /= 1000;
  return fmt::format("{:.1f} {}", size, kUnits.at(unit));
}

std::string readable_span(double seconds) {
  constexpr double kHour = 3600;
  if (seconds < 1) return fmt::format("{:.2f} s", seconds);
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 2 * kHour) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 48 * kHour) return fmt::format("{:.0f} h", seconds / kHour);
  return fmt::format("{:.0f} days", seconds / kHour / 24);
}

std::string readable_minute(Micros time) {
  return format_time(time).substr(0, std::string_view("YYYY-MM-DD HH:MM").size());
}

Html relative_time(Micros time) {
  if (time == 0) return html("never");
  const double age = static_cast<double>(now() - time) / kSecond;
  const std::string span = readable_span(std::abs(age));
  std::string words = age < 0 ? "in " + span : span + " ago";
  if (std::abs(age) < 10) words = "just now";
  return html(R"(<span class="time" title="{} UTC">{}</span>)",
              format_time(floor_to(time, kSecond)), words);
}

Html error_line(const std::string& error) {
  return error.empty() ? Html() : html(R"(<p class="error">{}</p>)", error);
}

Html page_frame(const std::string& title, const std::string& project, const Html& content) {
  return html(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} · {1} · dimsmith</title>
<link rel="stylesheet" href="status.css"><link rel="icon" href="icon.svg"></head>
<body><header><a class="brand" href="./"><img src="icon.svg" alt="" width="22" height="22">dimsmith</a>
<span class="project">{1}</span><span class="clock">{2} UTC</span></header>
<main>{3}</main>
<footer>Read-only. Times are in UTC. <a href="metrics">Metrics</a></footer></body></html>
)",
              title, project, readable_minute(now()), content);
}

}  // namespace dimsmith
