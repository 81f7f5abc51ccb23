#pragma once

#include <vector>

#include "cli/command.h"

namespace dimsmith::cli {

/// Holds the password of a URL on the command line.
constexpr const char* kPasswordVariable = "DIMSMITH_PASSWORD";

/// `options`, then those that go with a URL.
std::vector<Option> with_url_options(std::vector<Option> options);
/// The connection of the URL in that option. Mistakes are Errors of cause Usage.
Connection connection_at_url(const Invocation& invocation, const std::string& option);

/// `--on` and the options that go with a URL in it, then `others`.
std::vector<Option> with_connection_options(const std::vector<Option>& others = {});

/// The connection that `--on` names. For a URL no project is read. Mistakes, and a missing `--on`,
/// are Errors of cause Usage.
Connection chosen_connection(Invocation& invocation);

}  // namespace dimsmith::cli
