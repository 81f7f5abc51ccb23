#include "connectors/kafka/statement.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/kafka/debezium.h"
#include "engine/sql.h"

namespace dimsmith::kafka {
namespace {

constexpr std::string_view kPrefix = "dimsmith";

std::vector<Shape> message_fields() {
  const auto field = [](const char* name, const Type& type) {
    return Shape::scalar(type, type.sql()).named(name);
  };
  return {field("_key", Type::text().with_nullable(true)), field("_partition", Type::integer(32)),
          field("_offset", Type::integer(64)),
          field("_timestamp", Type::date_time(3).with_nullable(true))};
}

std::string engine_name(const Shape& field) {
  return sql::name(field.wire_name.empty() ? field.name : field.wire_name);
}

}  // namespace

std::vector<Shape> added_fields(const Topic& topic) {
  std::vector<Shape> fields = message_fields();
  if (topic.is_debezium) std::ranges::move(debezium::added_columns(), std::back_inserter(fields));
  return fields;
}

Statement::Statement(const Source& source, const MessageSchema& schema,
                     const std::vector<Shape>& fields, const std::vector<Shape>& added,
                     TopicColumns& columns) {
  std::optional<debezium::Envelope> envelope;
  if (source.topic.is_debezium) envelope.emplace(schema.fields, fmt::format("{}_offset", kPrefix));
  const std::string lacks_values = envelope ? add_first(envelope->lacks_values()) : "";
  const auto raw_of = [&](size_t position) {
    return envelope ? envelope->field(position) : engine_name(fields[position]);
  };
  // A record is read whole, so a field that is left out needs a type too.
  Strings wires =
      spell_each(fields, [&](const Shape& field) { return envelope ? wire_of(field) : ""; });
  for (const Column& column : columns.learn(fields)) {
    if (find_named(added, column.name) != nullptr)
      fail("its messages have a field '{}', which is the name of an added column", column.name);
    const bool is_filled = columns.is_filled(column.name);
    const auto field = std::ranges::find(fields, column.name, &Shape::name);
    if (field == fields.end()) {
      if (const auto* stated = find_named(columns.defaults(), column.name)) {
        columns_.push_back(column);
        values_.push_back(sql::cast(stated->expression, column.type));
      } else {
        add_absent(column, is_filled || envelope);
      }
      continue;
    }
    const auto position = static_cast<size_t>(field - fields.begin());
    // Only in JSON is NULL what a field that is left out reads as.
    const bool may_be_absent = is_filled && schema.encoding != MessageSchema::Encoding::Avro;
    wires[position] = add_column(column, *field, raw_of(position),
                                 {source.zone, may_be_absent ? "1" : lacks_values, !envelope});
  }

  Strings read;
  Strings raws;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!wires[i].empty()) read.push_back(engine_name(fields[i]) + " " + wires[i]);
    raws.push_back(raw_of(i));
  }
  if (read.empty())
    read.push_back(fields.empty() ? "dimsmith_none Nullable(String)"
                                  : engine_name(fields[0]) + " " + wire_of(fields[0]));
  structure_ = envelope ? envelope->structure(fmt::format("Tuple({})", join(read))) : join(read);

  const std::vector<Shape> of_message = message_fields();
  for (const Shape& field : added) {
    const bool is_beside = find_named(of_message, field.name) != nullptr;
    const std::string alias = fmt::format("{}{}", kPrefix, field.name);
    if (is_beside) beside_.push_back({alias, field.type});
    add_column(columns.added(field), field, is_beside ? alias : envelope->added_column(field.name),
               {source.zone});
  }
  if (!envelope) return;
  for (const auto& [condition, reason] : envelope->faults(raws))
    faults_.insert(faults_.begin(), {add_first(condition), sql::text(reason)});
}

std::string Statement::add_first(const std::string& value) {
  std::string alias = fmt::format("{}_{}", kPrefix, firsts_.size());
  firsts_.push_back(fmt::format("{} AS {}", value, alias));
  return alias;
}

std::string Statement::add_column(const Column& column, const Shape& field, const std::string& raw,
                                  const ReadingRules& rules) {
  const std::string alias = fmt::format("{}_{}", kPrefix, firsts_.size());
  const Reading reading = with_context(fmt::format("column '{}'", column.name), [&] {
    return read_as(field, column.type, raw, alias, rules);
  });
  add_first(reading.first);
  columns_.push_back(column);
  values_.push_back(reading.value);
  if (reading.fault.empty()) return reading.wire;
  constexpr int kShown = 100;
  faults_.emplace_back(
      reading.fault,
      fmt::format(
          "concat({}, ifNull(concat('\\'', left(toString({}), {}), '\\''), 'no value'), {})",
          sql::text(fmt::format("field '{}' holds ", column.name)), alias, kShown,
          sql::text(fmt::format(", which {} cannot hold exactly", column.type.name))));
  return reading.wire;
}

void Statement::add_absent(const Column& column, bool is_filled) {
  columns_.push_back(column);
  values_.push_back(fmt::format("defaultValueOfTypeName({})", sql::text(column.type.sql())));
  if (is_filled || column.type.nullable || column.type.kind == Kind::Nested) return;
  faults_.emplace_back("1", sql::text(fmt::format("it has no field '{}', whose {} allows no NULL",
                                                  column.name, column.type.name)));
}

std::string Statement::first_step(const std::string& from) const {
  return fmt::format("SELECT {} FROM {}", firsts_.empty() ? "1" : join(firsts_), from);
}

std::string Statement::rows(const std::string& from) const {
  Strings values;
  for (size_t i = 0; i < values_.size(); ++i)
    values.push_back(fmt::format("{} AS {}", values_[i], sql::name(columns_[i].name)));
  const std::string any =
      sql::any_of(spell_each(faults_, [](const auto& each) { return each.first; }));
  return fmt::format(
      "SELECT {} FROM ({}){}", join(values), first_step(from),
      any.empty() ? "" : fmt::format(" WHERE NOT throwIf(materialize(ifNull({}, 0)))", any));
}

std::string Statement::misfits(const std::string& from) const {
  const Strings cases = spell_each(faults_, [](const auto& each) {
    return fmt::format("ifNull({}, 0), {}", each.first, each.second);
  });
  // The condition uses the number, so that the engine counts the rows before it drops any.
  return fmt::format(
      "SELECT * FROM (SELECT rowNumberInAllBlocks() AS number, {} AS reason FROM ({})) WHERE "
      "concat(toString(number), reason) != toString(number)",
      cases.empty() ? "''" : fmt::format("multiIf({}, '')", join(cases)), first_step(from));
}

}  // namespace dimsmith::kafka
