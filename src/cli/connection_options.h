#pragma once

#include <vector>

#include "cli/command.h"

namespace dimsmith::cli {

/// `--on` and the options that go with a URL in it, then `others`.
std::vector<Option> with_connection_options(const std::vector<Option>& others = {});

/// The connection that `--on` names. For a URL no project is read. Mistakes, and a missing `--on`,
/// are Errors of cause Usage.
Connection chosen_connection(Invocation& invocation);

}  // namespace dimsmith::cli
