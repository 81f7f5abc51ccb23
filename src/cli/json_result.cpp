#include "cli/json_result.h"

#include "base/error.h"

namespace dimsmith::cli {

void JsonResult::take(std::string_view output) {
  if (!output.empty() && !std::exchange(begun_, true) && output.front() != '{') {
    fail_usage("--json takes no other format");
  }
  for (size_t end = 0; (end = output.find('\n')) != std::string_view::npos;
       output.remove_prefix(end + 1)) {
    take_line(line_.append(output.substr(0, end)));
    line_.clear();
  }
  line_ += output;
}

void JsonResult::take_line(std::string_view line) {
  constexpr std::string_view kName = "\t\t\t\"name\": ";
  if (line.ends_with(',')) line.remove_suffix(1);
  if (line.starts_with(kName)) columns_.emplace_back(line.substr(kName.size()));
  if (line.starts_with("\t\t[") && ++row_count_ <= most_rows_) rows_.emplace_back(trim(line));
}

std::string JsonResult::object(std::optional<uint64_t> changed) const {
  return fmt::format(R"({{"columns":[{}],"rows":[{}],"row_count":{},"truncated":{}{}}})"
                     "\n",
                     join(columns_), join(rows_, ","), row_count_, row_count_ > rows_.size(),
                     changed ? fmt::format(R"(,"changed":{})", *changed) : "");
}

}  // namespace dimsmith::cli
