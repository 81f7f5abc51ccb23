#include "transform/load_log.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "data/batch_builder.h"
#include "data/row_cursor.h"

namespace dimsmith {

using nlohmann::json;

// nlohmann finds these by name, in the namespace of their types.
void to_json(json& object, const Type& type) {
  object = {{"name", type.sql()},
            {"length", type.length},
            {"binary", type.binary},
            {"has_zone", type.has_zone}};
}

void from_json(const json& object, Type& type) {
  type = Type::parse(object.at("name").get<std::string>());
  object.at("length").get_to(type.length);
  object.at("binary").get_to(type.binary);
  object.at("has_zone").get_to(type.has_zone);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checksum, rows, sum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UndoPoint::Part, was_deleted, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UndoPoint, load, first_number, made_table, filled_flag,
                                   ends_chain, tk_before, tk_after, event_before, parts, updated,
                                   checksum, other_columns, other_checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedColumn, name, selected, type, declared, since)

namespace {

const TableName kLoads{.name = "dimsmith_loads", .owner_column = "table_name"};
constexpr int kStateFormat = 1;

Schema loads_schema() {
  const Type number = Type::integer(64);
  const Type time = Type::date_time(0);
  return {{"table_name", Type::text(255)}, {"load_number", number}, {"action", Type::text(16)},
          {"transform", Type::text(255)},  {"load_time", time},     {"finished_at", time},
          {"rows_read", number},           {"inserted", number},    {"versioned", number},
          {"overwritten", number},         {"closed", number},      {"unchanged", number},
          {"state", Type::text()}};
}

json time_to_json(const std::optional<Micros>& time) {
  return time ? json(format_time(*time)) : json();
}

std::optional<Micros> time_from_json(const json& value) {
  return value.is_null() ? std::nullopt : parse_time(value.get<std::string>());
}

std::string state_to_text(const TableState& state) {
  return json{{"format", kStateFormat},
              {"adopted", state.adopted},
              {"key", state.key},
              {"columns", state.columns},
              {"current", state.current},
              {"flag_is_unfilled", state.flag_is_unfilled},
              {"open_end", time_to_json(state.open_end)},

              {"events_since", state.events_since},
              {"last_tk", state.last_tk},
              {"last_load_time", time_to_json(state.last_load_time)},
              {"time_since", state.time_since},
              {"digest", state.digest},
              {"bookmarks", state.bookmarks},
              {"undo", state.undo ? json(*state.undo) : json()}}
      .dump();
}

TableState state_from_text(const std::string& text) {
  const json object = json::parse(text);
  if (object.at("format") != kStateFormat) {
    fail("it has format {}, from a later dimsmith; upgrade this one", object.at("format").dump());
  }
  return {.adopted = object.at("adopted"),
          .key = object.at("key"),
          .columns = object.at("columns"),
          .current = object.at("current"),
          .flag_is_unfilled = object.at("flag_is_unfilled"),
          .open_end = time_from_json(object.at("open_end")),

          .events_since = object.at("events_since"),
          .last_tk = object.at("last_tk"),
          .last_load_time = time_from_json(object.at("last_load_time")),
          .time_since = object.at("time_since"),
          .digest = object.at("digest"),
          .bookmarks = object.value("bookmarks", ""),
          .undo = object.at("undo").is_null() ? std::nullopt
                                              : std::optional(object.at("undo").get<UndoPoint>())};
}

}  // namespace

LoadLog::LoadLog(Target& target, std::string table)
    : target_(target),
      table_(std::move(table)),
      columns_(target.columns_for(loads_schema())),
      exists_(target.describe(kLoads.name).has_value()) {}

std::optional<LoadRecord> LoadLog::newest() { return read({.highest = "load_number"}); }

std::optional<LoadRecord> LoadLog::numbered(int64_t number) {
  return read({{{loads_schema()[1], Condition::Test::Equal, std::to_string(number)}}});
}

std::optional<LoadRecord> LoadLog::read(Filter filter) {
  if (!exists_) return std::nullopt;
  const Schema schema = loads_schema();
  filter.conditions.push_back({schema.front(), Condition::Test::Equal, table_});
  const RowStreamPtr rows = target_.read(kLoads, schema, filter);
  std::optional<LoadRecord> record;
  for (RowCursor row(*rows); row.next();) {
    const auto count = [&](size_t column) { return static_cast<uint64_t>(row.integer(column)); };
    record = {
        row.integer(1),           std::string(row.text(2)),
        std::string(row.text(3)), row.integer(4),
        row.integer(5),           {count(6), count(7), count(8), count(9), count(10), count(11)}};
    try {
      record->state = state_from_text(std::string(row.text(12)));
    } catch (const std::exception& error) {
      fail("cannot read record {} of table '{}' in {}: {}", record->number, table_, kLoads.name,
           error.what());
    }
  }
  return record;
}

TableChange LoadLog::preparation() const {
  if (exists_) return {kLoads};
  return {kLoads,
          {.creation = Evolution::Creation::IfMissing,
           .added = columns_,
           .primary_key = {"table_name", "load_number"}}};
}

TableChange LoadLog::removal_of_all() const {
  if (!exists_) return {kLoads};
  return {.table = kLoads,
          .deletes = {{{{loads_schema().front(), Condition::Test::Equal, table_}}}}};
}

TableChange LoadLog::removal_of(int64_t number, Condition::Test test) const {
  TableChange change = removal_of_all();
  for (Filter& filter : change.deletes)
    filter.conditions.push_back({loads_schema()[1], test, std::to_string(number)});
  return change;
}

TableChange LoadLog::addition(const LoadRecord& record) const {
  const Counts& counts = record.counts;
  TextRow row = {table_,
                 std::to_string(record.number),
                 record.action,
                 record.transform,
                 format_time(record.time),
                 format_time(floor_to(record.finished, kSecond))};
  for (const uint64_t count : {counts.read, counts.inserted, counts.versioned, counts.overwritten,
                               counts.closed, counts.unchanged}) {
    row.emplace_back(std::to_string(count));
  }
  row.emplace_back(state_to_text(record.state));
  return {.table = kLoads, .inserts = {[row] { return stream_of(loads_schema(), {row}); }}};
}

}  // namespace dimsmith
