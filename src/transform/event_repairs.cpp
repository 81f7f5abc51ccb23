#include "transform/event_repairs.h"

#include "base/error.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

std::string with_deletes(const Layout& layout, const Pool::Inputs& inputs,
                         const StreamFacts& facts) {
  const std::string key = join(aliases_of(layout.key));
  std::string beginnings = fmt::format("SELECT {}, time FROM ({})", key, inputs.incoming);
  if (!facts.new_truncate.empty()) {
    beginnings += fmt::format(" UNION ALL SELECT {}, ifNull({}, 0) FROM ({})", key,
                              micros_of("start", layout.start.after.type), inputs.stored);
  }
  const Strings values = spell_each(layout.fields, [](const Field& field) {
    return field.is_key ? field.alias : null_of(field.after.type);
  });
  const bool is_in_log_order = layout.sequence && layout.sequence->compared_as.kind == Kind::String;
  std::string events = fmt::format("SELECT {}, time, gone, sequence FROM ({})",
                                   join(aliases_of(layout.fields)), inputs.incoming);
  for (const LogMoment& truncate : facts.truncates) {
    events += fmt::format(
        " UNION ALL SELECT {0}, toInt64({1}), toUInt8(1), {2} FROM (SELECT DISTINCT {3} FROM ({4}) "
        "WHERE time <= {1})",
        join(values), truncate.time, is_in_log_order ? sql::text(truncate.sequence) : "NULL", key,
        beginnings);
  }
  return events;
}

/// Each of `incomplete` gets the key's last known value, or keeps its mark if there is none.
std::string with_last_values(const Layout& layout, const Pool::Inputs& inputs,
                             const Strings& incomplete) {
  const std::string fields = join(aliases_of(layout.fields));
  std::string all = fmt::format(
      "SELECT {0}, time, gone, sequence, 2 AS origin FROM ({1}) UNION ALL SELECT {0}, time, "
      "toUInt8(gone), {2}, 1 FROM ({3}) UNION ALL SELECT {0}, {4}, toUInt8(0), NULL, 0 FROM ({5})",
      fields, inputs.incoming, layout.sequence ? "sequence" : "NULL", inputs.remembered,
      micros_of("start", layout.start.after.type), inputs.stored);
  const Strings lasts = spell_each(incomplete, [](const std::string& alias) {
    return fmt::format("anyLastIf([{0}], NOT gone AND NOT {1}) OVER earlier AS last_{0}", alias,
                       is_unchanged_mark(alias));
  });
  const Strings values = spell_each(layout.fields, [&](const Field& field) {
    if (!has(incomplete, field.alias)) return field.alias;
    return fmt::format("if({1} AND notEmpty(last_{0}), last_{0}[1], {0})", field.alias,
                       is_unchanged_mark(field.alias));
  });
  Strings names = aliases_of(layout.fields);
  names.insert(names.end(), {"time", "gone", "sequence"});
  return sql::renamed(
      fmt::format("SELECT {}, time, gone, sequence FROM (SELECT *, {} FROM ({}) WINDOW earlier AS "
                  "(PARTITION BY {} ORDER BY time NULLS FIRST, sequence NULLS FIRST, origin ROWS "
                  "UNBOUNDED PRECEDING)) WHERE origin = 2",
                  join(values), join(lasts), all, join(key_of(layout))),
      names);
}

}  // namespace

std::string as_plain_events(Engine& engine, const Layout& layout, const Pool::Inputs& inputs,
                            const StreamFacts& facts) {
  Pool::Inputs repaired = inputs;
  if (!facts.truncates.empty()) repaired.incoming = with_deletes(layout, inputs, facts);
  if (facts.incomplete_columns.empty()) return repaired.incoming;
  std::vector<Field> wide = layout.fields;
  std::erase_if(wide,
                [](const Field& field) { return field.selected.plain().kind != Kind::String; });
  if (wide.empty()) return repaired.incoming;
  std::string events = with_last_values(layout, repaired, aliases_of(wide));
  const Strings cases = spell_each(wide, [](const Field& field) {
    return fmt::format("{}, {}", is_unchanged_mark(field.alias), sql::text(field.after.name));
  });
  for (const TextRow& row :
       engine.texts(fmt::format("SELECT multiIf({}, '') AS dimsmith_column, {} FROM ({}) WHERE "
                                "dimsmith_column != '' LIMIT 1",
                                join(cases), shown_key(layout, key_of(layout)), events))) {
    fail(
        "an event for {} leaves out '{}' as unchanged, but no earlier event has its value; have "
        "Debezium snapshot that table, and set REPLICA IDENTITY FULL on it",
        row.at(1).value(), row.at(0).value());
  }
  return events;
}

}  // namespace dimsmith
