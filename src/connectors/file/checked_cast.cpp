#include "connectors/file/checked_cast.h"

#include "base/error.h"
#include "connectors/file/text_file.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

constexpr std::string_view kRefused = "a value does not fit its type";

/// Keeps the rows in order and memory flat.
const std::string kSettings =
    "max_threads = 1, date_time_input_format = 'best_effort', input_format_parquet_preserve_order "
    "= 1, "
    "input_format_parquet_memory_high_watermark = 100000000, "
    "input_format_parquet_enable_json_parsing = 0";

/// The type with UTC for the zone of each date-time in it.
std::string in_utc(std::string type) {
  for (const std::string_view head : {"DateTime(", "DateTime64("}) {
    for (size_t at = 0; (at = type.find(head, at)) != std::string::npos; ++at) {
      const size_t zone = type.find_first_of("')", at);
      if (type.at(zone) == '\'') type.replace(zone, type.find(')', zone) - zone, "'UTC'");
    }
  }
  return type;
}

/// SQL for a text with each `2024-01-31T10:15:00Z` in it as `2024-01-31 10:15:00`.
std::string without_utc_marks(const std::string& text) {
  return fmt::format("replaceRegexpAll({}, {}, {})", text, sql::text(R"((\d)T([\d:.]+)Z)"),
                     sql::text(R"(\1 \2)"));
}

/// Text that is JSON, or a value as ClickHouse prints it: `['a',NULL]`, `(1,2)`, `{1:nan}`. The
/// engine throws on one of the latter that it cannot parse.
Conversion parse_nested(const std::string& text, const Type& from, const Type& to) {
  const std::string is_printed =
      fmt::format("ifNull(match({}, {}), 0)", text,
                  sql::text(R"re(^[^"]*['(]|^[^"]*(NULL|nan|inf|:)[^"]*$)re"));
  const std::string nothing =
      fmt::format("toString(defaultValueOfTypeName({}))", sql::text(to.name));
  // The engine casts no text to a Map, except inside an array.
  const std::string value =
      fmt::format("CAST(concat('[', if({}, assumeNotNull({}), {}), ']'), {})[1]", is_printed, text,
                  nothing, sql::text("Array(" + to.name + ")"));
  const std::string compact =
      fmt::format("replaceRegexpAll({}, {}, {})", text, sql::text(R"re(('(?:[^'\\]|\\.)*')|\s+)re"),
                  sql::text(R"(\1)"));
  const Conversion json = convert(fmt::format("if({}, NULL, {})", is_printed, text), from, to);
  Conversion either{
      fmt::format("if({}, {}, {})", is_printed, value, json.value),
      fmt::format("if({0}, ifNull(toString({1}) != {2} AND toString({1}) != {3}, 0), {4})",
                  is_printed, value, text, compact, json.lossy)};
  if (contains(to.name, "DateTime")) {
    const std::string printed =
        fmt::format("if({0}, toString({1}), toJSONString({1}))", is_printed,
                    fmt::format("CAST({}, {})", either.value, sql::text(in_utc(to.name))));
    either.lossy = fmt::format("({} AND ifNull({} != {}, 0))", either.lossy,
                               without_utc_marks(printed), without_utc_marks(text));
  }
  return either;
}

Conversion conversion_of(const CastColumn& column) {
  const auto& [value, from, to] = column;
  if (from.sql() == to.type.sql()) return {value};
  if (to.type.kind != Kind::Nested) return convert(value, from, to.type);
  if (from.kind == Kind::String) return parse_nested(value, from, to.type);
  const std::string cast = sql::cast(value, to.type);
  return {cast, fmt::format("toString({}) != toString({})", sql::cast(cast, from), value)};
}

class CheckedCast : public RowStream {
 public:
  CheckedCast(Engine& engine, CastRows rows, std::vector<CastColumn> columns, Rejects* rejects)
      : engine_(engine), rows_(std::move(rows)), columns_(std::move(columns)), rejects_(rejects) {
    for (const CastColumn& column : columns_) {
      const Type& to = column.to.type;
      const Conversion conversion = conversion_of(column);
      const bool is_wrapped = conversion.value != column.value && to.kind != Kind::Nested;
      values_.push_back(is_wrapped && !to.nullable ? "assumeNotNull(" + conversion.value + ")"
                                                   : conversion.value);
      faults_.push_back(
          sql::any_of({column.from.nullable && !to.nullable ? "isNull(" + column.value + ")" : "",
                       conversion.lossy}));
      schema_.push_back(column.to);
    }
  }

  const Schema& schema() const override { return schema_; }

  std::optional<Batch> next() override {
    const bool is_first = !stream_;
    if (is_first && rejects_ != nullptr) report_faults();
    try {
      if (is_first) stream_ = engine_.stream(select(), schema_);
      return stream_->next();
    } catch (const Error& error) {
      stream_.reset();
      if (contains(error.what(), kRefused)) report_faults();
      explain(error);
    }
  }

 private:
  std::string select() const {
    std::string guard = sql::any_of(faults_);
    if (!guard.empty()) {
      guard = rejects_ != nullptr ? fmt::format(" WHERE NOT ({})", guard)
                                  : fmt::format(" WHERE NOT throwIf({}, '{}')", guard, kRefused);
    }
    return fmt::format("SELECT * FROM (SELECT {} FROM {}{}) AS t({}) SETTINGS {}", join(values_),
                       rows_.from, guard, sql::names(names_of(schema_)), kSettings);
  }

  std::string reason(uint64_t place, size_t column, const std::optional<std::string>& text) const {
    return fmt::format("{}: column '{}' holds {}, which is not a valid {}", rows_.locate(place),
                       schema_[column].name, show_value_or_null(text), schema_[column].type.name);
  }

  /// Gives each faulty row to the rejects, or throws for the first.
  void report_faults() {
    Strings cases;
    Strings texts;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!faults_[i].empty()) cases.push_back(fmt::format("{}, {}", faults_[i], i));
      texts.push_back(fmt::format("toString({}) AS text{}", columns_[i].value, i));
    }
    if (cases.empty()) return;
    // The condition uses the place, so that the engine counts the rows before it drops any.
    std::optional<TextCursor> faulty;
    const auto next_faulty = [&] {
      try {
        if (!faulty) {
          faulty.emplace(
              engine_,
              fmt::format("SELECT * FROM (SELECT toString({}) AS place, toString(multiIf({}, "
                          "NULL)) AS fault, {} FROM {}) WHERE concat(place, fault) IS NOT NULL",
                          rows_.place, join(cases), join(texts), rows_.from),
              kSettings, columns_.size() + 2);
        }
        return faulty->next();
      } catch (const Error& error) {
        faulty.reset();
        explain(error);
      }
    };
    while (next_faulty()) {
      std::vector<std::optional<std::string_view>> found(columns_.size() + 2);
      for (size_t i = 0; i < found.size(); ++i) faulty->read(i, found[i]);
      const auto number = [&](size_t i) { return std::stoull(std::string(found[i].value())); };
      const TextRow row(found.begin() + 2, found.end());
      const std::string why = reason(number(0), number(1), row[number(1)]);
      if (rejects_ == nullptr) throw Error(why);
      rejects_->add(why, names_of(schema_), row);
    }
  }

  /// Whether the engine throws on that column in the first `count` rows.
  bool breaks(size_t column, uint64_t count) {
    try {
      engine_.execute(fmt::format("SELECT {} FROM (SELECT * FROM {} LIMIT {} SETTINGS {})",
                                  values_[column], rows_.from, count, kSettings));
      return false;
    } catch (const Error&) {
      return true;
    }
  }

  /// Throws for an error of the engine's own. Halving finds a text that it could not parse.
  [[noreturn]] void explain(const Error& error) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto& [value, from, to] = columns_[i];
      if (from.kind != Kind::String || to.type.kind != Kind::Nested) continue;
      uint64_t good = 0;
      uint64_t bad =
          with_context(rows_.file, [&] { return engine_.count("SELECT * FROM " + rows_.from); });
      if (!breaks(i, bad)) continue;
      while (good + 1 < bad) {
        const uint64_t middle = (good + bad) / 2;
        (breaks(i, middle) ? bad : good) = middle;
      }
      const TextRow row = engine_
                              .texts(fmt::format("SELECT {}, {} FROM {} LIMIT {}, 1 SETTINGS {}",
                                                 rows_.place, value, rows_.from, good, kSettings))
                              .at(0);
      throw Error(reason(std::stoull(row[0].value()), i, row[1]));
    }
    fail("{}: {}", rows_.file, ParseFailure(error.what()).reason);
  }

  Engine& engine_;
  CastRows rows_;
  std::vector<CastColumn> columns_;
  Rejects* rejects_;
  Schema schema_;
  Strings values_;
  Strings faults_;  ///< For each column a condition, or nothing.
  RowStreamPtr stream_;
};

}  // namespace

RowStreamPtr checked_cast(Engine& engine, CastRows rows, std::vector<CastColumn> columns,
                          Rejects* rejects) {
  return std::make_unique<CheckedCast>(engine, std::move(rows), std::move(columns), rejects);
}

}  // namespace dimsmith
