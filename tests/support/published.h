#pragma once

#include <string>

#include "support/clickhouse_server.h"
#include "support/dictionary_project.h"

namespace dimsmith::test {

/// A DictionaryProject that publishes to a real server, with `serve` running.
struct Published : DictionaryProject {
  const ClickHouseServer& server;

  /// `elements` are further ones of dimsmith.xml.
  explicit Published(bool oldest, const std::string& elements = {});

  /// Defines a further dictionary, and gives its name, which is ours and `_suffix`.
  std::string define(const std::string& suffix, const std::string& attributes,
                     const std::string& children = {}) const;
  /// Defines a transform of that name and SELECT. `target` is its <dimension>, if any.
  void transform(const std::string& called, const std::string& select,
                 const std::string& target = {}) const;

  /// Runs, and gives the first dictionary's status.
  std::string run_status(const Strings& flags = {}) const;
  /// Runs, expects that exit code, and gives what was printed on either stream.
  std::string refused(int exit_code = 3) const;

  /// The call of dictGet that this server takes. `type` is the attribute's on the oldest.
  std::string lookup(const std::string& dictionary, const std::string& attribute,
                     const std::string& key, const std::string& type = "String") const;
  /// Its answers for each `x` of a list, with '|' between them.
  std::string answers(const std::string& expression, const std::string& list) const;

  /// These are of the dictionary that every DictionaryProject has.
  std::string get(const std::string& attribute, const std::string& key,
                  const std::string& type = "String") const;
  std::string name_of(int id) const { return get("name", fmt::format("toUInt64({})", id)); }
  /// From system.dictionaries, for each dictionary whose name starts with ours and that.
  std::string live(const std::string& column, const std::string& suffix = {}) const;
  void reload() const { server.query("SYSTEM RELOAD DICTIONARY " + name); }
  fs::path config() const { return server.config_dir() / (name + "_dictionary.xml"); }
};

}  // namespace dimsmith::test
