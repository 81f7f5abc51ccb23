#pragma once

#include <string_view>

#include "base/text.h"

namespace dimsmith::kettle {

/// The WITH entries for those of these functions that `sql` calls. Each acts by its argument's
/// type, which only the engine knows.
///
/// - `caseless(x)`: text in lower case; any other value as it is.
/// - `collated(x)`: the same, without closing spaces and the accents of Latin letters.
/// - `kettle_text(x, zone)`: the value as Kettle writes it without a mask.
/// - `unpadded(x)`: text without closing spaces; any other value as it is.
Strings functions_called_in(std::string_view sql);

}  // namespace dimsmith::kettle
