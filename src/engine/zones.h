#pragma once

#include <string>

#include "base/time.h"
#include "data/type.h"

/// SQL about times that the engine's own functions would clamp or misplace.
namespace dimsmith {

std::string engine_name_of(const Zone& zone);

/// Reads a UTC date-time's clock as `zone`'s, by the rules of Zone::to_instant.
std::string from_zone(const std::string& value, const Type& type, const Zone& zone);
/// A date, or a text with a date-time in `zone` or with a `Z`, as the text of that time in UTC.
std::string as_utc_text(const std::string& value, const Type& to, const Zone& zone);
/// The Date32 that many days after 1970-01-01, also before 1900 and after 2299.
std::string date_of_day(const std::string& day);

}  // namespace dimsmith
