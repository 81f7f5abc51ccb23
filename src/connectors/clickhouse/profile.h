#pragma once

#include <string>

#include "connectors/clickhouse/client.h"

namespace dimsmith::clickhouse {

/// What a server, and the user's settings profile on it, mean for reading. Making one asks the
/// server, which proves the credentials and the database.
class Profile {
 public:
  explicit Profile(const Client& client);

  const std::string& version() const { return version_; }
  const std::string& database() const { return database_; }
  /// Of date-times whose type has none.
  const std::string& zone() const { return zone_; }
  /// Whether an error in mid-stream can be told from the output, whatever its format.
  bool marks_errors() const { return marks_errors_; }

  /// Whether it says how many rows an answer has, if it is made to wait for their end.
  bool counts_rows() const { return counts_rows_; }

  /// Settings that undo those of the profile that would cut a result short without a word. A
  /// read-only user is refused them, and so cannot read.
  const Settings& for_whole_results() const { return for_whole_results_; }

  /// Whether the server has those settings, and they are so or may be set so. Knows only settings
  /// of the CSV, TSV and JSON formats.
  bool accepts(const Settings& settings) const;
  /// Those of the settings that it has.
  Settings known(Settings settings) const;

 private:
  std::string version_;
  std::string database_;
  std::string zone_;
  bool marks_errors_ = false;
  bool counts_rows_ = false;
  Settings current_;
  Settings for_whole_results_;
};

}  // namespace dimsmith::clickhouse
