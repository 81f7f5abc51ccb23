#include "connectors/file/sheet.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/file/cell_number.h"
#include "connectors/file/workbook.h"
#include "data/schema.h"

namespace dimsmith {
namespace {

constexpr size_t kMostRows = 1'048'576;
constexpr size_t kMostColumns = 16'384;
constexpr size_t kMostCells = 200'000'000;

/// Row and column are counted from 0.
using TakeCell = std::function<void(size_t row, size_t column, const CellText&)>;

/// Walks the cells of a sheet that have a value, in order.
class Cells {
 public:
  Cells(const Workbook& book, const TakeCell& take) : book_(book), take_(take) {}

  void open(const XmlTag& tag) {
    if (tag.name == "row") {
      row_ = advance(row_, parse_number<size_t>(tag["r"]).value_or(0), kMostRows);
      column_ = 0;
    } else if (tag.name == "c") {
      size_t stated = 0;
      for (const char c : tag["r"].substr(0, 4)) {
        if (c >= 'A' && c <= 'Z') stated = stated * 26 + (c - 'A' + 1);
      }
      column_ = advance(column_, stated, kMostColumns);
      cell_ = {.name = std::string(tag["r"]),
               .kind = std::string(tag["t"]),
               .format = book_.number_format(tag["s"])};
    } else {
      cell_.is_phonetic |= tag.name == "rPh";
    }
  }

  void close(std::string_view name, std::string_view text) {
    if (name == "c") {
      finish();
    } else if (name == "v") {
      cell_.value = text;
    } else if (name == "t" && !cell_.is_phonetic) {
      cell_.value += text;
      if (cell_.value.size() > Workbook::kMostCellBytes) fail("a cell is over 1 MB long");
    }
    cell_.is_computed |= name == "f";
    cell_.is_phonetic &= name != "rPh";
  }

 private:
  struct Cell {
    std::string name;
    std::string kind;
    std::string_view format;
    std::string value;
    bool is_computed = false;
    bool is_phonetic = false;
  };

  /// A row's or column's number, which a file may leave out.
  static size_t advance(size_t last, size_t stated, size_t most) {
    const size_t next = stated != 0 ? stated : last + 1;
    if (next <= last || next > most) fail("it is damaged (a cell is out of place)");
    return next;
  }

  void finish() const {
    const auto& [name, kind, format, value, is_computed, is_phonetic] = cell_;
    if (value.empty() && is_computed && kind != "str") {
      fail("cell {} has a formula but no result; open the file in a spreadsheet and save it", name);
    }
    if (value.empty() || row_ == 0 || column_ == 0) return;
    const CellText text =
        kind == "s"   ? CellText{std::string(book_.shared_text(value))}
        : kind == "b" ? CellText{value == "0" || value == "false" ? "false" : "true"}
        : kind.empty() || kind == "n"
            ? spell_cell({trim(value), format, is_computed, book_.counts_from_1904()})
            : CellText{unescape_cell_text(value)};
    if (!text.text.empty()) take_(row_ - 1, column_ - 1, text);
  }

  const Workbook& book_;
  const TakeCell& take_;
  size_t row_ = 0;
  size_t column_ = 0;
  Cell cell_;
};

void walk_cells(const Workbook& book, const Workbook::Sheet& sheet, const TakeCell& take) {
  Cells cells(book, take);
  book.walk(sheet.part, std::bind_front(&Cells::open, &cells),
            std::bind_front(&Cells::close, &cells));
}

enum class Content { Nothing, Notes, Table };

/// A table has a row of two values or more.
Content content_of(const Workbook& book, const Workbook::Sheet& sheet) {
  struct FoundTable : std::exception {};
  std::optional<size_t> last_row;
  try {
    walk_cells(book, sheet, [&](size_t row, size_t /*column*/, const CellText& /*cell*/) {
      if (std::exchange(last_row, row) == row) throw FoundTable();
    });
  } catch (const FoundTable&) {
    return Content::Table;
  }
  return last_row ? Content::Notes : Content::Nothing;
}

/// Null if no sheet has values.
const Workbook::Sheet* choose_sheet(const Workbook& book, const std::string& name) {
  if (!name.empty()) {
    if (const Workbook::Sheet* sheet = find_named(book.sheets(), name)) return sheet;
    fail("it has no sheet {}; it has {}", show_value(name),
         join(spell_each(names_of(book.sheets()), show_value)));
  }
  const Workbook::Sheet* chosen = nullptr;
  Strings names;
  std::pair<bool, Content> best;
  for (const Workbook::Sheet& sheet : book.sheets()) {
    const std::pair rank(!sheet.hidden, content_of(book, sheet));
    if (rank.second == Content::Nothing || rank < best) continue;
    if (std::exchange(best, rank) < rank) names.clear();
    chosen = &sheet;
    names.push_back(show_value(sheet.name));
  }
  if (names.size() > 1) {
    fail("it has values in the sheets {}; state which to read, such as sheet=\"{}\"", join(names),
         names[0].substr(1, names[0].size() - 2));
  }
  return chosen;
}

}  // namespace

std::set<size_t> write_sheet_as_csv(const fs::path& file, const std::string& sheet, char decimal,
                                    const TakeBytes& take) {
  const Workbook book(file);
  const Workbook::Sheet* chosen = choose_sheet(book, sheet);
  std::set<size_t> has_fraction;
  if (chosen == nullptr) return has_fraction;

  size_t width = 0;
  walk_cells(book, *chosen, [&](size_t row, size_t column, const CellText& cell) {
    width = std::max(width, column + 1);
    if (row * width > kMostCells) fail("its values span over 200 million cells");
    if (cell.has_fraction) has_fraction.insert(column);
  });

  constexpr size_t kPiece = size_t{1} << 16U;
  std::string csv;
  size_t at_row = 0;
  size_t at_column = 0;
  const auto move_to = [&](size_t row, size_t column) {
    for (; at_row < row; ++at_row) {
      csv.append(width - 1 - std::exchange(at_column, 0), ',') += '\n';
      if (csv.size() > kPiece) take(std::exchange(csv, {}));
    }
    csv.append(column - std::exchange(at_column, column), ',');
  };
  walk_cells(book, *chosen, [&](size_t row, size_t column, const CellText& cell) {
    move_to(row, column);
    const std::string text =
        cell.has_fraction && decimal == ',' ? replace_all(cell.text, ".", ",") : cell.text;
    csv += text.find_first_of(",\"\r\n") == std::string::npos ? text : enclose(text, '"');
    if (csv.size() > kPiece) take(std::exchange(csv, {}));
  });
  if (width > 0) move_to(at_row + 1, 0);
  take(csv);
  return has_fraction;
}

}  // namespace dimsmith
