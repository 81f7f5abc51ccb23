#include "connectors/file/header.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "base/error.h"
#include "connectors/file/spelling.h"

namespace dimsmith {
namespace {

bool is_filled(const std::string& cell) { return !trim(cell).empty(); }

bool is_number_or_date(const std::string& cell) {
  std::string buffer;
  return spelling::read_number(trim(cell), '.', buffer) ||
         spelling::read_number(trim(cell), ',', buffer) ||
         spelling::to_iso_time(trim(cell), DateOrder::DayFirst, buffer);
}

struct Record {
  Strings cells = {""};
  size_t last_line = 0;
  size_t start = 0;  ///< Of the first record only.
  size_t end = 0;
  bool below_title = false;
  size_t unclosed_on_line = 0;

  size_t filled() const { return std::ranges::count_if(cells, is_filled); }
  /// The cells up to the last filled one.
  size_t extent() const {
    return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), is_filled);
  }
  bool has_data() const { return std::ranges::any_of(cells, is_number_or_date); }
  bool has_name(const std::string& name) const {
    return std::ranges::any_of(
        cells, [&](const std::string& cell) { return equals_ignoring_case(trim(cell), name); });
  }
};

using Records = std::vector<Record>;

/// The first records after line `skipped`, split just well enough to see their shape.
Records peek(const TextFile& file, char delimiter, size_t skipped, bool is_sheet) {
  constexpr size_t kFilledRecords = 40;
  const std::string_view text = file.head();
  Records records(1);
  bool in_quotes = false;
  size_t filled = 0;
  for (size_t at = 0, line = 1; at < text.size() && filled < kFilledRecords; ++at) {
    const char c = text[at];
    const char following = at + 1 < text.size() ? text[at + 1] : '\0';
    const bool ends_line = c == '\n' || (c == '\r' && following != '\n');
    Record& record = records.back();
    std::string& cell = record.cells.back();
    record.last_line = line;
    record.end = at + 1;
    if (is_sheet && c == '"' && record.last_line <= skipped) in_quotes = !in_quotes;
    if (ends_line && !(is_sheet && in_quotes)) ++line;
    if (record.last_line <= skipped) {
      record.start = at + 1;
      continue;
    }
    if (in_quotes && c == '"') {
      in_quotes = following == '"';
      if (in_quotes) cell += text[++at];
      if (!in_quotes) record.unclosed_on_line = 0;
    } else if (in_quotes || (c != '"' && c != delimiter && !ends_line) ||
               (c == '"' && is_filled(cell))) {
      cell += c;
    } else if (c == '"') {
      in_quotes = true;
      record.unclosed_on_line = line;
    } else if (c == delimiter) {
      record.cells.emplace_back();
    } else {
      filled += record.filled() > 0 ? 1 : 0;
      records.emplace_back();
    }
  }
  if (!file.head_is_all() && records.size() > 1) records.pop_back();
  return records;
}

/// Whether the records above `candidate` are a title, and not a header with a broken row below.
bool is_below_title(const Records& records, size_t candidate) {
  const std::span<const Record> above(records.data(), candidate);
  const Record& header = records[candidate];
  if (header.filled() < 2 || is_number_or_date(header.cells[0])) return false;
  const auto is_note = [](const Record& record) {
    return record.filled() < 2 || record.cells[0].starts_with('#');
  };
  // A stray delimiter makes a row one cell wider than its header, so a title must be narrower yet.
  const auto fits_title = [&](const Record& record) {
    const bool is_labelled = is_note(record) || trim(record.cells[0]).ends_with(':');
    return record.extent() + (is_labelled ? 0 : 1) < header.extent() &&
           (is_note(record) || !is_number_or_date(record.cells[0]));
  };
  if (!std::ranges::all_of(above, fits_title)) return false;
  const bool set_off = above.back().filled() == 0 || above.back().cells[0].starts_with('#');
  if (std::ranges::all_of(above, is_note) && (set_off || above.back().cells.size() > 1))
    return true;
  const std::span<const Record> below(records.begin() + std::ssize(above) + 1, records.end());
  const auto is_row = [&](const Record& record) {
    return record.cells.size() >= header.extent() && (set_off || record.has_data());
  };
  return !header.has_data() && std::ranges::any_of(below, is_row);
}

/// Drops the records above the header, and the blank ones below.
void drop_title(Records& records, const Strings& declared, bool may_have_title) {
  const auto is_blank = [](const Record& record) { return record.filled() == 0; };
  const auto has_declared = [&](const Record& record) {
    return !declared.empty() && std::ranges::all_of(declared, [&](const std::string& name) {
      return record.has_name(name);
    });
  };
  records.erase(records.begin(), std::ranges::find_if_not(records, is_blank));
  size_t header = 0;
  for (size_t i = 1; may_have_title && i < records.size() && !has_declared(records[header]); ++i) {
    if (has_declared(records[i]) || is_below_title(records, i)) header = i;
  }
  records.erase(records.begin(), records.begin() + static_cast<ptrdiff_t>(header));
  if (header > 0) records[0].below_title = true;
  std::erase_if(records, is_blank);
}

/// Higher for the delimiter that makes the better table of the records.
std::tuple<bool, size_t, size_t> regularity(const Records& records) {
  if (records.empty()) return {};
  const size_t width = records[0].cells.size();
  const auto alike = std::ranges::count_if(
      records, [&](const Record& record) { return record.cells.size() == width; });
  return {width > 1, alike, width};
}

Strings names_in(const Records& records) {
  Strings names = spell_each(records[0].cells, trim);
  const std::span<const Record> rows(records.begin() + 1, records.end());
  // Some programs end each row with a delimiter, but not the header.
  const auto ends_in_delimiter = [&](const Record& row) {
    return row.cells.size() == names.size() + 1 && row.extent() <= names.size();
  };
  if (!rows.empty() && std::ranges::all_of(rows, ends_in_delimiter)) names.emplace_back();
  for (size_t i = 0; i < records[0].extent(); ++i) {
    const auto fills = [&](const Record& row) {
      return i < row.cells.size() && is_filled(row.cells[i]);
    };
    if (names[i].empty() && std::ranges::any_of(rows, fills))
      names[i] = fmt::format("column{}", i + 1);
  }
  return names;
}

bool is_padded(const Record& record) {
  const auto shows_padding = [](const std::string& cell) {
    const bool needed_quotes = cell.find_first_of(",;|\"\n") != std::string::npos;
    return cell.starts_with(' ') || !is_filled(cell) || needed_quotes;
  };
  return std::all_of(record.cells.begin() + 1, record.cells.end(), shows_padding);
}

/// The delimiter that a first line `sep=;` gives to Excel, or 0.
char announced_delimiter(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  return text.size() > 4 && to_lower(text.substr(0, 4)) == "sep=" ? text[4] : '\0';
}

/// The columns of a file without a header, by the first delimiter that gives it enough of them.
Header name_columns(const TextFile& file, const std::string& delimiters, size_t skipped,
                    bool is_sheet, const Strings& declared, bool by_position) {
  Header header{.delimiter = delimiters[0], .last_line = skipped};
  size_t width = 0;
  for (const char delimiter : delimiters) {
    const Records records = peek(file, delimiter, skipped, is_sheet);
    header.end = records[0].start;
    const auto first = std::ranges::find_if(records, &Record::filled);
    const size_t found = first == records.end() ? 0 : first->cells.size();
    const bool fits = by_position ? found == declared.size() : found > 1;
    if (fits || width == 0) width = found;
    if (!fits) continue;
    header.delimiter = delimiter;
    break;
  }
  if (header.end == file.head().size() && !file.head_is_all()) {
    fail("skip-rows reaches beyond its first {} bytes", header.end);
  }
  if (by_position || width == declared.size()) {
    header.names = declared;
    return header;
  }
  for (size_t i = 1; i <= width; ++i) header.names.push_back(fmt::format("column{}", i));
  return header;
}

}  // namespace

Header find_header(const TextFile& file, const TextOptions& options, char usual,
                   const Strings& declared, bool by_position) {
  const bool is_sheet = usual == 0;
  const char announced = is_sheet ? '\0' : announced_delimiter(file.head());
  const char stated = is_sheet ? ',' : options.delimiter != 0 ? options.delimiter : announced;
  const std::string candidates = stated != 0 ? std::string{stated} : usual + std::string(",;\t|");
  const size_t skipped = options.skip_rows.value_or(announced != 0 ? 1 : 0);
  if (!options.has_header) {
    return name_columns(file, candidates, skipped, is_sheet, declared, by_position);
  }
  Header header{.delimiter = candidates[0]};
  Records best;
  for (const char& delimiter : candidates) {
    Records records = peek(file, delimiter, skipped, is_sheet);
    if (!file.head_is_all() && records[0].end == file.head().size()) records.clear();
    drop_title(records, declared, !options.skip_rows);
    if (&delimiter != candidates.data() &&
        (!std::get<0>(regularity(records)) || regularity(records) <= regularity(best))) {
      continue;
    }
    best = std::move(records);
    header.delimiter = delimiter;
  }
  if (best.empty()) {
    if (!file.head_is_all()) fail("found no header in its first {} bytes", file.head().size());
    return header;
  }
  if (const size_t line = best[0].unclosed_on_line; line != 0) {
    fail("line {}: a quote in the header is never closed", line);
  }
  header.last_line = best[0].last_line;
  header.end = best[0].end;
  header.names = names_in(best);
  header.padded = !is_sheet && header.delimiter != '\t' && best[0].filled() > 1 &&
                  best[0].cells[1].starts_with(' ') && std::ranges::all_of(best, is_padded);
  header.below_title = best[0].below_title;
  with_context(fmt::format("{} {}", is_sheet ? "row" : "line", header.last_line), [&] {
    for (const std::string& name : header.names) {
      if (!is_utf8(name)) refuse_bytes(name, "the header");
    }
    if (!options.skip_rows && is_number_or_date(best[0].cells[0]) &&
        !has(declared, header.names[0])) {
      fail(
          "the header starts with {}, which looks like a value; state header=\"false\" if it has "
          "none, or skip-rows=\"{}\" if these are the names",
          show_value(header.names[0]), header.last_line - 1);
    }
  });
  return header;
}

}  // namespace dimsmith
