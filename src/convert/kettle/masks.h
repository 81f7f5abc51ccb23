#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "convert/kettle/values.h"

/// Java's date and number masks. Each function throws for a mask that it cannot translate.
namespace dimsmith::kettle {

/// The same date mask for ClickHouse's ...InJodaSyntax functions. Names are English.
std::string joda_mask(const std::string& mask);
/// The reading of a clock that `text` spells.
Micros parse_date(const std::string& text, const std::string& mask);

/// SQL that writes a number.
std::string number_as_text(const Value& number, const Format& format);
/// `text` with a point for its decimal mark, and no marks between groups of digits.
std::string plain_number(std::string text, const Format& format);
/// SQL that does the same.
std::string plain_number_sql(std::string sql, const Format& format);

}  // namespace dimsmith::kettle
