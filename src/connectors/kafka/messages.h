#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace dimsmith::kafka {

/// An offset for each partition.
using Offsets = std::map<int32_t, int64_t>;

struct Message {
  int32_t partition = 0;
  int64_t offset = 0;
  std::optional<Micros> time;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;  ///< A tombstone has none.
  std::string_view schema_header;         ///< Its `__value_schema_id`; empty if it has none.
};

/// Messages of one topic. Those of a partition are in their order.
struct Messages {
  std::vector<Message> items;
  size_t bytes = 0;
  std::vector<std::shared_ptr<void>> storage;  ///< What their views point into.
};

}  // namespace dimsmith::kafka
