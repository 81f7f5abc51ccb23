#pragma once

#include "cli/command.h"
#include "cli/progress.h"
#include "pipeline/load.h"
#include "pipeline/publish.h"

namespace dimsmith::cli {

constexpr Option kAtOption{"at", "TIME",
                           "the load time (default: now), in UTC unless it has an offset"};
constexpr Option kAllowDeletesOption{"allow-deletes", "",
                                     "lets this run close many keys, or empty a dictionary"};
constexpr Option kJobsOption{
    "jobs", "N", "how many transforms run side by side (default: the cores, at most 4)"};
constexpr Option kMemoryLimitOption{"memory-limit", "SIZE",
                                    "spills to disk to stay within that, such as 2GB"};
constexpr Option kFullOption{"full", "", "reads all rows of incremental sources"};
constexpr Option kAllowGapsOption{"allow-gaps", "",
                                  "goes on in a topic whose next messages are gone"};
constexpr Option kAllowDropOption{"allow-drop", "", "lets this run remove a live attribute"};
constexpr Option kAdoptOption{"adopt", "", "takes over a dictionary that another config defines"};
constexpr Option kPruneOption{"prune", "",
                              "removes published dictionaries that the project no longer defines"};

/// What the command's arguments name, or everything if there are none. A transform brings its
/// dictionaries, a dictionary its transform, and a job all that it may run.
struct Selection {
  Strings transforms;
  Strings dictionaries;
  bool leftovers = false;  ///< Also what is published and no longer defined.
  Strings jobs;

  static Selection of(const Project& project, Strings names);
  static Selection of(Invocation& invocation) {
    return of(invocation.project(), invocation.arguments);
  }
};

/// Also puts --memory-limit into force, so call it before the engine is used.
RunOptions run_options(Invocation& invocation, RunOptions::Depth depth);

PublishOptions publish_options(const Invocation& invocation);

/// Publishes, or plans, each whose transform has not failed.
void publish_all(Workspace& workspace, const Strings& dictionaries, const PublishOptions& options,
                 Progress& progress, decltype(publish_dictionary) step = publish_dictionary);

/// Names, or removes, the dictionaries that are published and no longer defined.
void tend_leftovers(const Project& project, bool prune, Progress& progress);

/// Loads the transforms, publishes the dictionaries, and prints what happened.
Exit load_and_publish(Invocation& invocation, const Selection& selection);

}  // namespace dimsmith::cli
