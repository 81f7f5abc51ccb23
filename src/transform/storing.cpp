#include "transform/storing.h"

#include <algorithm>

#include "connectors/registry.h"
#include "connectors/table_ways.h"
#include "data/native.h"
#include "engine/conversion.h"
#include "engine/hash.h"
#include "engine/sql.h"
#include "engine/zones.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

constexpr int kWidestDecimal = 76;
constexpr int kUnstatedScale = 18;
constexpr int kGuessedScale = 10;  ///< Of a number in a text file.

/// An expression of the engine's, and its type.
struct TypedSql {
  std::string sql;
  Type type;
};

/// Turns values into ones that convert() takes into a column's type without loss.
class Rounding {
 public:
  explicit Rounding(const Destination& destination)
      : destination_(destination), zone_(sql::text(engine_name_of(destination.table.zone))) {}

  TypedSql into(const TypedSql& value, const StoredColumn& column) {
    const Type& to = column.type;
    if (to.kind == Kind::String) return to_text(value, column);
    if (to.is_time()) return to_time(value, to);
    if (const size_t comma = column.declared.find(',');
        to.kind == Kind::Float && comma != std::string::npos) {
      // MySQL's DOUBLE(9,2) rounds to its scale.
      return to_number(value,
                       Type::decimal(kWidestDecimal, std::stoi(column.declared.substr(comma + 1))));
    }
    if (to.is_exact_number() || to.kind == Kind::Float) return to_number(value, to);
    return value;
  }

 private:
  static TypedSql text(std::string sql, const TypedSql& from) {
    return {std::move(sql), Type::text().with_nullable(from.type.nullable)};
  }

  /// Spaces beyond a VARCHAR's length are cut off, and are no error.
  static TypedSql without_spare_spaces(const TypedSql& value, const StoredColumn& column) {
    const Type& to = column.type;
    if (to.length == 0 || to.binary || column.counts_bytes || column.holds_whole_type ||
        to.holds(value.type))
      return value;
    return text(fmt::format("if(lengthUTF8({0}) > {1} AND lengthUTF8(trimRight({0})) <= {1}, "
                            "leftUTF8({0}, {1}), {0})",
                            value.sql, to.length),
                value);
  }

  TypedSql to_text(const TypedSql& value, const StoredColumn& column) const {
    const auto& [sql, type] = value;
    const std::string declared = to_lower(column.declared);
    if (column.takes_any_type && (type.kind == Kind::Integer || type.kind == Kind::Float))
      return value;
    switch (type.kind) {
      case Kind::Bool:
        if (!destination_.abbreviates_flags) return value;
        return text(fmt::format("multiIf({0}, 'Y', NOT {0}, 'N', NULL)", sql), value);
      case Kind::Decimal:
        // A number without a stated scale is read with a long one, which nobody wants printed.
        if (type.scale >= kUnstatedScale ||
            (!destination_.abbreviates_flags && type.scale >= kGuessedScale))
          return text(fmt::format("toString({})", sql), value);
        return text(fmt::format("toDecimalString({}, {})", sql, type.scale), value);
      case Kind::DateTime:
        return text(fmt::format(R"(replaceRegexpOne(toString({}, {}), '\\.0*$', ''))", sql, zone_),
                    value);
      case Kind::String:
        if (column.takes_any_type) return value;
        if (!declared.starts_with("char(") && !declared.starts_with("character("))
          return without_spare_spaces(value, column);
        return text(fmt::format("trimRight({})", sql), value);
      case Kind::Integer:
      case Kind::Float: return text(convert(sql, type, Type::text()).value, value);
      default: return value;
    }
  }

  static TypedSql to_number(const TypedSql& value, const Type& to) {
    const Type& from = value.type;
    const bool is_number = from.is_exact_number() || from.kind == Kind::Float;
    if (from.kind == Kind::Bool && to.kind != Kind::Bool)
      return {value.sql, Type::integer(8).with_nullable(from.nullable)};
    if (to.kind == Kind::Bool || (!is_number && from.kind != Kind::String)) return value;
    const std::string printed = fmt::format("trimBoth(toString({}))", value.sql);
    if (to.kind == Kind::Float) {
      if (!is_number) return text(printed, value);
      // A driver reads a single's 0.1 as it is printed, not as 0.10000000149.
      return {from.kind == Kind::Float && from.bits >= to.bits
                  ? value.sql
                  : fmt::format("toFloat64({})", printed),
              to.with_nullable(from.nullable)};
    }
    if (from.is_exact_number() && from.scale <= to.scale) return value;
    // Decimals round half away from zero, as the databases do; floats would round to even.
    return text(fmt::format("ifNull(toString(round(if(match({0}, '[0-9]'), toDecimal256OrNull({0}, "
                            "{1}), NULL), {2})), {0})",
                            printed, to.scale + 1, to.scale),
                value);
  }

  TypedSql to_time(const TypedSql& value, const Type& to) {
    const Type& from = value.type;
    if (!from.is_time() && from.kind != Kind::String) return value;
    if (from.kind == Kind::Date && to.kind == Kind::Date) return value;
    if (from.kind == Kind::DateTime && to.kind == Kind::DateTime) {
      if (from.scale <= to.scale) return value;
      return {rounded(value.sql, to), Type::date_time(to.scale).with_nullable(from.nullable)};
    }
    const std::string reading =
        from.kind == Kind::DateTime
            ? fmt::format("toString({}, {})", value.sql, zone_)
            : fmt::format(
                  R"(replaceRegexpOne(trimBoth(toString({})), '^(\\d{{4}})/(\\d\\d)/', '\\1-\\2-'))",
                  value.sql);
    if (to.kind == Kind::Date)
      return text(fmt::format(R"(replaceRegexpOne({}, '[ T]\\d\\d:[0-9:.]+$', ''))", reading),
                  value);
    const std::string instant = fmt::format("toDateTime64OrNull({}, 6, {})", reading, zone_);
    return text(fmt::format("ifNull(if({}, NULL, toString({}, 'UTC')), {})",
                            convert(reading, Type::text(), Type::date_time(6)).lossy,
                            rounded(instant, to), reading),
                value);
  }

  std::string rounded(const std::string& time, const Type& to) {
    const Micros tick = native::tick(to);
    if (!cuts_) cuts_ = cuts_fractions(destination_.connection);
    const std::string micros = fmt::format(
        "(toUnixTimestamp64Micro(toDateTime64({}, 6, 'UTC')) + {})", time, *cuts_ ? 0 : tick / 2);
    return fmt::format("fromUnixTimestamp64Micro(toInt64({0} - positiveModulo({0}, {1})), 'UTC')",
                       micros, tick);
  }

  const Destination& destination_;
  std::string zone_;
  std::optional<bool> cuts_;
};

/// For each column of `selected`, from its raw_column().
std::vector<TypedSql> stored_values(const Destination& destination, const Schema& selected) {
  const StoredColumn instant{.type = Type::date_time(6)};
  Rounding rounding(destination);
  std::vector<TypedSql> values;
  for (const auto& [name, type] : selected) {
    TypedSql value{raw_column(values.size()), type};
    if (destination.storing.empty_is_null && type.kind == Kind::String) {
      value = {fmt::format("nullIf({}, '')", value.sql), type.with_nullable(true)};
    }
    const StoredColumn* column = equals_ignoring_case(name, destination.time)
                                     ? &instant
                                     : find_named(destination.columns, name);
    if (destination.storing.converts && column != nullptr) value = rounding.into(value, *column);
    values.push_back(std::move(value));
  }
  return values;
}

Schema schema_of(const std::vector<TypedSql>& values, Schema selected) {
  for (size_t i = 0; i < values.size(); ++i) selected[i].type = values[i].type;
  return selected;
}

std::string folded(std::string text, const Collation& collation) {
  if (collation.ignores_end_spaces) text = fmt::format("trimRight({})", text);
  if (collation.ignores_accents) {
    text = fmt::format(
        R"(replaceRegexpAll(normalizeUTF8NFD(toValidUTF8({})), '[\\x{{300}}-\\x{{36f}}]', ''))",
        text);
  }
  return collation.ignores_case ? fmt::format("lowerUTF8(toValidUTF8({}))", text) : text;
}

/// A column of the key.
struct KeyPart {
  size_t position = 0;
  Column stored;
  Collation collation;
};

/// Empty unless the table equates keys that the engine tells apart.
std::vector<KeyPart> loose_key(const Destination& destination, const Schema& selected) {
  std::vector<KeyPart> parts;
  std::unique_ptr<Database> database;
  for (const std::string& name : destination.key) {
    const Column* given = find_named(selected, name);
    const StoredColumn* column = find_named(destination.columns, name);
    if (given == nullptr || column == nullptr) return {};
    parts.push_back({static_cast<size_t>(given - selected.data()), column->column()});
    if (column->type.kind != Kind::String || column->type.binary ||
        given->type.kind != Kind::String)
      continue;
    if (!database) database = open_source(destination.connection);
    parts.back().collation = collation_of(*database, destination.table.name, column->name);
  }
  if (std::ranges::all_of(parts, [](const KeyPart& part) { return part.collation.is_exact(); }))
    return {};
  return parts;
}

/// Gives all keys that the table equates one spelling: the stored one, or else the lowest.
Table with_keys_respelled(Engine& engine, const Destination& destination, const Table& rows) {
  const std::vector<KeyPart> parts = loose_key(destination, rows.schema);
  if (parts.empty() || rows.rows == 0) return rows;
  Schema key;
  Strings given, kept, aliases, folds;
  for (const KeyPart& part : parts) {
    const std::string alias = fmt::format("k{}", key.size());
    const Slot slot{.after = {part.stored.name, part.stored.type}};
    given.push_back(stored_form(raw_column(part.position), rows.schema[part.position].type, slot) +
                    " AS " + alias);
    kept.push_back(stored_form(raw_column(key.size()), part.stored.type, slot) + " AS " + alias);
    aliases.push_back(alias);
    folds.push_back(folded(alias, part.collation));
    key.push_back(part.stored);
  }
  const Table stored = read_destination(engine, destination, key);
  const std::string fold = hash_of(engine, folds);
  const std::string incoming = fmt::format("SELECT *, {} FROM {}", join(given), by_position(rows));
  const Table spellings = engine.materialize(
      fmt::format("SELECT {0} AS fold, argMin(spelling, (is_new, spelling)) AS chosen, toUInt8(1) "
                  "AS found FROM "
                  "(SELECT *, tuple({1}) AS spelling FROM (SELECT {2}, 0 AS is_new FROM {3} UNION "
                  "ALL SELECT {1}, 1 FROM ({4}))) "
                  "GROUP BY fold HAVING uniqExact(toString(spelling)) > 1 AND "
                  "uniqExactIf(toString(spelling), NOT is_new) < 2",
                  fold, join(aliases), join(kept), by_position(stored), incoming));
  if (spellings.rows == 0) return rows;

  Strings values;
  for (size_t i = 0; i < rows.schema.size(); ++i) values.push_back(raw_column(i));
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].collation.is_exact()) continue;
    std::string& value = values[parts[i].position];
    value = sql::cast(fmt::format("if(ifNull(found, 0), chosen.{}, {})", i + 1, value),
                      rows.schema[parts[i].position].type);
  }
  const std::string select = fmt::format(
      "SELECT DISTINCT {} FROM (SELECT *, {} AS its_fold FROM ({})) AS r LEFT JOIN {} AS s ON "
      "its_fold = fold",
      join(values), fold, incoming, spellings.from);
  return engine.store(sql::renamed(select, names_of(rows.schema)), rows.schema);
}

/// MySQL's BOOLEAN is a TINYINT.
bool may_be_flag(const Type& type) {
  return type.kind == Kind::Bool || (type.kind == Kind::Integer && type.bits == 8);
}

/// What a text says when it is read as a number or a Bool. NULL if it is none.
std::string meaning_of(const std::string& text, const Type& as) {
  if (may_be_flag(as)) {
    return fmt::format(
        "multiIf(lower({0}) IN ('y', 'yes', 'true'), 1, lower({0}) IN ('n', 'no', 'false'), 0, "
        "{1})",
        text, meaning_of(text, Type::integer(64)));
  }
  return fmt::format("if(match({0}, '[0-9]'), {1}(trimBoth({0}){2}), NULL)", text,
                     as.kind == Kind::Float ? "toFloat64OrNull" : "toDecimal256OrNull",
                     as.kind == Kind::Float ? "" : fmt::format(", {}", kWidestDecimal / 2));
}

/// Gives the printed values at `position` the spelling that stored rows have for them: any rows if
/// they are part of the key, or else those of their key.
Table with_spelling_kept(Engine& engine, const Destination& destination, const Table& rows,
                         size_t position, const Type& as, bool is_key) {
  Schema read = {find_named(destination.columns, rows.schema[position].name)->column()};
  Strings given = {meaning_of(raw_column(position), as)};
  Strings kept = {meaning_of(raw_column(0), as)};
  for (const std::string& name : is_key ? Strings() : destination.key) {
    const Column* part = find_named(rows.schema, name);
    const StoredColumn* column = find_named(destination.columns, name);
    if (part == nullptr || column == nullptr) return rows;
    const Slot slot{.after = *column};
    given.push_back(
        stored_form(raw_column(static_cast<size_t>(part - rows.schema.data())), part->type, slot));
    kept.push_back(stored_form(raw_column(read.size()), column->type, slot));
    read.push_back(column->column());
  }
  const Table stored = read_destination(engine, destination, read);
  Strings values;
  for (size_t i = 0; i < rows.schema.size(); ++i) values.push_back(raw_column(i));
  std::string& value = values[position];
  if (may_be_flag(as) && engine.count(fmt::format("SELECT 1 FROM {} WHERE {} IN ('Y', 'N') LIMIT 1",
                                                  by_position(stored), raw_column(0))) > 0)
    value = fmt::format("multiIf({0} = '1', 'Y', {0} = '0', 'N', {0})", value);
  value = sql::cast(fmt::format("ifNull(spelling, {})", value), rows.schema[position].type);
  const std::string select = fmt::format(
      "SELECT {} FROM (SELECT *, {} AS its_meaning FROM {}) AS r LEFT JOIN (SELECT {} AS meaning, "
      "toNullable(min({})) AS spelling FROM {} WHERE isNotNull({}) GROUP BY meaning) AS s "
      "ON its_meaning = meaning",
      join(values), hash_of(engine, given), by_position(rows), hash_of(engine, kept), raw_column(0),
      by_position(stored), kept.front());
  return engine.store(sql::renamed(select, names_of(rows.schema)), rows.schema);
}

/// Other tools print 5 as '5.0', which is no change. `selected` has the types before printing.
Table with_spellings_kept(Engine& engine, const Destination& destination, Table rows,
                          const Schema& selected, bool of_key) {
  if (destination.key.empty() || rows.rows == 0) return rows;
  for (size_t i = 0; i < selected.size(); ++i) {
    const auto& [name, type] = selected[i];
    const StoredColumn* column = find_named(destination.columns, name);
    const bool is_key = std::ranges::any_of(destination.key, [&](const std::string& each) {
      return equals_ignoring_case(each, selected[i].name);
    });
    const bool is_printed =
        (type.is_exact_number() || type.kind == Kind::Float || type.kind == Kind::Bool) &&
        column != nullptr && column->type.kind == Kind::String &&
        rows.schema[i].type.kind == Kind::String;
    if (is_printed && is_key == of_key)
      rows = with_spelling_kept(engine, destination, rows, i, type, is_key);
  }
  return rows;
}

bool is_changed(const TypedSql& value, size_t position, const Schema& selected) {
  return value.sql != raw_column(position) || value.type != selected[position].type;
}

Table with_values(Engine& engine, const Destination& destination,
                  const std::vector<TypedSql>& values, const Table& rows) {
  Strings columns;
  bool any_changed = false;
  for (const TypedSql& value : values) {
    const bool changes = is_changed(value, columns.size(), rows.schema);
    columns.push_back(fmt::format(
        "{} AS w{}", changes ? sql::cast(value.sql, value.type) : value.sql, columns.size()));
    any_changed = any_changed || changes;
  }
  const std::string select = fmt::format("SELECT {} FROM {}", join(columns), by_position(rows));
  Table changed = any_changed ? engine.store(sql::renamed(select, names_of(rows.schema)),
                                             schema_of(values, rows.schema))
                              : rows;
  if (!destination.storing.converts) return changed;
  changed = with_spellings_kept(engine, destination, changed, rows.schema, true);
  changed = with_keys_respelled(engine, destination, changed);
  return with_spellings_kept(engine, destination, changed, rows.schema, false);
}

class RowsAsStored : public PendingRows {
 public:
  RowsAsStored(Engine& engine, Destination destination, PendingRows& rows)
      : engine_(engine),
        destination_(std::move(destination)),
        rows_(rows),
        values_(stored_values(destination_, rows.schema())),
        schema_(schema_of(values_, rows.schema())) {}

  const Schema& schema() const override { return schema_; }
  Table all() override { return with_values(engine_, destination_, values_, rows_.all()); }

  bool is_cheap_in_parts() const override { return false; }
  Strings carriers() const override { return {}; }
  Table digested(const std::vector<Digest>& /*digests*/, const Query& query,
                 const Schema& its_columns) override {
    const Table rows = all();
    return engine_.store(query(rows), its_columns);
  }
  Table few(const Query& query) override { return digested({}, query, schema_); }

 private:
  Engine& engine_;
  Destination destination_;
  PendingRows& rows_;
  std::vector<TypedSql> values_;
  Schema schema_;
};

}  // namespace

Table as_stored(Engine& engine, const Destination& destination, const Table& rows) {
  return with_values(engine, destination, stored_values(destination, rows.schema), rows);
}

std::unique_ptr<PendingRows> as_stored(Engine& engine, Destination destination, PendingRows& rows) {
  return std::make_unique<RowsAsStored>(engine, std::move(destination), rows);
}

ValueChange value_change(const Destination& destination, const Schema& selected) {
  const std::vector<TypedSql> values = stored_values(destination, selected);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_changed(values[i], i, selected)) continue;
    return {schema_of(values, selected), [destination, values](Engine& engine, const Table& rows) {
              return with_values(engine, destination, values, rows);
            }};
  }
  return {selected};
}

Table read_destination(Engine& engine, const Destination& destination, const Schema& columns) {
  const std::unique_ptr<Database> database = open_source(without_padding(destination.connection));
  return engine.stage(
      *database->read(columns, database->name(destination.table.name), destination.table.zone));
}

}  // namespace dimsmith
