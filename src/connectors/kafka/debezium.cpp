#include "connectors/kafka/debezium.h"

#include <algorithm>

#include "connectors/kafka/bad_message.h"
#include "connectors/kafka/json_text.h"
#include "connectors/kafka/reading.h"
#include "data/schema.h"
#include "engine/sql.h"

namespace dimsmith::kafka::debezium {
namespace {

/// What is read of an envelope without a schema.
std::vector<Shape> usual_envelope() {
  const auto text = [](const char* name) {
    return Shape::scalar(Type::text()).or_null().named(name);
  };
  std::vector<Shape> source;
  for (const char* name : {"ts_ms", "ts_us", "file", "pos", "row", "sequence", "lsn"})
    source.push_back(text(name));
  return {text("before"), text("after"), Shape::record(source).named("source"), text("op")};
}

std::string padded(const std::string& digits, int width) {
  return fmt::format("leftPad(ifNull({}, ''), {}, '0')", digits, width);
}

}  // namespace

std::vector<Shape> row_fields(const std::vector<Shape>& envelope) {
  if (envelope.empty()) return {};
  for (const char* name : {"before", "after", "source", "op"}) {
    const Shape* part = find_named(envelope, name);
    if (part != nullptr && (part->form == Shape::Form::Record || part->name == "op")) continue;
    reject("its schema is no Debezium envelope: it has no '{}'", name);
  }
  return find_named(envelope, "after")->children;
}

std::vector<std::string_view> rows_in(std::string_view envelope) {
  std::vector<std::string_view> rows;
  bool has_op = false;
  bool has_payload = false;
  for (JsonMembers member(envelope); member.next();) {
    has_op = has_op || member.key() == "op";
    has_payload = has_payload || member.key() == "payload";
    if ((member.key() == "before" || member.key() == "after") && member.value() != "null")
      rows.push_back(member.value());
  }
  if (has_op) return rows;
  reject("it is no Debezium event, since it has no 'op'{}",
         has_payload ? "; is it format=\"connect-json\"?" : "");
}

std::vector<Shape> added_columns() {
  const auto column = [](const char* name, const Type& type) {
    return Shape::scalar(type, type.with_nullable(true).sql()).named(name);
  };
  return {column("_op", Type::text()), column("_time", Type::date_time(6)),
          column("_sequence", Type::text(64)), column("_deleted", Type::integer(8, false))};
}

Envelope::Envelope(const std::vector<Shape>& described, std::string offset)
    : parts_(described.empty() ? usual_envelope() : described), offset_(std::move(offset)) {}

std::string Envelope::part(const char* name) const {
  const Shape& found = *find_named(parts_, name);
  return sql::name(found.wire_name.empty() ? found.name : found.wire_name);
}

std::string Envelope::structure(const std::string& row) const {
  return fmt::format("{0} {1}, {2} {1}, {3} {4}, {5} {6}", part("before"), row, part("after"),
                     part("source"), wire_of(*find_named(parts_, "source")), part("op"),
                     wire_of(*find_named(parts_, "op")));
}

std::string Envelope::about(const char* name) const {
  const std::vector<Shape>& source = find_named(parts_, "source")->children;
  const Shape* found = find_named(source, name);
  if (found == nullptr) return "CAST(NULL, 'Nullable(String)')";
  const std::string raw =
      fmt::format("tupleElement({}, {})", part("source"), found - source.data() + 1);
  return fmt::format("nullIf(toString({}), '')", found->meaning ? found->meaning(raw) : raw);
}

std::string Envelope::field(size_t position) const {
  return fmt::format("if(ifNull({0} = 'd', 0), tupleElement({1}, {3}), tupleElement({2}, {3}))",
                     part("op"), part("before"), part("after"), position + 1);
}

std::string Envelope::time() const {
  const std::string stated =
      fmt::format("coalesce(nullIf(toInt64OrNull({}), 0), toInt64OrNull({}) * 1000)",
                  about("ts_us"), about("ts_ms"));
  // MySQL's log may have only whole seconds, and a change in a snapshot's second comes after it.
  return fmt::format(
      "fromUnixTimestamp64Micro(if({1} = 'r' AND isNotNull({2}), intDiv({0}, 1000000) * 1000000, "
      "{0}), 'UTC')",
      stated, part("op"), about("file"));
}

/// Digits that sort as the events of one key happened.
std::string Envelope::sequence() const {
  const std::string in_binlog = fmt::format(
      "concat({}, {}, {})", padded(fmt::format("extract({}, '([0-9]+)$')", about("file")), 10),
      padded(about("pos"), 20), padded(about("row"), 10));
  const auto of_pair = [&](const char* pattern) {
    return fmt::format("nullIf(extract({}, {}), '')", about("sequence"), sql::text(pattern));
  };
  const std::string own = fmt::format("coalesce({}, {})", of_pair(R"(,\s*"?(\d+))"), about("lsn"));
  const std::string in_wal =
      fmt::format("concat({}, {})", padded(of_pair(R"(^\[\s*"?(\d+))"), 20), padded(own, 20));
  // At one place of the log, a snapshot's row comes first, and a key that moves is deleted first.
  return fmt::format(
      "concat(multiIf(isNotNull({0}), {1}, isNotNull({2}), {3}, {4}), multiIf({5} = 'r', '0', {5} "
      "= 'd', '1', '2'))",
      about("file"), in_binlog, own, in_wal, padded(fmt::format("toString({})", offset_), 40),
      part("op"));
}

std::string Envelope::added_column(const std::string& name) const {
  if (name == "_time") return time();
  if (name == "_sequence") return sequence();
  return name == "_op" ? part("op") : fmt::format("toUInt8({} = 'd')", part("op"));
}

std::string Envelope::lacks_values() const {
  return fmt::format("ifNull({} IN ('d', 't', 'm'), 0)", part("op"));
}

std::vector<std::pair<std::string, std::string>> Envelope::faults(const Strings& fields) const {
  const std::string op = fmt::format("ifNull({}, '')", part("op"));
  const Strings nulls =
      spell_each(fields, [](const std::string& each) { return "isNull(" + each + ")"; });
  return {
      {op + " NOT IN ('c', 'u', 'd', 'r', 't', 'm')", "its 'op' is none of c, u, d, r, t and m"},
      {fmt::format("isNull({})", time()), "it has no source.ts_ms"},
      {fmt::format("{} NOT IN ('t', 'm') AND {}", op, nulls.empty() ? "1" : join(nulls, " AND ")),
       "it has no row: a delete needs 'before', and any other change 'after'"}};
}

}  // namespace dimsmith::kafka::debezium
