#include "connectors/clickhouse/profile.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/clickhouse/answer.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {
namespace {

/// One row, which no limit on results cuts.
constexpr const char* kQuestion =
    "SELECT version(), timezone(), arrayStringConcat(groupArray(concat(name, '=', hex(value))), ' "
    "'), currentDatabase() "
    "FROM (SELECT name, value FROM system.settings WHERE match(name, "
    "'overflow_mode|^(readonly|limit|offset|extremes|skip_unavailable_shards|date_time_output_"
    "format|"
    "http_write_exception_in_output_format)$|^(output_)?format_(csv|tsv|json)_')) FORMAT "
    "TabSeparated";

std::string from_hex(std::string_view hex) {
  std::string bytes(hex.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    unsigned byte = 0;
    std::from_chars(&hex[2 * i], &hex[2 * i] + 2, byte, 16);
    bytes[i] = static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

Profile::Profile(const Client& client) {
  Answer answer(client, kQuestion, {});
  std::string output;
  answer.pass_to([&](std::string_view piece) { output += piece; });
  const std::vector<TextRow> rows = sql::parse_tab_separated(output);
  if (rows.empty() || rows[0].size() != 4) {
    fail("{}: the answer is not ClickHouse's; is this its HTTP port?", client.label());
  }
  version_ = rows[0][0].value_or("");
  zone_ = rows[0][1].value_or("");
  database_ = rows[0][3].value_or("");
  for (const std::string& setting : split(rows[0][2].value_or(""), ' ')) {
    const size_t equals = setting.find('=');
    const std::string name = setting.substr(0, equals);
    const std::string& value = current_[name] = from_hex(setting.substr(equals + 1));
    if (contains(name, "overflow_mode") && (value == "break" || value == "any")) {
      for_whole_results_[name] = "throw";
    } else if (has({"limit", "offset", "extremes", "skip_unavailable_shards"}, name) &&
               value != "0") {
      for_whole_results_[name] = "0";
    }
  }
  counts_rows_ = answer.summary("result_rows").has_value();
  marks_errors_ = answer.marks_errors() && current_["http_write_exception_in_output_format"] != "1";
}

bool Profile::accepts(const Settings& settings) const {
  const bool read_only = current_.contains("readonly") && current_.at("readonly") == "1";
  return std::ranges::all_of(settings, [&](const auto& setting) {
    const auto current = current_.find(setting.first);
    return current != current_.end() && (!read_only || current->second == setting.second);
  });
}

Settings Profile::known(Settings settings) const {
  std::erase_if(settings, [&](const auto& setting) { return !current_.contains(setting.first); });
  return settings;
}

}  // namespace dimsmith::clickhouse
