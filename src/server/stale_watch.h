#pragma once

#include "project/project.h"

namespace dimsmith {

/// Puts a notice into the outbox of each alert for whatever has gone stale by `time`, once for each
/// spell. What never succeeded counts from the first call that saw it. One call at a time, among
/// all processes.
void notice_stale(const Project& project, Micros time);

}  // namespace dimsmith
