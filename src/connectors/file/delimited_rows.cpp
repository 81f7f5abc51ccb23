#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "connectors/file/header.h"
#include "connectors/file/text_file.h"
#include "connectors/file/text_rows.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Databases write TSV with backslash escapes, and spreadsheets with CSV's quotes. A spreadsheet's
/// shows in a backslash that starts no escape, or in quotes put where only CSV needs them.
bool is_spreadsheet_tsv(Engine& engine, const TextFile& file) {
  if (!file.has_quote_or_backslash()) return false;
  if (file.head().starts_with('"')) return true;
  const auto any_line = [](const char* pattern) {
    return fmt::format("max(match(line, {}))", sql::text(pattern));
  };
  const std::string bad_escape =
      any_line(R"re(^([^\\]|\\[\\0abfnrtvN'"\t])*\\[^\\0abfnrtvN'"\t])re");
  const std::string doubled_quote = any_line(R"re((^|\t)"[^"\t]*""([^"\t]|"")*"(\t|\r?$))re");
  const std::string quoted_separator =
      any_line(R"re((^|\t)"([^"\t]*[,;][^"\t]*"(\t|\r?$)|[^"]*(\t|$)))re");
  const std::string select = fmt::format(
      "SELECT {} OR {} OR ({} AND NOT {}) FROM {}", bad_escape, doubled_quote, quoted_separator,
      any_line(R"(\\)"), engine.read_file(file.path(), "LineAsString", "line String"));
  return engine.texts(select).at(0).at(0) == "1";
}

class DelimitedRows : public TextRows {
 public:
  DelimitedRows(Engine& engine, const Source& source, bool is_tsv, const Strings& declared)
      : engine_(engine),
        file_(engine, source.file, source.text.encoding, "\n" + end_mark_),
        header_(find_header(file_, source.text, is_tsv ? '\t' : ',', declared)),
        escaped_(is_tsv && header_.delimiter == '\t' && contains(file_.head(), "\n") &&
                 !is_spreadsheet_tsv(engine, file_)) {
    for (size_t i = 0; i < header_.names.size(); ++i) {
      if (header_.names[i].empty()) continue;
      columns_.push_back(
          {.name = header_.names[i], .null_is_empty = !escaped_, .delimiter = header_.delimiter});
      needed_ = i + 1;
    }
    if (header_.below_title) {
      log::info("{}: taking line {} for the header, and the text above it for a title",
                source.file.string(), header_.last_line);
    }
    if (header_.end > 0) file_.blank_out(header_.end);
    values_.resize(columns_.size());
    cells_.resize(header_.names.size() + 1);
  }

  void start() override {
    Strings structure;
    for (size_t i = 0; i < cells_.size(); ++i) {
      // The engine would drop a row's extra cells and make up its missing ones. One more column
      // and these defaults show both.
      const bool may_lack = i + 1 == needed_ || i + 1 == cells_.size();
      structure.push_back(fmt::format("c{} Nullable(String){}", i,
                                      may_lack ? " DEFAULT " + sql::text(absent_) : ""));
    }
    stop();
    const std::string rows =
        engine_.read_file(file_.path(), escaped_ ? "TSV" : "CSV", join(structure));
    cursor_.emplace(engine_, "SELECT * FROM " + rows, settings(), cells_.size());
    next_line_ = header_.last_line;
  }

  void stop() override { cursor_.reset(); }

  bool next() override {
    for (fetch(); cells_[0] != end_mark_; fetch()) {
      if (!is_blank() && !repeats_header()) {
        take_values();
        return true;
      }
    }
    stop();
    return false;
  }

  std::string_view place_unit() const override { return "line"; }

 private:
  std::string settings() const {
    const std::string common = fmt::format(
        "input_format_{0}_detect_header = 0, "
        "input_format_{0}_allow_variable_number_of_columns = 1, "
        "input_format_{0}_empty_as_default = 0",
        escaped_ ? "tsv" : "csv");
    if (escaped_) return common + ", input_format_tsv_crlf_end_of_line = 1";
    // Parallel parsing splits a file by counting quotes, which an inch mark throws off.
    return fmt::format(
        "{}, format_csv_delimiter = {}, format_csv_null_representation = '', "
        "input_format_csv_trim_whitespaces = {}, input_format_csv_allow_cr_end_of_line = 1, "
        "input_format_csv_allow_whitespace_or_tab_as_delimiter = {}, "
        "input_format_parallel_parsing = 0",
        common, sql::text({&header_.delimiter, 1}), header_.padded, !header_.padded);
  }

  void fetch() {
    try {
      if (!cursor_->next()) fail("line {}: it ends inside an escape or a quote", place_);
    } catch (const Error& error) {
      const ParseFailure failure(error.what());
      if (!failure.row) fail("{}", failure.reason);
      fail("row {} below the header: {} ({})", *failure.row - 1,
           escaped_ ? "it is not valid TSV"
                    : "text follows a closing quote, so a quote is not closed or not doubled",
           failure.reason);
    }
    place_ = next_line_++;
    for (size_t i = 0; i < cells_.size(); ++i) {
      cells_[i] = cursor_->value(i);
      if (!escaped_ && cells_[i] && file_.has_quote_or_backslash()) count_lines(i);
    }
  }

  void count_lines(size_t cell) {
    const std::string_view text = *cells_[cell];
    if (text.find('\n') == std::string_view::npos) return;
    // The engine takes the end of the file for a closing quote, and so swallows our mark.
    if (text.ends_with(end_mark_)) {
      fail("line {}: the quote before {} is never closed", next_line_ - 1,
           show_value(text.substr(0, text.find_first_of("\r\n"))));
    }
    next_line_ += std::ranges::count(text, '\n');
  }

  bool is_empty(const std::optional<std::string_view>& cell) const {
    return !cell || trim(*cell).empty() || *cell == absent_;
  }

  bool is_blank() const {
    return std::ranges::all_of(cells_, [&](const auto& cell) { return is_empty(cell); });
  }

  bool repeats_header() const {
    for (size_t i = 0; i < needed_; ++i) {
      if (trim(cells_[i].value_or("")) != header_.names[i]) return false;
    }
    return needed_ > 1;
  }

  void take_values() {
    if (cells_[needed_ - 1] == absent_) {
      fail(
          "line {}: the row that starts with {} has too few fields for the {} of the header on "
          "line {}",
          place_, show_value(cells_[0].value_or("")), count_of(needed_, "column"),
          header_.last_line);
    }
    auto value = values_.begin();
    for (size_t i = 0; i < cells_.size(); ++i) {
      const bool is_extra = i == header_.names.size();
      if (!is_extra && !header_.names[i].empty()) {
        *value++ = cells_[i];
      } else if (is_extra ? cells_[i] != absent_ : !is_empty(cells_[i])) {
        fail(
            "line {}: field {}, {}, has no column in the header on line {}; quote a value that "
            "holds the delimiter, or state skip-rows if that line is a title",
            place_, i + 1, show_value(cells_[i].value_or("")), header_.last_line);
      }
    }
  }

  Engine& engine_;
  /// Texts that no file holds.
  const std::string end_mark_ = random_hex(8);
  const std::string absent_ = random_hex(7);
  TextFile file_;
  Header header_;
  bool escaped_;
  size_t needed_ = 0;  ///< The cells up to the last one with a name.
  std::optional<TextCursor> cursor_;
  std::vector<std::optional<std::string_view>> cells_;
  uint64_t next_line_ = 0;
};

}  // namespace

std::unique_ptr<TextRows> open_delimited(Engine& engine, const Source& source, bool is_tsv,
                                         const Strings& declared) {
  return std::make_unique<DelimitedRows>(engine, source, is_tsv, declared);
}

}  // namespace dimsmith
