#pragma once

#include <string>
#include <vector>

#include "convert/tag.h"

namespace dimsmith::kettle {

/// An entry that has become a step, and the entries that it leads to, by index.
struct JobNode {
  std::string name;
  Tag step;
  std::vector<size_t> on_success;
  std::vector<size_t> on_failure;
  bool is_parallel = false;
  bool only_prepares = false;  ///< Its step does nothing, and succeeds.
};

/// The <job> of those that `start` leads to, in an order that needs few hops. Unless it
/// `names_all`, a step has its entry's name only where that tells something.
Tag write_job(std::vector<JobNode> nodes, size_t start, bool names_all);

}  // namespace dimsmith::kettle
