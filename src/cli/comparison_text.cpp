#include "cli/comparison_text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/secrets.h"

namespace dimsmith::cli {
namespace {

std::string lookups_text(const Comparison::Lookups& lookups, std::string_view what) {
  if (lookups.count == 0) return "";
  std::string text = fmt::format("  {} {}\n", lookups.count, what);
  for (const auto& [key, values] : lookups.examples) {
    const Strings changes = spell_each(values, [](const Comparison::Value& value) {
      return fmt::format("{} {} -> {}", value.attribute, show_value_or_null(value.live),
                         show_value_or_null(value.planned));
    });
    text += fmt::format("    {}{}{}\n", key, changes.empty() ? "" : ": ", join(changes));
  }
  return text;
}

Json lookups_json(const Comparison::Lookups& lookups) {
  const auto or_null = [](const std::optional<std::string>& text) {
    return text ? Json(*text) : Json();
  };
  Json examples = Json::array();
  for (const auto& [key, values] : lookups.examples) {
    Json& example = examples.emplace_back(Json{{"key", key}});
    for (const auto& [attribute, live, planned] : values)
      example["values"][attribute] = {{"live", or_null(live)}, {"planned", or_null(planned)}};
  }
  return {{"count", lookups.count}, {"examples", examples}};
}

}  // namespace

std::string to_text(const Comparison& comparison) {
  const char* verdict = comparison.found_differences() ? "it would answer differently"
                        : comparison.unchecked.empty() ? "it would answer the same"
                                                       : "not all could be compared";
  std::string text = fmt::format("against the live dictionary: {} ({})\n", verdict,
                                 count_of(comparison.asked, "lookup"));
  for (const std::string& difference : comparison.structure) text += "  " + difference + "\n";
  text += lookups_text(comparison.only_live, "only in the live one") +
          lookups_text(comparison.only_planned, "only in the planned one") +
          lookups_text(comparison.different, "with other values");
  for (const std::string& gap : comparison.unchecked)
    text += fmt::format("  not compared: {}\n", redact(gap));
  return text;
}

Json to_json(const Comparison& comparison) {
  return {{"status", comparison.found_differences() ? "different"
                     : comparison.unchecked.empty() ? "same"
                                                    : "incomplete"},
          {"lookups", comparison.asked},
          {"structure", comparison.structure},
          {"only_live", lookups_json(comparison.only_live)},
          {"only_planned", lookups_json(comparison.only_planned)},
          {"different", lookups_json(comparison.different)},
          {"not_compared", spell_each(comparison.unchecked, redact)}};
}

}  // namespace dimsmith::cli
