#include <nlohmann/json.hpp>

#include "base/error.h"
#include "connectors/file/text_file.h"
#include "connectors/file/text_rows.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

[[noreturn]] void refuse_json(const Error& error) {
  const ParseFailure failure(error.what());
  const std::string place = failure.row ? fmt::format("row {}: ", *failure.row) : "";
  constexpr std::string_view kRepeated = "Duplicate field found while parsing JSONEachRow format: ";
  if (failure.reason.starts_with(kRepeated)) {
    fail("{}it has the key {} twice", place, show_value(failure.reason.substr(kRepeated.size())));
  }
  fail("{}it is cut short, or is not JSON objects in an array or one to a line ({})", place,
       failure.reason);
}

/// Spells an array or object without white space or needless escapes, so that a file that is only
/// formatted anew has the same values. Numbers keep their digits.
std::string compact(std::string_view json) {
  std::string out;
  for (size_t at = 0, end = 0; at < json.size(); at = end + 1) {
    end = at;
    if (json[at] == '"') {
      while (json[++end] != '"') end += json[end] == '\\' ? 1 : 0;
    }
    const std::string_view token = trim(json.substr(at, end + 1 - at));
    out += contains(token, "\\") ? nlohmann::json::parse(token).dump() : std::string(token);
  }
  return out;
}

class JsonRows : public TextRows {
 public:
  JsonRows(Engine& engine, const InputFile& file, const TextOptions& options)
      : engine_(engine), file_(engine, std::bind_front(read_unpacked, file), options) {
    constexpr uint64_t kFirstRows = 2000;
    if (file_.head_is_all() && trim(file_.head()).empty()) return;
    if (file_.head_is_all() || !find_keys(kFirstRows)) find_late_columns();
  }

  bool find_late_columns() override {
    if (std::exchange(has_all_keys_, true)) return false;
    stop();
    return find_keys(std::numeric_limits<int64_t>::max());
  }

  void start() override {
    Schema schema;
    for (const TextColumn& column : columns_) {
      schema.push_back({column.name, Type::text().with_nullable(true)});
    }
    stop();
    // As a String, a number keeps all of its digits, and an array or object is its JSON text.
    cursor_.emplace(
        engine_,
        "SELECT * FROM " + engine_.read_file(file_.path(), "JSONEachRow", sql::structure(schema)),
        "input_format_skip_unknown_fields = 0, input_format_json_ignore_unnecessary_fields = 0",
        schema.size());
    place_ = 0;
  }

  void stop() override { cursor_.reset(); }

  bool next() override {
    try {
      if (!cursor_->next()) {
        stop();
        return false;
      }
    } catch (const Error& error) {
      refuse_json(error);
    }
    ++place_;
    for (size_t i = 0; i < values_.size(); ++i) {
      cursor_->read(i, values_[i]);
      if (values_[i] && compacted_[i] && nlohmann::json::accept(*values_[i])) {
        values_[i] = *compacted_[i] = compact(*values_[i]);
      }
    }
    return true;
  }

  std::string locate(uint64_t place) const override { return fmt::format("row {}", place); }

 private:
  /// Lists the keys of that many rows, in the order in which they first appear, and tells whether
  /// there are new ones. simdjson is off because it refuses a number beyond 64 bits.
  bool find_keys(uint64_t rows) {
    const std::string select = fmt::format(
        "SELECT pair.1, argMinIf(left(pair.2, 1), row, pair.2 != 'null') FROM ("
        "SELECT rowNumberInAllBlocks() AS row, JSONExtractKeysAndValuesRaw(json) AS found, "
        "if(empty(found) AND NOT isValidJSON(json), [('', '')], found) AS pairs "
        "FROM (SELECT json FROM {} LIMIT {})) "
        "ARRAY JOIN pairs AS pair, arrayEnumerate(pairs) AS place "
        "GROUP BY pair.1 ORDER BY min((row, place)) SETTINGS allow_simdjson = 0, max_threads = 1, "
        "max_block_size = 2048, input_format_max_block_size_bytes = 8000000",
        engine_.read_file(file_.path(), "JSONAsString", "json String"), rows);
    std::vector<TextRow> keys;
    try {
      keys = engine_.texts(select);
    } catch (const Error& error) {
      refuse_json(error);
    }
    const size_t known = columns_.size();
    columns_.clear();
    compacted_.clear();
    for (const TextRow& key : keys) {
      if (key[0]->empty()) refuse_invalid_row();
      if (!is_utf8(*key[0])) refuse_bytes(*key[0], "a key");
      columns_.push_back({.name = *key[0], .is_json = true, .quoted = key[1] == "\""});
      compacted_.push_back(key[1] == "[" || key[1] == "{" ? std::optional("") : std::nullopt);
    }
    values_.resize(columns_.size());
    return columns_.size() > known;
  }

  [[noreturn]] void refuse_invalid_row() {
    const TextRow row =
        engine_
            .texts(fmt::format(
                "SELECT row, json, isValidJSON(json) AS valid FROM (SELECT rowNumberInAllBlocks() "
                "+ 1 AS "
                "row, json FROM {}) WHERE NOT valid OR has(JSONExtractKeys(json), '') LIMIT 1 "
                "SETTINGS allow_simdjson = 0, max_threads = 1",
                engine_.read_file(file_.path(), "JSONAsString", "json String")))
            .at(0);
    const bool has_word = contains(*row[1], "NaN") || contains(*row[1], "Infinity");
    fail("row {}: {} {}{}", *row[0], show_value(*row[1]),
         row[2] == "1" ? "has an empty key" : "is not valid JSON",
         has_word ? "; NaN and Infinity need quotes" : "");
  }

  Engine& engine_;
  TextFile file_;
  bool has_all_keys_ = false;
  std::optional<TextCursor> cursor_;
  /// A buffer for each column whose first value is an array or object.
  std::vector<std::optional<std::string>> compacted_;
};

}  // namespace

std::unique_ptr<TextRows> open_json(Engine& engine, const InputFile& file,
                                    const TextOptions& options) {
  return std::make_unique<JsonRows>(engine, file, options);
}

}  // namespace dimsmith
