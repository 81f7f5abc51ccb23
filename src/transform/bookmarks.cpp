#include "transform/bookmarks.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace dimsmith {
namespace {

constexpr int kFormat = 1;

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LogMoment, time, sequence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bookmark, cluster, next, memory, snapshots, truncates)

Bookmarks Bookmarks::parse(const std::string& text) {
  if (text.empty()) return {};
  try {
    const nlohmann::json object = nlohmann::json::parse(text);
    if (object.at("format") != kFormat) {
      fail("the table's offsets have format {}, from a later dimsmith; upgrade this one",
           object.at("format").dump());
    }
    return {object.at("topics"), object.at("precede_table")};
  } catch (const nlohmann::json::exception& error) {
    fail("cannot read the table's offsets: {}", error.what());
  }
}

std::string Bookmarks::text() const {
  return nlohmann::json{{"format", kFormat}, {"topics", by_topic}, {"precede_table", precede_table}}
      .dump();
}

std::optional<Bookmark> Bookmarks::find(const std::string& topic) const {
  const auto found = by_topic.find(topic);
  return found == by_topic.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dimsmith
