#pragma once

#include "cli/command.h"

namespace dimsmith::cli {

constexpr Option kAtOption{"at", "TIME",
                           "the load time (default: now), in UTC unless it has an offset"};
constexpr Option kAllowDeletesOption{"allow-deletes", "",
                                     "lets this run close many keys, or empty a dictionary"};
constexpr Option kAllowDropOption{"allow-drop", "", "lets this run remove a live attribute"};
constexpr Option kAdoptOption{"adopt", "", "takes over a dictionary that another config defines"};

/// What the command's arguments name, or everything if there are none. A transform brings its
/// dictionaries, and a dictionary its transform.
struct Selection {
  Strings transforms;
  Strings dictionaries;

  static Selection of(Invocation& invocation);
};

/// --at, or now.
Micros load_time(const Invocation& invocation);

/// Loads the transforms, publishes the dictionaries, and prints what happened.
Exit load_and_publish(Invocation& invocation, const Selection& selection);

}  // namespace dimsmith::cli
