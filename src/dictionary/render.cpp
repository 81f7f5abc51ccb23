#include "dictionary/render.h"

#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "engine/sql.h"

namespace dimsmith {
namespace {

constexpr const char* kHttpUser = "dimsmith";

void add_text(pugi::xml_node parent, const std::string& name, const std::string& text) {
  parent.append_child(name.c_str()).text() = text.c_str();
}

pugi::xml_node add_column(pugi::xml_node parent, const Column& column) {
  pugi::xml_node attribute = parent.append_child("attribute");
  add_text(attribute, "name", column.name);
  add_text(attribute, "type", column.type.sql());
  return attribute;
}

void add_structure(pugi::xml_node structure, const Definition& definition) {
  if (definition.layout.has_complex_key()) {
    const pugi::xml_node key = structure.append_child("key");
    for (const Column& column : definition.key) add_column(key, column);
  } else {
    add_text(structure.append_child("id"), "name", definition.key.front().name);
  }
  for (const Column& column : definition.attributes) {
    add_column(structure, column).append_child("null_value");
  }
}

void add_source(pugi::xml_node http, const Definition& definition) {
  add_text(http, "url", definition.url());
  add_text(http, "format", "Native");
  if (definition.source.token_in_url) return;
  const pugi::xml_node credentials = http.append_child("credentials");
  add_text(credentials, "user", kHttpUser);
  add_text(credentials, "password", definition.source.token);
}

std::string create_dictionary(const Definition& definition, const std::string& name,
                              const std::string& source) {
  const Strings columns = spell_each(definition.columns(),
                                     [](const Column& column) { return sql::structure({column}); });
  const Strings options = spell_each(definition.layout.options, [](const auto& option) {
    return option.first + " " + option.second;
  });
  return fmt::format(
      "CREATE DICTIONARY {}\n(\n    {}\n)\nPRIMARY KEY {}\nSOURCE({})\nLAYOUT({}({}))\n"
      "LIFETIME(MIN {} MAX {})",
      sql::name(name), join(columns, ",\n    "), sql::names(names_of(definition.key)), source,
      definition.layout.name, join(options, " "), definition.lifetime_min, definition.lifetime_max);
}

}  // namespace

std::string render_xml(const Definition& definition) {
  pugi::xml_document document;
  document.append_child(pugi::node_comment)
      .set_value(fmt::format(" {}. The next publish undoes any edit. ", kGeneratedMark).c_str());
  pugi::xml_node dictionary = document.append_child("clickhouse").append_child("dictionary");
  add_text(dictionary, "name", definition.name);
  add_structure(dictionary.append_child("structure"), definition);
  add_source(dictionary.append_child("source").append_child("http"), definition);
  const pugi::xml_node layout =
      dictionary.append_child("layout").append_child(definition.layout.name.c_str());
  for (const auto& [name, value] : definition.layout.options) add_text(layout, name, value);
  const pugi::xml_node lifetime = dictionary.append_child("lifetime");
  add_text(lifetime, "min", std::to_string(definition.lifetime_min));
  add_text(lifetime, "max", std::to_string(definition.lifetime_max));
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string render_ddl(const Definition& definition, const std::string& name) {
  const std::string source = fmt::format(
      "HTTP(URL {} FORMAT 'Native' CREDENTIALS(USER {} PASSWORD {}))", sql::text(definition.url()),
      sql::text(kHttpUser), sql::text(definition.source.token));
  // The default of ten tries would keep a publish waiting for half a minute on a wrong URL.
  return fmt::format("{}\nSETTINGS(http_max_tries = 3)\nCOMMENT {}",
                     create_dictionary(definition, name, source), sql::text(kGeneratedMark));
}

std::string render_local_ddl(const Definition& definition, const std::string& select) {
  return create_dictionary(definition, definition.name,
                           fmt::format("CLICKHOUSE(QUERY {})", sql::text(select)));
}

}  // namespace dimsmith
