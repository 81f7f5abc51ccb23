#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "convert/kettle/variables.h"

namespace dimsmith::kettle {

/// What a SET_VARIABLES entry does to one variable.
struct Setting {
  std::string name;
  std::string text;  ///< Kettle's.
  size_t reach = 0;  ///< How many of the jobs around this one see it too.

  bool operator<(const Setting& other) const {
    return std::tie(name, text, reach) < std::tie(other.name, other.text, other.reach);
  }
  bool operator==(const Setting&) const = default;
};
using Settings = std::vector<Setting>;

/// What the jobs of one conversion share.
struct JobConversion {
  NewProject& project;
  std::vector<fs::path> open_files;  ///< The outermost first.
  size_t entries_converted = 0;
};

/// One entry, with the variables that it sees, as the function that converts its type gets it.
struct JobEntry {
  JobConversion& conversion;
  Xml root;
  Xml xml;
  const Scope& at_start;  ///< The job's, before any entry has set a variable.
  Scope scope;
  std::string place;  ///< For refusals and notes.
  /// What it may set. It has several if that depends on how a nested job goes.
  std::set<Settings> sets = {{}};
};

/// The step, without name and hops. Throws for an entry that cannot be translated.
Tag convert_entry(JobEntry& entry);

/// Adds the job that a JOB entry runs, and gives its name. Fills in `sets`, for the outer job.
std::string convert_nested_job(JobConversion& conversion, const fs::path& file, const Scope& outer,
                               const Assignments& parameters, std::set<Settings>& sets);

Tag convert_sql_entry(JobEntry& entry);
Tag convert_test_entry(JobEntry& entry);

/// Whether the text holds a variable that is named like a password.
bool names_a_password(const std::string& text);
/// Scope::keep(), but the value of such a variable stays out of the files.
std::string keep_without_secrets(const JobEntry& entry, const std::string& text);

}  // namespace dimsmith::kettle
