#pragma once

#include "convert/new_project.h"

namespace dimsmith {

/// The `.properties` of Kafka Connect's JDBC sink: a transform for each table that it fills.
void convert_jdbc_sink(const fs::path& file, NewProject& project);

}  // namespace dimsmith
