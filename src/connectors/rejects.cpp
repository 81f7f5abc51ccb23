#include "connectors/rejects.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"

namespace dimsmith {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no bytes, so a value that is not UTF-8 goes as {"hex": ...}.
Json value_of(const std::optional<std::string>& value) {
  if (!value) return {};
  try {
    Json text = *value;
    text.dump();
    return text;
  } catch (const Json::type_error&) {
    return {{"hex", to_hex(*value)}};
  }
}

}  // namespace

void Rejects::add(const std::string& reason, const Strings& columns, const TextRow& values) {
  if (!are_allowed()) fail("{}", reason);
  Json line = {{"reason", reason}, {"row", Json::object()}};
  for (size_t i = 0; i < values.size(); ++i) line["row"][columns.at(i)] = value_of(values[i]);
  const std::lock_guard lock(mutex_);
  if (!file_) {
    make_folder(path_.parent_path(), 0750);
    file_ = std::make_unique<File>(path_, O_WRONLY | O_CREAT | O_APPEND, 0640);
    first_reason_ = reason;
  }
  file_->write(line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  if (++count_ > limit_.rows && limit_.percent == 0) {
    refuse(fmt::format("more rows than max-errors=\"{}\" do not fit", limit_.rows));
  }
}

void Rejects::conclude(uint64_t rows) {
  const std::lock_guard lock(mutex_);
  if (!file_) return;
  file_->sync();
  if (limit_.percent > 0 &&
      static_cast<double>(count_) * 100 > limit_.percent * static_cast<double>(rows)) {
    refuse(fmt::format("{} of {} do not fit, more than max-errors=\"{}%\"", count_,
                       count_of(rows, "row"), limit_.percent));
  }
}

void Rejects::refuse(const std::string& how_many) const {
  fail("{}; see {}. The first: {}", how_many, path_.string(), first_reason_);
}

}  // namespace dimsmith
