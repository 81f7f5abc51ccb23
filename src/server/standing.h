#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dictionary/definition.h"
#include "server/status_sources.h"
#include "snapshot/journal.h"
#include "snapshot/manifest.h"

namespace dimsmith {

/// "fresh", "stale", "failed" or "unknown".
const char* health_word(Health health);

struct Standing {
  Health health = Health::Fresh;
  std::string reason;  ///< The error, or why it is stale.
  TrackRecord record;
};

struct DictionaryStanding : Standing {
  std::optional<Snapshot> snapshot;  ///< Nothing unless it is published, like `definition`.
  std::optional<Definition> definition;
  Strings layouts;                   ///< Servers of different ages may have different ones.
  std::vector<ServerState> servers;  ///< As the last publish left them.
  bool servers_were_asked = false;   ///< Then `servers` is what they have just said.
  std::string asking_error;
};

/// What is fresh, stale or failed, from the data folder alone. It has each name of the outline.
struct Standings {
  Standings(const Outline& outline, const fs::path& data_dir);

  /// Takes in what a dictionary's servers have just said.
  void update(const std::string& dictionary, std::vector<ServerState> servers);

  std::map<std::string, Standing> transforms;
  std::map<std::string, DictionaryStanding> dictionaries;
  std::map<std::string, Standing> jobs;
  std::map<std::string, ScheduleState> schedules;
};

}  // namespace dimsmith
