#include <algorithm>

#include "base/error.h"
#include "project/attributes.h"
#include "project/definitions.h"
#include "project/kafka_reader.h"
#include "project/sql_text.h"

namespace dimsmith {
namespace {

using namespace attribute;

SqlText read_select(Element& element, std::vector<Attribute> attributes = {}) {
  const std::optional<WrittenSql> sql = read_sql_of(element, std::move(attributes));
  if (!sql) return {};
  return {split_sql(sql->text, "clickhouse", element.variables()), sql->origin};
}

/// Adds its names to `queried`.
QueriedVariable read_variable(Element& element, const Definitions& definitions, Strings& queried) {
  QueriedVariable variable{.origin = element.origin()};
  std::string scheme;
  const auto store_connection = [&](const std::string& name) {
    scheme = definitions.connections.at(name).item.scheme;
    variable.connection = name;
  };
  std::string names;
  const LocatedText inside = element.read_text({required(label("name", names)),
                                                required(custom("connection", store_connection)),
                                                sql("query", variable.query, scheme)});
  if (!element.has("query")) {
    variable.query = {split_sql(inside, scheme, element.variables()), element.origin()};
  } else if (!trim(inside.text).empty()) {
    element.forbid({"query"}, "cannot go with SQL inside the element");
  }
  variable.names = spell_each(split(names, ','), trim);
  for (const std::string& name : variable.names) {
    if (!is_variable_name(name))
      throw element.error("name", "a variable's name has only letters, digits and _");
    if (has(queried, name))
      throw element.error("name", fmt::format("variable '{}' is already defined", name));
    queried.push_back(name);
  }
  return variable;
}

/// A source with `tables` stands for many, so nothing that needs one set of columns can go with it.
void check_many_tables(const Element& root, const Transform& transform, bool has_select) {
  const bool many = std::ranges::any_of(transform.sources,
                                        [](const Source& each) { return !each.tables.empty(); });
  if (many && (!transform.table || has_select || !transform.checks.empty())) {
    throw root.error("",
                     "a source with 'tables' needs a <table>, and takes no <select> or <check>");
  }
  if (many && !contains(transform.table->name, "*")) {
    throw root.error(
        "", "with 'tables', the <table>'s name needs a * that stands for each table's name");
  }
}

}  // namespace

void read_transform(Element& root, Definitions& definitions) {
  Transform transform;
  transform.origin = root.origin();
  transform.name = root.path().stem();
  bool has_select = false;
  Strings queried;
  const auto take_variable = [&](Element& element) {
    transform.variables.push_back(read_variable(element, definitions, queried));
  };
  const auto take_source = [&](Element& element) {
    Source source = read_source(element, definitions, queried);
    for (const Source& other : transform.sources)
      refuse_same_name("source", source, other, element);
    transform.sources.push_back(std::move(source));
  };
  const auto take_select = [&](Element& element) {
    transform.select = read_select(element);
    has_select = true;
  };
  const auto take_check = [&](Element& element) {
    Check check{.origin = element.origin()};
    check.select = read_select(
        element, {required(label("name", check.name)),
                  choice<bool>("severity", check.only_warns, {{"error", false}, {"warn", true}})});
    for (const Check& other : transform.checks) refuse_same_name("check", check, other, element);
    if (has(spell_each(transform.sources, [](const Source& each) { return each.name; }),
            "result")) {
      throw element.error(
          "", "a check reads the SELECT's rows as 'result', so no source may have that name");
    }
    transform.checks.push_back(std::move(check));
  };
  const auto take_dimension = [&](Element& element) {
    transform.dimension = read_dimension(element, transform.name, definitions);
  };
  const auto take_table = [&](Element& element) {
    if (transform.dimension)
      throw element.error("", "<transform> takes only one of <dimension> and <table>");
    transform.table = read_table(element, transform, definitions);
  };
  root.read({label("name", transform.name)},
            {
                {"variable", Child::Count::Many, take_variable},
                {"source", Child::Count::Many, take_source},
                {"select", Child::Count::AtMostOne, take_select},
                {"check", Child::Count::Many, take_check},
                {"dimension", Child::Count::AtMostOne, take_dimension},
                {"table", Child::Count::AtMostOne, take_table},
            });
  settle_name(transform.name, root);
  if (!has_select && transform.sources.size() != 1) {
    throw root.error("", "<transform> needs a <select>, unless it has exactly one <source>");
  }
  check_many_tables(root, transform, has_select);
  settle_topics(root, transform, definitions);
  definitions.transforms.add(std::move(transform), root);
}

}  // namespace dimsmith
