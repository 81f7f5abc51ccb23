#include "server/load_chart.h"

#include <algorithm>
#include <array>

namespace dimsmith {
namespace {

constexpr double kChangesTop = 22;
constexpr double kChangesFloor = 92;
constexpr double kSecondsTop = 120;
constexpr double kSecondsFloor = 148;
constexpr double kChartHeight = 166;

std::array<std::pair<const char*, uint64_t>, 4> kinds_of_change(const JournalEntry& load) {
  return {{{"inserted", load.inserted},
           {"versioned", load.versioned},
           {"overwritten", load.overwritten},
           {"closed", load.closed}}};
}

/// What a full bar stands for. A first load would flatten all others, so one that dwarfs them is
/// cut off.
uint64_t full_bar(const std::vector<JournalEntry>& loads) {
  uint64_t most = 0;
  uint64_t second = 0;
  for (const JournalEntry& load : loads) {
    second = std::max(second, std::min(most, load.changed()));
    most = std::max(most, load.changed());
  }
  return second > 0 && most / 4 > second ? second : most;
}

std::string load_tooltip(const JournalEntry& load) {
  std::string text = readable_minute(load.time);
  if (load.failed) return text + "\nfailed";
  text +=
      fmt::format("\n{} read in {}", grouped_count(load.rows, "row"), readable_span(load.seconds));
  for (const auto& [kind, count] : kinds_of_change(load))
    text += fmt::format("\n{} {}", grouped_digits(count), kind);
  return text;
}

/// Across, it is in hundredths of the load's own slot.
Html chart_bar(const char* kind, double floor, double height) {
  return html(R"(<rect class="{}" x="14%" width="72%" y="{:.1f}" height="{:.1f}"/>)", kind,
              floor - height, height);
}

Html bars_of_load(const JournalEntry& load, uint64_t full, double longest) {
  constexpr double kRoom = kChangesFloor - kChangesTop;
  if (load.failed) {
    Html mark = chart_bar("failure-band", kChangesFloor, kRoom);
    return mark += chart_bar("failure", kChangesFloor, 4);
  }
  Html bars = chart_bar("duration", kSecondsFloor,
                        std::max(1.0, load.seconds / longest * (kSecondsFloor - kSecondsTop)));
  double floor = kChangesFloor;
  for (const auto& [kind, count] : kinds_of_change(load)) {
    if (count == 0) continue;
    const double height = std::max(1.0, kRoom * static_cast<double>(count) /
                                            static_cast<double>(std::max(full, load.changed())));
    bars += chart_bar(kind, floor, height);
    floor -= height;
  }
  if (load.changed() > full) bars += chart_bar("cut", kChangesTop + 12, 4);
  return bars;
}

Html chart_strip(const char* title, const std::string& scale, double top, double floor) {
  return html(
      R"(<text y="{0}">{1}</text><text class="end" x="100%" y="{0}">{2}</text>)"
      R"(<line class="top" x2="100%" y1="{3}" y2="{3}"/><line x2="100%" y1="{4}" y2="{4}"/>)",
      top - 7, title, scale, top, floor + 0.5);
}

}  // namespace

Html load_chart(const std::vector<JournalEntry>& loads) {
  if (loads.empty()) return html(R"(<p class="blank">The chart starts with the first load.</p>)");
  constexpr size_t kFewestSlots = 14;
  const uint64_t full = full_bar(loads);
  double longest = 0.01;
  for (const JournalEntry& load : loads)
    longest = std::max(longest, load.failed ? 0 : load.seconds);
  Html shapes = chart_strip("Changes per load", grouped_digits(full), kChangesTop, kChangesFloor);
  shapes += chart_strip("Duration", readable_span(longest), kSecondsTop, kSecondsFloor);
  const double slot = 100.0 / static_cast<double>(std::max(loads.size(), kFewestSlots));
  double left = 0;
  for (const JournalEntry& load : loads) {
    shapes += html(R"(<svg class="load" x="{:.2f}%" width="{:.2f}%"><title>{}</title>)"
                   R"(<rect class="slot" width="100%" y="{}" height="{}"/>{}</svg>)",
                   left, slot, load_tooltip(load), kChangesTop, kSecondsFloor - kChangesTop,
                   bars_of_load(load, full, longest));
    left += slot;
  }
  shapes +=
      html(R"(<text y="{}">{}</text>)", kChartHeight - 3, readable_minute(loads.front().time));
  if (loads.size() >= kFewestSlots) {
    shapes += html(R"(<text class="end" x="100%" y="{}">{}</text>)", kChartHeight - 3,
                   readable_minute(loads.back().time));
  }
  return html(R"(<svg class="chart" width="100%" height="{}" role="img" )"
              R"(aria-label="Changes and duration of the last {}">{}</svg>)",
              kChartHeight, grouped_count(loads.size(), "load"), shapes);
}

Html change_legend(const JournalEntry& load) {
  Html items;
  for (const auto& [kind, count] : kinds_of_change(load))
    items += html(R"(<li class="{0}"><b>{1}</b> {0}</li>)", kind, grouped_digits(count));
  return html(R"(<div><p class="sub">Last good load</p><ul class="legend">{}</ul></div>)", items);
}

}  // namespace dimsmith
