#pragma once

#include <string_view>

#include "server/http_service.h"

/// One line of printable ASCII for each request. Nothing that could be a token is in it.
namespace dimsmith {

void log_access(const HttpRequest& request, const HttpOutcome& outcome);
void log_failure(const HttpRequest& request, std::string_view reason);

}  // namespace dimsmith
