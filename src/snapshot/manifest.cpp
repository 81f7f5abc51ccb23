#include "snapshot/manifest.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "snapshot/schema_json.h"

namespace dimsmith {
namespace {

using nlohmann::json;

constexpr int kFormat = 1;

json write_edition(const Edition& edition) {
  const Snapshot& snapshot = edition.snapshot;
  return {{"definition", json::parse(edition.definition)},
          {"file", snapshot.file},
          {"content", snapshot.content},
          {"columns", schema_to_json(snapshot.schema)},
          {"rows", snapshot.rows},
          {"bytes", snapshot.bytes},
          {"time", snapshot.time},
          {"key_columns", snapshot.key_columns},
          {"ranged", snapshot.ranged},
          {"rows_digest", edition.rows_digest},
          {"used_by", edition.used_by},
          {"confirmed_by", edition.confirmed_by}};
}

Edition read_edition(const json& stored) {
  return {.definition = stored.at("definition").dump(),
          .snapshot = {.file = stored.at("file"),
                       .content = stored.at("content"),
                       .schema = schema_from_json(stored.at("columns")),
                       .rows = stored.at("rows"),
                       .bytes = stored.at("bytes"),
                       .time = stored.at("time"),
                       .key_columns = stored.at("key_columns"),
                       .ranged = stored.at("ranged")},
          .rows_digest = stored.at("rows_digest"),
          .used_by = stored.at("used_by"),
          .confirmed_by = stored.at("confirmed_by")};
}

}  // namespace

const Edition* Manifest::find(const std::string& id) const {
  const auto found = editions.find(id.empty() ? current : id);
  return found == editions.end() ? nullptr : &found->second;
}

std::string Manifest::id_used_by(const std::string& server) const {
  std::string found;
  for (const auto& [id, edition] : editions) {
    if (edition.confirmed_by.contains(server)) return id;
    if (edition.used_by.contains(server)) found = id;
  }
  return found;
}

std::string Manifest::to_json() const {
  json stored = {
      {"format", kFormat}, {"current", current}, {"load", load}, {"editions", json::object()}};
  for (const auto& [id, edition] : editions) stored["editions"][id] = write_edition(edition);
  return stored.dump(2) + "\n";
}

Manifest Manifest::from_json(const std::string& text) {
  try {
    const json stored = json::parse(text);
    if (stored.at("format") != kFormat) {
      fail("it has format {}, and this dimsmith reads {}", stored["format"].dump(), kFormat);
    }
    Manifest manifest{.current = stored.at("current"), .load = stored.at("load")};
    for (const auto& [id, edition] : stored.at("editions").items()) {
      manifest.editions[id] = read_edition(edition);
    }
    return manifest;
  } catch (const json::exception&) {
    fail("it is damaged; delete it and publish again");
  }
}

}  // namespace dimsmith
