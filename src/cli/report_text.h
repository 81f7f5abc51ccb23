#pragma once

#include <string>

#include "cli/console.h"
#include "pipeline/job_run.h"
#include "pipeline/report.h"

/// How reports read, for people and under --json.
namespace dimsmith::cli {

std::string_view name_of(PublishStatus status);

/// Whole lines, for one that did not fail.
std::string to_text(const TransformReport& report);
std::string to_text(const DictionaryReport& report);
/// Of SQL, or of a test.
std::string to_text(const StepReport& report);
/// "599 rows read, 1 inserted, ...".
std::string to_text(const Counts& counts);

Json to_json(const TransformReport& report);
Json to_json(const DictionaryReport& report);
Json to_json(const StepReport& report);
Json to_json(const Counts& counts);
/// Adds "error" unless that is empty.
Json with_error(Json object, const std::string& error);

}  // namespace dimsmith::cli
