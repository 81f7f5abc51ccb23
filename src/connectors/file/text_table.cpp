#include "connectors/file/text_table.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/file/checked_cast.h"
#include "connectors/file/column_reader.h"
#include "connectors/file/declared_columns.h"

namespace dimsmith {
namespace {

using Readers = std::vector<ColumnReader>;

[[noreturn]] void fail_at_row(const TextRows& rows, const Error& error) {
  fail("{} {}: {}", rows.place_unit(), rows.place(), error.what());
}

/// Shows the current row to the readers, and tells whether any now reads its column differently.
bool see_row(const TextRows& rows, Readers& readers) {
  bool changed = false;
  try {
    for (size_t i = 0; i < readers.size(); ++i) {
      changed |= readers[i].see(rows.value(i), rows.place());
    }
  } catch (const Error& error) {
    fail_at_row(rows, error);
  }
  return changed;
}

/// The rows in their staged types, then the `absent` columns, then perhaps the row's place. It ends
/// early, and is of no use, if a row changes how a column is read.
class TypedRows : public RowByRowStream {
 public:
  TypedRows(TextRows& rows, Readers& readers, const Schema& schema, bool with_place, bool seen_all,
            const Zone& zone)
      : RowByRowStream(schema, zone),
        rows_(rows),
        readers_(readers),
        with_place_(with_place),
        seen_all_(seen_all) {
    rows.start();
  }

  bool outdated() const { return outdated_; }

 private:
  bool add_row() override {
    if (!rows_.next()) return false;
    outdated_ = !seen_all_ && see_row(rows_, readers_);
    if (outdated_) return false;
    size_t column = 0;
    try {
      for (ColumnReader& reader : readers_) {
        reader.add(rows_.value(column), builder(), column);
        ++column;
      }
    } catch (const Error& error) {
      fail_at_row(rows_, error);
    }
    while (column < schema().size() - (with_place_ ? 1 : 0)) builder().add_null(column++);
    if (with_place_) builder().add_integer(column, static_cast<int64_t>(rows_.place()));
    return true;
  }

  TextRows& rows_;
  Readers& readers_;
  bool with_place_;
  bool seen_all_;
  bool outdated_ = false;
};

class TextTable {
 public:
  TextTable(Engine& engine, TextRows& rows, const Schema& declared, const Source& source)
      : engine_(engine), rows_(rows), zone_(source.zone) {
    const std::vector<const Column*> matches =
        match_declared(names_of(rows.columns()), declared, rows.columns()[0].is_json);
    for (size_t i = 0; i < matches.size(); ++i) {
      readers_.emplace_back(rows.columns()[i], matches[i], source);
    }
    for (const Column& column : declared) {
      if (std::ranges::count(matches, &column) == 0) absent_.push_back(column);
    }
  }

  /// The first rows nearly always settle how to read the rest, so a large file is parsed once.
  Table read() {
    constexpr uint64_t kFirstRows = 16'000;
    rows_.start();
    const bool seen_all = see_rows(kFirstRows);
    if (!seen_all) {
      if (std::ranges::all_of(readers_, &ColumnReader::is_settled)) {
        if (std::optional<Table> table = convert(false)) return *table;
      }
      see_rows(UINT64_MAX);
    }
    for (const ColumnReader& reader : readers_) reader.require_settled(rows_.place_unit());
    return *convert(true);
  }

 private:
  /// Goes on for that many rows, and tells whether they were the last.
  bool see_rows(uint64_t count) {
    for (; count > 0; --count) {
      if (!rows_.next()) return true;
      see_row(rows_, readers_);
    }
    return false;
  }

  std::optional<Table> convert(bool seen_all) {
    std::vector<CastColumn> casts;
    const auto add = [&](const Type& staged, const Column& column) {
      casts.push_back({fmt::format("c{}", casts.size()), staged, column});
    };
    for (const ColumnReader& reader : readers_) add(reader.staged_type(), reader.column());
    for (const Column& column : absent_) add(column.type.plain(), column);
    const bool needs_cast = std::ranges::any_of(
        casts, [](const CastColumn& cast) { return cast.from.name != cast.to.type.name; });

    Schema staged;
    for (const CastColumn& cast : casts) {
      staged.push_back(needs_cast ? Column{cast.value, cast.from} : cast.to);
    }
    if (needs_cast) staged.push_back({"position", Type::integer(64)});
    TypedRows typed(rows_, readers_, staged, needs_cast, seen_all, zone_);
    const Table table = engine_.stage(typed);
    if (typed.outdated()) return std::nullopt;
    if (!needs_cast) return table;
    return checked_cast(engine_, table.from, casts, "position", rows_.place_unit());
  }

  Engine& engine_;
  TextRows& rows_;
  Zone zone_;
  Readers readers_;
  Schema absent_;  ///< Declared keys that no JSON row has.
};

class NoRows : public RowStream {
 public:
  explicit NoRows(Schema schema) : schema_(std::move(schema)) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Batch> next() override { return std::nullopt; }

 private:
  Schema schema_;
};

}  // namespace

Table read_text_table(Engine& engine, TextRows& rows, const Schema& declared,
                      const Source& source) {
  if (rows.columns().empty()) return empty_table(engine, declared);
  try {
    return TextTable(engine, rows, declared, source).read();
  } catch (const Error&) {
    if (!rows.find_late_columns()) throw;
  }
  return TextTable(engine, rows, declared, source).read();
}

Table empty_table(Engine& engine, const Schema& schema) {
  NoRows rows(schema);
  Table table = engine.stage(rows);
  // ClickHouse has no table without columns.
  if (schema.empty()) table.from = "numbers(0)";
  return table;
}

}  // namespace dimsmith
