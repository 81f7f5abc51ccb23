#include "transform/pool.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "engine/hash.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

using timeline::Event;

/// What the timeline needs of a row, as outlines() gives it.
enum Outline : size_t {
  kKey,
  kRow,
  kSource,
  kTk,
  kNumber,
  kStart,
  kEnd,
  kFlag,
  kGone,
  kLoad,
  kSequence,
  kHashes,
  kFilled
};

/// The columns that rows of every source have in the pool, but for the fields.
struct SourceColumns {
  Event::Source source;
  std::string tk = "0";
  std::string number = "0";
  std::string start = "time";
  std::string end = "NULL";
  std::string flag = "1";
  std::string gone = "gone";
  std::string load = "load";
  std::string sequence = "sequence";
};

Schema pool_schema(const Layout& layout) {
  const Type number = Type::integer(64);
  const Type small = Type::integer(8, false);
  Schema schema = {
      {"p_row", Type::integer(64, false)},
      {"p_source", small},
      {"p_tk", number},
      {"p_number", number},
      {"p_start", number.with_nullable(true)},
      {"p_end", number.with_nullable(true)},
      {"p_flag", small},
      {"p_gone", small},
      {"p_load", number},
      {"p_sequence",
       (layout.sequence ? layout.sequence->compared_as : Type::boolean()).with_nullable(true)}};
  for (const Field& field : layout.fields)
    schema.push_back({field.alias, field.after.type.with_nullable(true)});
  return schema;
}

std::string shaped(const Layout& layout, const SourceColumns& shape, const std::string& select,
                   const std::string& keys) {
  return fmt::format(
      "SELECT toUInt8({}) AS p_source, toInt64(ifNull({}, 0)) AS p_tk, "
      "toInt64(ifNull({}, 0)) AS p_number, CAST({}, 'Nullable(Int64)') AS p_start, "
      "CAST({}, 'Nullable(Int64)') AS p_end, toUInt8({}) AS p_flag, toUInt8({}) AS p_gone, "
      "toInt64({}) AS p_load, {} AS p_sequence, {} FROM ({}){}",
      static_cast<int>(shape.source), shape.tk, shape.number, shape.start, shape.end, shape.flag,
      shape.gone, shape.load, layout.sequence ? shape.sequence : null_of(Type::boolean()),
      join(aliases_of(layout.fields)), select,
      keys.empty() ? "" : fmt::format(" WHERE ({}) IN ({})", join(key_of(layout)), keys));
}

std::string hash_bytes(const Engine& engine, const Strings& values) {
  return fmt::format("reinterpretAsFixedString({})", hash_of(engine, values));
}

timeline::Hash hash_at(std::string_view bytes, size_t index) {
  timeline::Hash hash;
  std::memcpy(hash.data(), bytes.substr(index * sizeof hash).data(), sizeof hash);
  return hash;
}

}  // namespace

Pool::Pool(Engine& engine, const Layout& layout, const Inputs& inputs)
    : engine_(engine),
      layout_(layout),
      open_from_(layout.open_from()),
      values_are_known_(inputs.values_are_known),
      groups_{{OnChange::Version, 0, {}}} {
  for (const Field& field : layout.fields) {
    const int64_t since = field.recorded.since < inputs.first_unknown ? 0 : field.recorded.since;
    auto group = std::find_if(groups_.begin(), groups_.end(), [&](const Group& each) {
      return field.is_key || (each.on_change == field.on_change && each.since == since);
    });
    if (group == groups_.end()) group = groups_.insert(group, {field.on_change, since, {}});
    group->columns.push_back(field);
  }

  const SourceColumns stored{.source = Event::Source::Table,
                             .tk = "tk",
                             .number = "version",
                             .start = micros_of("start", layout.start.after.type),
                             .end = micros_of("finish", layout.end.after.type),
                             .flag = flag_state(layout),
                             .gone = "0",
                             .load = "0",
                             .sequence = "NULL"};
  const SourceColumns incoming{.source = Event::Source::Incoming,
                               .load = std::to_string(inputs.load)};
  Strings parts = {shaped(layout, stored, inputs.stored, inputs.keys),
                   shaped(layout, incoming, inputs.incoming, "")};
  if (!inputs.remembered.empty()) {
    parts.push_back(
        shaped(layout, {Event::Source::Remembered, "id"}, inputs.remembered, inputs.keys));
  }
  rows_ = engine.store(fmt::format("SELECT rowNumberInAllBlocks() AS p_row, * FROM ({})",
                                   join(parts, " UNION ALL ")),
                       pool_schema(layout));
}

std::vector<OnChange> Pool::groups() const {
  std::vector<OnChange> kinds;
  for (const Group& group : groups_) kinds.push_back(group.on_change);
  return kinds;
}

std::vector<Slot> Pool::columns_of(size_t group) const { return groups_[group].columns; }

std::string Pool::join_group(size_t group, const std::string& row) const {
  return fmt::format(" JOIN (SELECT p_row AS row{0}, {1} FROM {2}) AS group{0} ON {3} = row{0}",
                     group, join(aliases_of(groups_[group].columns)), rows_.from, row);
}

std::string Pool::join_event(const std::string& row) const {
  return fmt::format(
      " JOIN (SELECT p_row, p_sequence AS sequence, p_load AS load FROM {}) AS event ON {} = p_row",
      rows_.from, row);
}

std::string Pool::shown_key_of(uint64_t row) const {
  const std::string sql = fmt::format("SELECT {} FROM {} WHERE p_row = {}",
                                      shown_key(layout_, key_of(layout_)), rows_.from, row);
  return engine_.texts(sql).at(0).at(0).value();
}

TextRow Pool::values_of(uint64_t row) const {
  const std::string sql = fmt::format("SELECT {} FROM {} WHERE p_row = {}",
                                      join(aliases_of(layout_.fields)), rows_.from, row);
  return read_as_text(*engine_.query(sql)).at(0);
}

RowStreamPtr Pool::outlines() const {
  const Type number = Type::integer(64);
  const Type small = Type::integer(8, false);
  const Schema schema = {{"key", Type::bytes()},
                         {"row", Type::integer(64, false)},
                         {"source", small},
                         {"tk", number},
                         {"number", number},
                         {"start", number},
                         {"end", number},
                         {"flag", small},
                         {"gone", small},
                         {"load", number},
                         {"sequence", Type::bytes()},
                         {"hashes", Type::bytes()},
                         {"filled", Type::bytes()}};
  const Strings hashes = spell_each(groups_, [&](const Group& group) {
    return hash_bytes(engine_, spell_each(group.columns, [&](const Slot& slot) {
                        const bool blanks =
                            layout_.storing.empty_is_null && slot.after.type.kind == Kind::String;
                        return blanks ? fmt::format("nullIf({}, '')", slot.alias) : slot.alias;
                      }));
  });
  const Strings filled = spell_each(groups_, [&](const Group& group) {
    if (group.since == 0 || !values_are_known_) return std::string("'0'");
    const Strings tests = spell_each(
        group.columns, [](const Slot& slot) { return fmt::format("isNotNull({})", slot.alias); });
    return fmt::format("if({}, '1', '0')", sql::any_of(tests));
  });
  return engine_.stream(
      fmt::format(
          "SELECT concat({0}, ''), p_row, p_source, p_tk, p_number, p_start, p_end, p_flag, "
          "p_gone, p_load, concat({1}, ''), concat({2}, '', ''), materialize(concat({5}, '')) FROM "
          "{3} "
          "ORDER BY {4}, p_start NULLS FIRST, p_sequence NULLS FIRST, p_source, p_end, p_tk",
          hash_bytes(engine_, key_of(layout_)), hash_bytes(engine_, {"p_sequence"}), join(hashes),
          rows_.from, join(key_of(layout_)), join(filled)),
      schema);
}

Pool::Reader::Reader(const Pool& pool)
    : pool_(pool), rows_(pool.outlines()), row_(*rows_), more_(row_.next()) {}

bool Pool::Reader::next(Key& key) {
  if (!more_) return false;
  key = {.any_row = static_cast<uint64_t>(row_.integer(kRow))};
  const timeline::Hash hash = hash_at(row_.text(kKey), 0);
  for (; more_ && hash_at(row_.text(kKey), 0) == hash; more_ = row_.next()) add_row(key);
  return true;
}

void Pool::Reader::add_row(Key& key) {
  timeline::Cells cells;
  for (size_t g = 0; g < pool_.groups_.size(); ++g) {
    cells.push_back(
        {static_cast<uint64_t>(row_.integer(kRow)), hash_at(row_.text(kHashes), g),
         row_.integer(kLoad) >= pool_.groups_[g].since || row_.text(kFilled)[g] == '1'});
  }
  const auto source = static_cast<Event::Source>(row_.integer(kSource));
  if (source != Event::Source::Table) {
    key.events.push_back({row_.is_null(kStart) ? timeline::kOpen : row_.integer(kStart),
                          row_.integer(kGone) != 0, std::move(cells), source,
                          hash_at(row_.text(kSequence), 0)});
    return;
  }
  const bool is_open = row_.is_null(kEnd) || row_.integer(kEnd) >= pool_.open_from_;
  key.stored.push_back({row_.integer(kTk), row_.integer(kNumber),
                        row_.is_null(kStart) ? timeline::kAlways : row_.integer(kStart),
                        is_open ? timeline::kOpen : row_.integer(kEnd), std::move(cells)});
  key.flags.push_back(static_cast<int>(row_.integer(kFlag)));
}

}  // namespace dimsmith
