#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "connectors/file/header.h"
#include "connectors/file/sheet.h"
#include "connectors/file/text_file.h"
#include "connectors/file/text_rows.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Databases write TSV with backslash escapes, and spreadsheets with CSV's quotes. A spreadsheet's
/// shows in a backslash that starts no escape, or in quotes put where only CSV needs them. Those
/// may also be a database's values, so they alone decide only for a source.
bool is_spreadsheet_tsv(Engine& engine, const TextFile& file, bool has_header,
                        const FileRules& rules) {
  if (!file.has_quote_or_backslash()) return false;
  if (has_header && file.head().starts_with('"')) return true;
  const auto any_line = [](const char* pattern) {
    return fmt::format("max(match(line, {}))", sql::text(pattern));
  };
  const std::string bad_escape =
      any_line(R"re(^([^\\]|\\[\\0abfnrtvN'"\t])*\\[^\\0abfnrtvN'"\t])re");
  const std::string doubled_quote = any_line(R"re((^|\t)"[^"\t]*""([^"\t]|"")*"(\t|\r?$))re");
  const std::string quoted_separator =
      any_line(R"re((^|\t)"([^"\t]*[,;][^"\t]*"(\t|\r?$)|[^"]*(\t|$)))re");
  // The patterns are slow, and most lines have nothing for them but `\N`.
  const TextRow found =
      engine
          .texts(fmt::format(R"(SELECT {}, {}, {}, {} FROM {} WHERE position(line, '"') > 0 OR )"
                             R"(countSubstrings(line, '\\') > countSubstrings(line, '\\N'))",
                             bad_escape, any_line(R"(\\)"), doubled_quote, quoted_separator,
                             engine.read_file(file.path(), "LineAsString", "line String")))
          .at(0);
  if (found[0] == "1") return true;
  const bool has_csv_quotes =
      found[2] == "1" || (found[3] == "1" && found[1] == "0" && !file.has_bare_null());
  if (!has_csv_quotes || !rules.for_table || contains(file.head(), "\r\n")) return has_csv_quotes;
  if (!rules.format_is_stated) {
    fail(
        "it has values in quotes; state --format tsv if the quotes belong to the values, or "
        "--format csv if a spreadsheet put them there");
  }
  return false;
}

class DelimitedRows : public TextRows {
 public:
  DelimitedRows(Engine& engine, const InputFile& input, const std::string& format,
                const TextOptions& options, const FileRules& rules)
      : engine_(engine),
        options_(options),
        is_sheet_(format == "xlsx"),
        file_(
            engine,
            [&](const TakeBytes& take) {
              if (!is_sheet_) return read_unpacked(input, take);
              has_fraction_ =
                  write_sheet_as_csv(UnpackedFile(input, engine.scratch_parent()).path(),
                                     options.sheet, options.decimal, take);
            },
            options, end_mark_, rules.wide_delimiter),
        header_(find_header(file_, options,
                            is_sheet_         ? '\0'
                            : format == "tsv" ? '\t'
                                              : ',',
                            names_of(rules.declared), rules.for_table)),
        escaped_(format == "tsv" && header_.delimiter == '\t' &&
                 (contains(file_.head(), "\n") || !contains(file_.head(), "\r")) &&
                 !is_spreadsheet_tsv(engine, file_, options.has_header, rules)),
        null_text_(options.null_text.value_or(
            file_.has_quoted_null() && file_.has_bare_null() && !is_sheet_ ? "\\N" : "")),
        takes_any_row_(rules.for_table),
        cells_(header_.names.size() + 1) {
    for (size_t i = 0; i < header_.names.size(); ++i) {
      if (header_.names[i].empty()) continue;
      const Column* known = find_named(rules.declared, header_.names[i]);
      if (known == nullptr) known = find_named(rules.earlier, header_.names[i]);
      add_column(i, known != nullptr && !known->type.guessed ? known : nullptr);
    }
    if (header_.below_title) {
      log::info("{}: taking {} for the header, and the text above it for a title", input.name,
                place_name(header_.last_line));
    }
    if (header_.end > 0) file_.blank_out(header_.end);
    values_.resize(columns_.size());
    unescaped_.resize(escaped_ && !nested_.empty() ? cells_.size() : 0);
  }

  void start() override {
    Strings structure;
    for (size_t i = 0; i < cells_.size(); ++i) {
      // The engine would drop a row's extra cells and make up its missing ones. One more column
      // and these defaults show both.
      const bool may_lack = i + 1 == needed_ || i + 1 == cells_.size();
      // Only text tells `""` from nothing, and the engine is faster when it need not.
      const bool needs_null = escaped_ || options_.null_text || !null_text_.empty() ||
                              takes_any_row_ || nullable_text_.contains(i);
      structure.push_back(fmt::format("c{} {}{}", i, needs_null ? "Nullable(String)" : "String",
                                      may_lack ? " DEFAULT " + sql::text(absent_) : ""));
    }
    stop();
    const std::string rows = engine_.read_file(file_.path(),
                                               !escaped_            ? "CSV"
                                               : unescaped_.empty() ? "TSV"
                                                                    : "TSVRaw",
                                               join(structure));
    cursor_.emplace(engine_, "SELECT * FROM " + rows, settings(), cells_.size());
    next_line_ = std::max<uint64_t>(header_.last_line, 1);
    if (header_.end > 0) fetch();
  }

  void stop() override { cursor_.reset(); }

  bool next() override {
    for (fetch(); cells_[0] != end_mark_; fetch()) {
      if (is_row()) {
        take_values();
        return true;
      }
    }
    stop();
    return false;
  }

  std::string locate(uint64_t place) const override { return place_name(place); }

 private:
  std::string place_name(uint64_t place) const {
    return fmt::format("{} {}", is_sheet_ ? "row" : "line", place);
  }

  void add_column(size_t cell, const Column* declared) {
    columns_.push_back({.name = header_.names[cell],
                        .has_point = has_fraction_.contains(cell) && options_.decimal == 0,
                        .null_is_empty = !escaped_ && null_text_.empty(),
                        .null_as_text = !escaped_ && !options_.null_text,
                        .quotes_text = file_.has_quoted_null(),
                        .delimiter = is_sheet_ ? '\0' : header_.delimiter});
    needed_ = cell + 1;
    const Kind kind = declared != nullptr ? declared->type.kind : Kind::Other;
    if (kind == Kind::Nested) nested_.insert(cell);
    if (declared != nullptr && declared->type.nullable &&
        (kind == Kind::String || kind == Kind::Other))
      nullable_text_.insert(cell);
    takes_any_row_ &= kind == Kind::String;
    takes_null_row_ &= declared != nullptr && (declared->type.nullable || kind == Kind::String);
  }

  std::string settings() const {
    const std::string common = fmt::format(
        "input_format_{0}_detect_header = 0, "
        "input_format_{0}_allow_variable_number_of_columns = 1, "
        "input_format_{0}_empty_as_default = 0, input_format_null_as_default = 0",
        escaped_ ? "tsv" : "csv");
    if (escaped_) return common + ", input_format_tsv_crlf_end_of_line = 1";
    // Parallel parsing splits a file by counting quotes, which an inch mark throws off.
    return fmt::format(
        "{}, format_csv_delimiter = {}, format_csv_null_representation = {}, "
        "input_format_csv_trim_whitespaces = {}, input_format_csv_allow_cr_end_of_line = 1, "
        "input_format_csv_allow_whitespace_or_tab_as_delimiter = {}, "
        "input_format_parallel_parsing = 0",
        common, sql::text({&header_.delimiter, 1}), sql::text(null_text_), header_.padded,
        !header_.padded);
  }

  void fetch() {
    try {
      if (!cursor_->next()) fail("line {}: it ends inside an escape or a quote", place_);
    } catch (const Error& error) {
      const ParseFailure failure(error.what());
      if (failure.reason == ParseFailure::kTooLarge)
        fail("line {} or later: {}", next_line_, failure.reason);
      if (!failure.row) fail("{}", failure.reason);
      fail("row {} below the header: {} ({})", *failure.row - 1,
           escaped_ ? "it is not valid TSV"
                    : "text follows a closing quote, so a quote is not closed or not doubled",
           failure.reason);
    }
    place_ = next_line_++;
    for (size_t i = 0; i < cells_.size(); ++i) {
      cursor_->read(i, cells_[i]);
    }
    // In a file of one column, an empty line is an empty field.
    if (cells_[0] == absent_ && needed_ == 1) {
      if (escaped_) cells_[0] = "";
      if (options_.null_text == "") cells_[0].reset();
    }
    if (escaped_) return unescape();
    if (!file_.has_quote_or_backslash() || is_sheet_) return;
    for (size_t i = 0; i < cells_.size(); ++i) {
      if (cells_[i]) count_lines(i);
    }
  }

  /// ClickHouse does not escape an array again, so in a file that has any the engine leaves all
  /// escapes to us.
  void unescape() {
    for (size_t i = 0; i < unescaped_.size(); ++i) {
      if (!cells_[i] || !contains(*cells_[i], "\\")) continue;
      if (nested_.contains(i) && cells_[i]->find('\'') < cells_[i]->find('"')) continue;
      unescaped_[i] = sql::parse_tab_separated(std::string(*cells_[i]) + "\n").at(0).at(0);
      cells_[i] = unescaped_[i];
    }
    if (!options_.null_text) return;
    for (auto& cell : cells_) {
      if (cell == *options_.null_text) cell.reset();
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

  /// Empty rows and repeated headers are none, unless a table may well have been exported so.
  bool is_row() const {
    const auto all = [&](auto test) { return std::all_of(cells_.begin(), cells_.end() - 1, test); };
    if (!all([&](const auto& cell) { return is_empty(cell); }) || !is_empty(cells_.back())) {
      return takes_any_row_ || !repeats_header();
    }
    if (cells_[needed_ - 1] == absent_) return false;
    const bool null_is_written = escaped_ || !null_text_.empty() || options_.null_text;
    if (all([](const auto& cell) { return !cell; })) return null_is_written;
    const bool has_null = !all([](const auto& cell) { return cell.has_value(); });
    return takes_any_row_ || (has_null && null_is_written && takes_null_row_);
  }

  bool repeats_header() const {
    for (size_t i = 0; i < needed_; ++i) {
      if (trim(cells_[i].value_or("")) != header_.names[i]) return false;
    }
    return needed_ > 1 && options_.has_header;
  }

  void take_values() {
    fault_.clear();
    auto value = values_.begin();
    for (size_t i = 0; i < cells_.size(); ++i) {
      const bool is_extra = i == header_.names.size();
      if (!is_extra && !header_.names[i].empty()) {
        *value++ = cells_[i];
      } else if (fault_.empty() &&
                 (is_extra && !is_sheet_ ? cells_[i] != absent_ : !is_empty(cells_[i]))) {
        fault_ =
            fmt::format("field {}, {}, has no column{}", i + 1, show_value(cells_[i].value_or("")),
                        options_.has_header
                            ? fmt::format(" in the header on {}; quote a value that holds the "
                                          "delimiter, or state skip-rows if that line is a title",
                                          place_name(header_.last_line))
                            : "; there are " + count_of(needed_, "column"));
      }
    }
    if (cells_[needed_ - 1] != absent_) return;
    values_.back().reset();
    fault_ = fmt::format(
        "the row that starts with {} has too few fields for the {}{}",
        show_value(cells_[0].value_or("")), count_of(needed_, "column"),
        options_.has_header ? " of the header on " + place_name(header_.last_line) : "");
  }

  Engine& engine_;
  const TextOptions& options_;
  /// Texts that no file holds.
  const std::string end_mark_ = random_hex(8);
  const std::string absent_ = random_hex(7);
  bool is_sheet_;
  std::set<size_t> has_fraction_;
  TextFile file_;
  Header header_;
  bool escaped_;
  std::string null_text_;       ///< Without quotes it is NULL in CSV.
  bool takes_any_row_;          ///< The rows are for a table, and all columns are text.
  bool takes_null_row_ = true;  ///< Each column is declared as text or as Nullable.
  size_t needed_ = 0;           ///< The cells up to the last one with a name.
  std::set<size_t> nested_;     ///< The cells that are declared Array, Map or Tuple.
  std::set<size_t> nullable_text_;
  std::optional<TextCursor> cursor_;
  Values cells_;
  TextRow unescaped_;
  uint64_t next_line_ = 0;
};

}  // namespace

std::unique_ptr<TextRows> open_delimited(Engine& engine, const InputFile& file,
                                         const std::string& format, const TextOptions& options,
                                         const FileRules& rules) {
  return std::make_unique<DelimitedRows>(engine, file, format, options, rules);
}

}  // namespace dimsmith
