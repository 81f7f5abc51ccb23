#include "transform/change_stream.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "engine/sql.h"

namespace dimsmith {
namespace {

constexpr std::string_view kMark = "__debezium_unavailable_value";
constexpr size_t kTruncatesKept = 20;
constexpr const char* kMicros = "toUnixTimestamp64Micro(_time)";

bool may_be_toasted(const Column& column) {
  return column.type.kind == Kind::String || column.type.kind == Kind::Nested;
}

void note_truncates(Engine& engine, const Input& events, Bookmark& bookmark, StreamFacts& facts) {
  for (const TextRow& row : engine.texts(fmt::format(
           "SELECT {}, _sequence, _partition, _offset FROM ({}) WHERE _op = 't' ORDER BY 1, 2",
           kMicros, events.select))) {
    const LogMoment moment{std::stoll(row.at(0).value()), row.at(1).value()};
    if (std::ranges::count(bookmark.truncates, moment) > 0) continue;
    bookmark.truncates.push_back(moment);
    facts.new_truncate = fmt::format("partition {}, offset {}", *row.at(2), *row.at(3));
  }
}

std::string after_snapshots(const std::string& events, const Bookmark& bookmark) {
  Strings cases = {"0", "(toInt64(0), '')"};
  for (const auto& [partition, moment] : bookmark.snapshots) {
    cases.push_back(fmt::format("_partition = {}, (toInt64({}), {})", partition, moment.time,
                                sql::text(moment.sequence)));
  }
  return fmt::format(
      "SELECT * EXCEPT (dimsmith_read) REPLACE (if(_op != 'r' AND _sequence > dimsmith_read.2, "
      "greatest(_time, fromUnixTimestamp64Micro(dimsmith_read.1, 'UTC')), _time) AS _time) FROM "
      "(SELECT *, greatest(maxIf(({}, _sequence), _op = 'r') OVER (PARTITION BY _partition ORDER "
      "BY "
      "_offset ROWS UNBOUNDED PRECEDING), multiIf({}, (toInt64(0), ''))) AS dimsmith_read FROM "
      "({}))",
      kMicros, join(cases), events);
}

}  // namespace

std::string is_unchanged_mark(const std::string& value) {
  // By itself, as an array's one element, as a map's one entry, or as an array of its bytes.
  Strings forms = {
      std::string(kMark),
      fmt::format("[{}]", fmt::join(std::vector<int>(kMark.begin(), kMark.end()), ","))};
  for (const char quote : {'"', '\''}) {
    forms.push_back(fmt::format("[{}]", enclose(kMark, quote)));
    forms.push_back(fmt::format("{{{0}:{0}}}", enclose(kMark, quote)));
  }
  return fmt::format("ifNull(toString({}) IN ({}), 0)", value, join(spell_each(forms, sql::text)));
}

StreamFacts as_changes(Engine& engine, Input& events, Bookmark& bookmark) {
  enum Place : size_t { kPartition, kTruncates, kReadTime, kReadSequence, kEarliest, kFirstMark };
  Schema wide = events.schema;
  std::erase_if(wide, std::not_fn(may_be_toasted));
  const Strings marks = spell_each(wide, [](const Column& column) {
    return fmt::format("countIf(_op != 'd' AND {})", is_unchanged_mark(sql::name(column.name)));
  });
  StreamFacts facts;
  bool has_truncate = false;
  bool has_early_change = false;
  std::map<int32_t, LogMoment> snapshots = bookmark.snapshots;
  for (const TextRow& row : engine.texts(fmt::format(
           "SELECT _partition, countIf(_op = 't'), maxIf(({0}, _sequence), _op = 'r').1, "
           "maxIf(({0}, _sequence), _op = 'r').2, minOrNullIf({0}, _op != 'r'), {1} FROM ({2}) "
           "GROUP BY _partition",
           kMicros, join(marks), events.select))) {
    const int32_t partition = std::stoi(row.at(kPartition).value());
    has_truncate = has_truncate || row.at(kTruncates) != "0";
    const LogMoment read{std::stoll(row.at(kReadTime).value()), row.at(kReadSequence).value()};
    if (read.time > 0) snapshots[partition] = std::max(snapshots[partition], read);
    has_early_change =
        has_early_change || (row.at(kEarliest) && snapshots.contains(partition) &&
                             std::stoll(*row[kEarliest]) < snapshots[partition].time);
    for (size_t i = 0; i < wide.size(); ++i) {
      if (row.at(kFirstMark + i) != "0" && !has(facts.incomplete_columns, wide[i].name))
        facts.incomplete_columns.push_back(wide[i].name);
    }
  }
  if (has_truncate) note_truncates(engine, events, bookmark, facts);
  facts.truncates = bookmark.truncates;
  if (facts.truncates.size() > kTruncatesKept)
    bookmark.truncates.assign(facts.truncates.end() - kTruncatesKept, facts.truncates.end());

  events.select = fmt::format("SELECT * FROM ({}) WHERE _op NOT IN ('t', 'm')", events.select);
  if (has_early_change) events.select = after_snapshots(events.select, bookmark);
  bookmark.snapshots = snapshots;
  return facts;
}

}  // namespace dimsmith
