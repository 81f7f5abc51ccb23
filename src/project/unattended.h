#pragma once

#include <optional>
#include <string>

#include "base/cron.h"
#include "base/files.h"
#include "base/text.h"

/// What <schedule> and <alert> say, as plain structs like those of model.h.
namespace dimsmith {

struct ScheduledRun {
  Cron cron{"@daily"};
  Zone zone;
  Strings names;  ///< As `run` takes them; empty for everything.
  int retries = 0;
  int retry_pause_seconds = 60;
  int timeout_seconds = 12 * 3600;  ///< Of each attempt.
  std::string origin;

  /// Equal for schedules that run the same at the same times.
  std::string label() const {
    return (names.empty() ? "everything" : join(names)) + " at " + cron.text() + " " + zone.name();
  }
};

struct Alert {
  std::string url;   ///< A secret.
  fs::path ca_file;  ///< Empty for the system's certificates.
  bool on_failure = true;
  bool on_stale = true;
  std::optional<Micros> max_age;  ///< Without it, the schedules say what is stale.
  std::string origin;
};

}  // namespace dimsmith
