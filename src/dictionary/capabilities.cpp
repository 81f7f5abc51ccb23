#include "dictionary/capabilities.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

using Release = std::pair<int, int>;

constexpr Release kOldest = {18, 16};

struct Feature {
  bool Capabilities::*flag;
  Release since;
};

/// Each is a long-term release that has the feature, not the first one. Erring late is safe.
/// The numbers are ClickHouse's pull requests.
constexpr std::array kFeatures = {
    Feature{&Capabilities::polls_configs, {20, 3}},
    Feature{&Capabilities::credentials, {20, 3}},     // 7092
    Feature{&Capabilities::modern_layouts, {22, 3}},  // 22521, 27629, 30242
    Feature{&Capabilities::lists_rows, {22, 3}},
    Feature{&Capabilities::ddl, {22, 3}},            // 29899, 33261
    Feature{&Capabilities::modern_types, {22, 8}},   // 33831, 33914, 33927, 39425
    Feature{&Capabilities::address_types, {23, 8}},  // 51756
};

}  // namespace

Capabilities Capabilities::of_version(const std::string& version) {
  const Strings parts = split(version + ".", '.');
  const Release release = {parse_number<int>(parts.at(0)).value_or(0),
                           parse_number<int>(parts.at(1)).value_or(0)};
  if (release < kOldest) {
    fail("the server's version is {}; dimsmith needs ClickHouse {}.{} or later",
         show_value(version), kOldest.first, kOldest.second);
  }
  Capabilities capabilities{.version = version};
  for (const Feature& feature : kFeatures) capabilities.*feature.flag = release >= feature.since;
  return capabilities;
}

}  // namespace dimsmith
