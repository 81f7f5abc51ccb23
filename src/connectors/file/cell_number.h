#pragma once

#include <string>
#include <string_view>

namespace dimsmith {

/// A workbook's number, with what tells its meaning.
struct CellNumber {
  std::string_view stored;
  std::string_view format;
  bool is_computed = false;
  bool counts_from_1904 = false;
};

struct CellText {
  std::string text;
  bool has_fraction = false;  ///< It is a number with a point.
};

/// The date or time that the format makes of the number, or else the number with all its digits.
CellText spell_cell(const CellNumber& number);

}  // namespace dimsmith
