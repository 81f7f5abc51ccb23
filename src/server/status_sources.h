#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/time.h"

/// What the status page knows beyond the data folder. No text here holds a secret.
namespace dimsmith {

enum class Health { Fresh, Stale, Failed, Unknown };

/// Gives the time from which a success at that time is stale. It is empty for what a job may leave
/// out on purpose.
using StaleFrom = std::function<Micros(Micros)>;

struct SourceOutline {
  std::string name;
  std::string place;  ///< Its connection, or its kind. Sources with equal names and places are one.
  bool is_transform = false;
};

struct TransformOutline {
  std::string name;
  std::vector<SourceOutline> sources;
  std::string target;  ///< In words.
  Strings key;         ///< Empty unless it loads a dimension.
  bool reads_topic = false;
  StaleFrom stale_from;
};

struct DictionaryOutline {
  std::string name;
  std::optional<SourceOutline> source;  ///< Nothing if that waits for a variable.
  StaleFrom stale_from;
};

struct JobOutline {
  std::string name;
  StaleFrom stale_from;
};

struct Outline {
  std::string name;
  std::string problem;                       ///< Why the project's files cannot be read now.
  std::vector<TransformOutline> transforms;  ///< Each after those that it reads.
  std::vector<DictionaryOutline> dictionaries;
  Strings servers;
  std::vector<JobOutline> jobs;  ///< Those that no other job runs.
  Strings schedules;             ///< By their names in the journal.
};

struct KeyVersion {
  std::string number;
  std::string technical_key;
  std::optional<Micros> start;  ///< Nothing for one that has always held.
  std::optional<Micros> end;    ///< Nothing for an open one.
  std::vector<std::optional<std::string>> values;
};

struct KeyHistory {
  Strings columns;
  std::vector<KeyVersion> versions;  ///< The newest ones, in order of time.
  uint64_t count = 0;                ///< Of all its versions.
};

/// A dictionary's state on one server.
struct ServerState {
  std::string server;
  Health health = Health::Unknown;
  std::string state;  ///< In a word or two.
  std::string error;
};

/// Each function is called on many threads at once, and throws if it cannot answer.
struct StatusSources {
  /// Reads the project's files as they are now, and no database.
  std::function<Outline()> outline;
  std::function<KeyHistory(const std::string& transform, const Strings& key)> history;
  std::function<std::vector<ServerState>(const std::string& dictionary)> ask_servers;
  /// The style sheet and the icon, by their paths in the repository.
  std::map<std::string, std::string_view> assets;
};

}  // namespace dimsmith
