#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "project/model.h"

namespace dimsmith {

struct Alert;
struct JobDefinition;
struct ScheduledRun;

/// A project folder: `dimsmith.xml`, `transforms/*.xml`, `dictionaries/*.xml` and `jobs/*.xml`.
///
/// Every problem is an Error of cause Usage that starts with "file:line". The constructor reports
/// all that is wrong in the files themselves, dangling names included. A variable that is not set,
/// or a password file that cannot be read, is reported only by the accessor that needs it, so
/// `serve` runs without the databases' passwords. Secrets are registered for redaction.
class Project {
 public:
  using Parameters = std::map<std::string, std::string>;

  /// A variable that is no parameter comes from the environment, if it `reads_environment`.
  /// `environment_name` chooses an <environment>; empty for none.
  Project(const fs::path& folder, const Parameters& parameters, bool reads_environment = true,
          const std::string& environment_name = {});
  Project(Project&&) noexcept;
  ~Project();

  const fs::path& folder() const;
  const std::string& environment_name() const;
  /// Holds all that runs write: folder(), or `environments/NAME/` in it.
  const fs::path& output_folder() const;
  /// `.dimsmith/`, which holds only caches.
  fs::path state_folder() const { return output_folder() / ".dimsmith"; }

  /// In the order of their files' names, but a transform comes after those that it reads.
  Strings connection_names() const;
  Strings transform_names() const;
  Strings dictionary_names() const;
  Strings job_names() const;

  /// An unknown name is an error that suggests the nearest. The connection "" is the embedded
  /// default, the SQLite file `warehouse.db`.
  const Connection& connection(const std::string& name) const;
  const Transform& transform(const std::string& name) const;
  const Dictionary& dictionary(const std::string& name) const;
  const JobDefinition& job(const std::string& name) const;
  const EngineSite& engine() const;
  const Serve& serve() const;
  const std::vector<Publish>& publishes() const;
  const std::vector<ScheduledRun>& schedules() const;
  const std::vector<Alert>& alerts() const;

 private:
  struct Contents;
  std::unique_ptr<const Contents> contents_;
};

}  // namespace dimsmith
