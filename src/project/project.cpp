#include "project/project.h"

#include "project/project_folder.h"
#include "project/run_order.h"

namespace dimsmith {
namespace {

fs::path resolve(const fs::path& folder) {
  std::error_code error;
  fs::path resolved = fs::canonical(folder, error);
  if (error) fail_usage("cannot open the project folder {}: {}", folder.string(), error.message());
  return resolved;
}

}  // namespace

struct Project::Contents : Definitions {
  Contents(const fs::path& project_folder, Variables variables, const std::string& chosen)
      : Definitions(project_folder, chosen), folder(project_folder) {
    std::vector<fs::path> settings = {settings_file_of(folder)};
    if (!fs::exists(fs::symlink_status(settings.front()))) settings.clear();

    const auto read_each = [&](const std::vector<fs::path>& files, const char* name, auto read) {
      for (const fs::path& file : files) {
        Element root = Element::open(folder, file, name, variables);
        read(root, *this);
      }
    };
    read_each(settings, "project", read_settings);
    if (!chosen.empty() && !has(environment_names, chosen)) {
      fail_usage("the project has no environment {}{}", show_value(chosen),
                 suggest(chosen, environment_names));
    }
    read_each(xml_files(folder / "transforms"), "transform", read_transform);
    transform_order = run_order(transforms, transforms.names());
    read_each(xml_files(folder / "dictionaries"), "dictionary", read_dictionary);
    read_each(xml_files(folder / "jobs"), "job", read_job);
    check_nesting(jobs);
    for (const auto& check : std::exchange(last_checks, {})) check(*this);
    if (settings.empty() && transforms.entries().empty() && dictionaries.entries().empty() &&
        jobs.entries().empty()) {
      fail_usage(
          "{} has no {}, transforms/*.xml or dictionaries/*.xml; start a project with "
          "'dimsmith init', or point -C at one",
          folder.string(), kSettingsFile);
    }
  }

  fs::path folder;
  Strings transform_order;
};

Project::Project(const fs::path& folder, const Parameters& parameters, bool reads_environment,
                 const std::string& environment_name)
    : contents_(std::make_unique<Contents>(
          resolve(folder), Variables(parameters, reads_environment), environment_name)) {}
Project::Project(Project&&) noexcept = default;
Project::~Project() = default;

const fs::path& Project::folder() const { return contents_->folder; }
const std::string& Project::environment_name() const { return contents_->environment_name; }
const fs::path& Project::output_folder() const { return contents_->output_folder; }

Strings Project::connection_names() const { return contents_->connections.names(); }
Strings Project::transform_names() const { return contents_->transform_order; }
Strings Project::dictionary_names() const { return contents_->dictionaries.names(); }

Strings Project::job_names() const { return contents_->jobs.names(); }

const Connection& Project::connection(const std::string& name) const {
  if (name.empty()) return contents_->embedded;
  return contents_->connections.at(name, Error::Cause::Usage).get();
}

const Transform& Project::transform(const std::string& name) const {
  if (has(contents_->mirrors.names(), name)) return contents_->mirrors.at(name).get();
  return contents_->transforms.at(name, Error::Cause::Usage).get();
}

const Dictionary& Project::dictionary(const std::string& name) const {
  return contents_->dictionaries.at(name, Error::Cause::Usage).get();
}

const JobDefinition& Project::job(const std::string& name) const {
  return contents_->jobs.at(name, Error::Cause::Usage).get();
}

const EngineSite& Project::engine() const { return contents_->engine.get(); }
const Serve& Project::serve() const { return contents_->serve.get(); }
const std::vector<Publish>& Project::publishes() const { return contents_->publishes.get(); }
const std::vector<ScheduledRun>& Project::schedules() const { return contents_->schedules.get(); }
const std::vector<Alert>& Project::alerts() const { return contents_->alerts.get(); }

}  // namespace dimsmith
