#include <algorithm>

#include "convert/kettle/query.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

/// A <variable> for the one row of another Table input step.
Tag variable_of(const Step& step, const Xml& lookup, size_t count) {
  const Link link = step.ktr.connections.use(lookup.text("connection"));
  const Query query(lookup, link, step.scope());
  if (query.parameter_count() > 0) fail("the step that gives its parameters has parameters too");
  if (!query.is_open() && query.fields().size() != count) {
    fail("its SQL has {}, and gets {}", count_of(count, "parameter"),
         count_of(query.fields().size(), "field"));
  }
  const std::string name = plain_name(lookup.text("name"), "value");
  Strings names;
  for (size_t i = 1; i <= count; ++i)
    names.push_back(count == 1 ? name : fmt::format("{}_{}", name, i));
  Tag variable{"variable", {{"name", join(names, ",")}, {"connection", link.name}}, query.text()};
  if (variable.text.find_first_of("\n<&\"") != std::string::npos) return variable;
  return variable.set("query", std::exchange(variable.text, ""));
}

/// A constant as any database reads it: a number, or the text that stands first in its SQL.
std::string portable(const std::string& sql) {
  if (parse_number<double>(sql)) return sql;
  const size_t start = std::min(sql.find('\''), sql.size());
  std::string text = sql.substr(start, sql.find('\'', start + 1) + 1 - start);
  if (text.empty() || contains(text, "\\") ||
      !has({"", "toDateTime64(", "nullIf(", "nullIf(trimBoth(", "nullIf(trimBoth(nullIf("},
           sql.substr(0, start))) {
    fail("its parameters must come from a Table input step, or be constants or variables");
  }
  return text;
}

void bind_parameters(Step& step, Query& query, Plan::Node& node) {
  const std::string name = step.xml.text("lookup");
  const size_t count = query.parameter_count();
  if (name.empty() || !step.has_input()) {
    if (count > 0) fail("its SQL has a ?, and no step gives it a value");
    return;
  }
  const Stream rows = step.input_from(name);
  for (const Xml& other : step.ktr.root.all("step")) {
    if (!equals_ignoring_case(other.text("name"), name) || other.text("type") != "TableInput")
      continue;
    step.refuse_if_set(step.xml, {"execute_each_row"});
    if (count == 0) return;
    node.variables = {variable_of(step, other, count)};
    query.bind(spell_each(split(node.variables[0].get("name"), ','),
                          [](const std::string& each) { return "${" + each + "}"; }));
    return;
  }
  const Strings values = spell_each(rows.only_row(), portable);
  if (values.size() != count) {
    fail("its parameters must come from a Table input step, or be one row of {} or variables",
         count_of(count, "constant"));
  }
  query.bind(values);
}

}  // namespace

void read_query(Step& step) {
  Query query(step.xml, step.connection(), step.scope());
  Plan::Node node{.name = query.table()};
  bind_parameters(step, query, node);
  node.source = query.source();
  Stream rows = Stream::read(step.ktr.conversion.plan, node, query.fields(), query.is_open());
  if (const int64_t limit = step.number("limit", 0); limit > 0) rows.limit(limit);
  step.output(rows);
}

}  // namespace dimsmith::kettle
