#include "server/formats.h"

#include <algorithm>

#include "base/error.h"

namespace dimsmith {
namespace {

/// What is allowed is listed, since a newer engine brings new formats. `*` is any ending.
const Strings kKeyFormats = {"TabSeparated*", "TSV*",   "CSV*",       "TSKV",
                             "JSON*",         "NDJSON", "RowBinary*", "MsgPack"};
const Strings kOtherFormats = {
    "Arrow",    "ArrowStream", "Avro",   "BSONEachRow", "Buffers", "CustomSeparated*",
    "Markdown", "MD",          "ORC",    "Parquet",     "Pretty*", "Raw",
    "RawWith*", "SQLInsert",   "Values", "Vertical",    "XML"};

bool is_listed(const Strings& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

bool is_served(std::string_view name) {
  return name == "Native" || is_listed(kKeyFormats, name) || is_listed(kOtherFormats, name);
}

/// Tells a format's limits from a damaged file or a full disk, by trying one row in memory.
void refuse_unfit_format(Engine& engine, const std::string& select, const std::string& format) {
  engine.run(select + " LIMIT 1", "Native");
  try {
    engine.run(select + " LIMIT 1", format);
  } catch (const Error& error) {
    throw HttpRefusal{400, fmt::format("{} cannot hold these rows: {}", format, error.what())};
  }
}

}  // namespace

ServedFormat ServedFormats::find(const std::string& name) {
  if (name == "Native") return {};
  const std::lock_guard lock(mutex_);
  if (all_.empty()) {
    sessions_.use([&](Engine& engine) {
      for (const TextRow& row : engine.texts(
               "SELECT name, content_type, is_input FROM system.formats WHERE is_output")) {
        const std::string known = row.at(0).value_or("");
        all_[known] = {known, row.at(1).value_or(""),
                       row.at(2) == "1" && is_listed(kKeyFormats, known)};
      }
    });
  }
  if (!all_.contains(name)) {
    Strings served = spell_each(all_, [](const auto& entry) { return entry.first; });
    std::erase_if(served, [](const std::string& known) { return !is_served(known); });
    throw HttpRefusal{
        400, fmt::format("unknown format {}{}", show_value(name), did_you_mean(name, served))};
  }
  if (!is_served(name)) {
    throw HttpRefusal{
        400,
        fmt::format("{} is not served: it needs other files, or is not a table of rows", name)};
  }
  return all_.at(name);
}

SharedFile convert_rows(Engine& engine, const std::string& from, uint64_t count,
                        const ServedFormat& format) {
  auto file = std::make_shared<const File>(File::temporary());
  const std::string select = "SELECT * FROM " + from;
  uint64_t written = 0;
  try {
    written = engine.write_file(select, format.name, file->plain_path());
  } catch (const Error&) {
    refuse_unfit_format(engine, select, format.name);
    throw;
  }
  if (written != count) fail("the snapshot is damaged: it gave {} of {} rows", written, count);
  return file;
}

}  // namespace dimsmith
