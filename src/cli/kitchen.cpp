#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/log.h"
#include "base/machine_zone.h"
#include "base/secrets.h"
#include "cli/console.h"
#include "cli/job_running.h"
#include "cli/kettle_flags.h"
#include "cli/kettle_log.h"
#include "connectors/registry.h"
#include "convert/kettle/job.h"

/// `kitchen` and `pan`: convert into a private folder, run that project's job, and remove it.
namespace dimsmith::cli {
namespace {

constexpr auto kUnexpected = static_cast<Exit>(2);
constexpr auto kCannotStart = static_cast<Exit>(3);
constexpr auto kVersionShown = static_cast<Exit>(6);
constexpr auto kNothingRun = static_cast<Exit>(7);
constexpr auto kBadFlag = static_cast<Exit>(8);
constexpr auto kUsageShown = static_cast<Exit>(9);

bool is_secret_name(const std::string& name) {
  return contains(to_lower(name), "pass") || contains(to_lower(name), "pwd");
}

/// Each -DNAME=VALUE that Kettle's scripts would hand to the JVM, where it is a variable.
kettle::Assignments java_properties() {
  kettle::Assignments found;
  const char* options = std::getenv("PENTAHO_DI_JAVA_OPTIONS");
  for (const std::string& word : split(options == nullptr ? "" : options, ' ')) {
    const size_t equals = word.find('=');
    if (word.starts_with("-D") && equals != std::string::npos) {
      found[word.substr(2, equals - 2)] = word.substr(equals + 1);
    }
  }
  return found;
}

std::string zone_of(const kettle::Assignments& properties) {
  const auto stated = properties.find("user.timezone");
  if (stated == properties.end()) return machine_zone();
  if (!Zone::find(stated->second)) fail("there is no time zone {}", show_value(stated->second));
  return stated->second == "UTC" ? "" : stated->second;
}

void list_parameters(const kettle::Xml& root, const KettleFlags& flags) {
  const kettle::Xml holder = root.child("info").exists() ? root.child("info") : root;
  for (const kettle::Xml& parameter : holder.all("parameters/parameter")) {
    const std::string name = parameter.text("name");
    const auto shown = [&](const std::string& value) {
      const bool is_secret = is_secret_name(name) || value.starts_with("Encrypted ");
      return is_secret && !value.empty() ? "***" : value;
    };
    print(fmt::format("Parameter: {}={}, default={} : {}\n", name,
                      shown(flags.parameters.contains(name) ? flags.parameters.at(name) : ""),
                      shown(parameter.text("default_value")), parameter.text("description")));
  }
}

bool reaches_all_servers(const Project& project) {
  Attempted reaching;
  for (const std::string& name : project.connection_names()) {
    reaching.attempt([&] {
      if (project.connection(name).scheme != "sqlite") open_source(project.connection(name));
    });
  }
  return reaching.error.empty();
}

class KettleRun {
 public:
  KettleRun(Invocation& invocation, bool is_pan) : invocation_(invocation), is_pan_(is_pan) {}

  Exit run() {
    try {
      return run_or_throw();
    } catch (const std::exception& failure) {
      print_error(failure.what(), invocation_.json());
      return failure_code_;
    }
  }

 private:
  Exit run_or_throw() {
    const Strings words = std::exchange(invocation_.arguments, {});
    if (words.empty() || has(words, "--help")) {
      print(kettle_usage(is_pan_));
      return words.empty() ? kUsageShown : Exit::Done;
    }
    failure_code_ = is_pan_ ? kBadFlag : kNothingRun;
    KettleFlags flags(words, is_pan_);
    flags.parameters.merge(invocation_.parameters());
    if (flags.is_on("version")) {
      print(version_line());
      if (words.size() == 1) return kVersionShown;
    }

    failure_code_ = kUnexpected;
    const kettle::Assignments properties = java_properties();
    const std::string zone = zone_of(properties);
    const fs::path file = invocation_.folder() / flags.value("initialDir") /
                          (flags.value("file").starts_with("file:") ? flags.value("file").substr(5)
                                                                    : flags.value("file"));
    if (!flags.is_on("listparam")) {
      log_as_kettle(flags.value("level"),
                    flags.value(flags.value("logfile").empty() ? "log" : "logfile"),
                    Zone::find(zone).value_or(Zone()), invocation_.json());
    }

    failure_code_ = kNothingRun;
    check(flags);
    failure_code_ = is_pan_ ? Exit::Failed : kNothingRun;
    const kettle::Xml root = with_context(flags.value("file"), [&] {
      return kettle::Xml::open(file.lexically_normal(), is_pan_ ? "transformation" : "job");
    });
    if (flags.is_on("listparam")) {
      list_parameters(root, flags);
      return kNothingRun;
    }
    return convert_and_run(file.lexically_normal(), root, flags, properties, zone);
  }

  void check(const KettleFlags& flags) const {
    if (const Strings found = flags.repository_flags(); !found.empty()) {
      fail(
          "{}: Kettle's repositories and exports are not supported; save the {} as a file, and "
          "give "
          "-file",
          join(found), is_pan_ ? "transformation" : "job");
    }
    for (const std::string& word : flags.other_words) {
      if (!word.starts_with('-')) continue;
      log::warn("{} is no flag of {}", show_value(word.substr(0, word.find_first_of("=:"))),
                is_pan_ ? "pan" : "kitchen");
    }
    if (flags.value("file").empty()) fail("there is nothing to run; give -file=FILE");
  }

  Exit convert_and_run(const fs::path& file, const kettle::Xml& root, const KettleFlags& flags,
                       const kettle::Assignments& properties, const std::string& zone) {
    const Exit bad_file = std::exchange(failure_code_, kUnexpected);
    const fs::path folder = scratch_until_finish();
    failure_code_ = bad_file;
    NewProject project({.folder = folder, .path_map = flags.path_map, .timezone = zone});
    kettle::Scope outer(project, kettle::Scope::Mode::Paste);
    for (const auto& [name, value] : properties) {
      if (!outer.is_set(name)) outer.set(name, value);
    }
    const std::string job = with_context(flags.value("file"), [&] {
      return (is_pan_ ? kettle::convert_as_job : kettle::convert_job)(file, outer, flags.parameters,
                                                                      project);
    });
    project.write();
    for (const std::string& note : project.notes()) log::info("note: {}", note);

    failure_code_ = kUnexpected;
    invocation_.arguments = {job};
    invocation_.reads_environment = false;
    invocation_.options["directory"] = {folder};
    // Kettle empties a table whether or not there are rows for it.
    invocation_.options["allow-emptying"] = {""};
    Strings& parameters = invocation_.options["param"];
    for (const auto& [name, value] : flags.parameters) parameters.push_back(name + "=" + value);
    for (const auto& [name, value] : project.secrets()) {
      // Not before now: refusals quote no password, and stars in their paths would give one away.
      register_secret(value);
      parameters.push_back(name + "=" + value);
    }
    if (run_job(invocation_, job, false) == Exit::Done) return Exit::Done;
    if (!is_pan_) return Exit::Failed;
    if (!reaches_all_servers(invocation_.project())) return kCannotStart;
    const std::string code =
        outer.enter(file, root, flags.parameters).paste("${KETTLE_TRANS_PAN_JVM_EXIT_CODE}");
    return static_cast<Exit>(parse_number<int>(code).value_or(1));
  }

  Invocation& invocation_;
  bool is_pan_;
  Exit failure_code_ = kUnexpected;  ///< Of a failure at this point.
};

}  // namespace

extern const Command kKitchen{
    .name = "kitchen",
    .arguments = "-file=JOB.kjb",
    .summary = "runs a Kettle job, with the flags and exit codes of kitchen.sh",
    .run = [](Invocation& invocation) { return KettleRun(invocation, false).run(); },
    .has_own_flags = true,
};

extern const Command kPan{
    .name = "pan",
    .arguments = "-file=FILE.ktr",
    .summary = "runs a Kettle transformation, with the flags and exit codes of pan.sh",
    .run = [](Invocation& invocation) { return KettleRun(invocation, true).run(); },
    .has_own_flags = true,
};

}  // namespace dimsmith::cli
