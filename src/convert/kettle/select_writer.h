#pragma once

#include <string>
#include <vector>

#include "convert/kettle/plan.h"

namespace dimsmith::kettle {

struct Output {
  std::string name;  ///< "*" for the mark of a "*".
  std::string sql;
};

/// The <variable>s, <source>s and <select> that give those columns of that node. They hold nothing
/// that the columns do not need, and a CTE only where SQL demands one or it saves repeating.
std::vector<Tag> write_select(const Plan& plan, size_t node, const std::vector<Output>& outputs);

}  // namespace dimsmith::kettle
