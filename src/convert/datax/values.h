#pragma once

#include <string>

#include "convert/datax/job_file.h"

/// The typed columns of the readers of files and streams.
namespace dimsmith::datax {

enum class ValueType { Text, Long, Double, Bool, Date };

ValueType type_of(const Field& column);

/// One of Java's date patterns that a file source reads. Throws for any other.
struct DatePattern {
  explicit DatePattern(const std::string& pattern);

  std::string order;  ///< As `date-format` takes it; empty if the year comes first.
  bool has_time = true;
};

/// ClickHouse SQL for a column's `value`.
std::string constant_of(const Field& column, const std::string& date_pattern,
                        const std::string& timezone);

}  // namespace dimsmith::datax
