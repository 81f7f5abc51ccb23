#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "connectors/file_format.h"

/// Options of the commands that move rows. Mistakes are Errors of cause Usage.
namespace dimsmith::cli {

/// `--format`, `--delimiter`, `--no-header`, `--null` and `--max-rows`, then `others`.
std::vector<Option> with_format_options(const std::vector<Option>& others = {});

/// What those say of that file, and else what its name says. `-` is "csv".
FileFormat chosen_format(const Invocation& invocation, const fs::path& file);
std::optional<uint64_t> chosen_max_rows(const Invocation& invocation);

constexpr Option kSettingOption = {"setting", "NAME=VALUE", "a ClickHouse setting; may repeat"};
std::map<std::string, std::string> chosen_settings(const Invocation& invocation);

}  // namespace dimsmith::cli
