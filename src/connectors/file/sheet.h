#pragma once

#include <set>

#include "connectors/file/unpack.h"

namespace dimsmith {

/// Gives a sheet of an xlsx file as CSV, with a record for each of its rows. Dates are in ISO form,
/// and numbers have `decimal` for their mark, or a point. An empty `sheet` is the only visible one
/// with a table, or else with any values. Returns the columns, counted from 0, in which a number
/// has a fraction.
std::set<size_t> write_sheet_as_csv(const fs::path& file, const std::string& sheet, char decimal,
                                    const TakeBytes& take);

}  // namespace dimsmith
