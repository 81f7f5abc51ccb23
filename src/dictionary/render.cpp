#include "dictionary/render.h"

#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "engine/sql.h"

namespace dimsmith {
namespace {

/// Sources and layouts are the same tree in XML and in DDL.
struct Setting {
  std::string name;
  std::optional<std::string> value;  ///< Nothing for a group.
  std::vector<Setting> group;
  bool is_number = false;
};

Setting number(const std::string& name, uint64_t value) {
  return {name, std::to_string(value), {}, true};
}

Setting http_source(const Definition& definition) {
  Setting http{"http", {}, {{"url", definition.url()}, {"format", "Native"}}};
  if (!definition.source.token_in_url) {
    http.group.push_back(
        {"credentials", {}, {{"user", "dimsmith"}, {"password", definition.source.token}}});
  }
  return http;
}

Setting direct_source(const DirectSource& direct, const std::string& id) {
  Setting source{direct.system};
  for (const Replica& replica : direct.replicas) {
    std::vector<Setting> address = {{"host", replica.host}, number("port", replica.port)};
    if (direct.system == "clickhouse") {
      source.group = address;
      continue;
    }
    address.push_back(number("priority", replica.priority));
    source.group.push_back({"replica", {}, address});
  }
  if (direct.tls) source.group.push_back(number("secure", 1));
  if (!direct.schema.empty()) source.group.push_back({"schema", direct.schema});
  source.group.insert(
      source.group.end(),
      {{"user", direct.user},
       // ClickHouse wants one for PostgreSQL, which ignores it where it asks for none.
       {"password",
        direct.password.empty() && direct.system == "postgresql" ? "none" : direct.password},
       {"db", direct.database},
       {"table", direct.table},
       {"where", fmt::format("{} /* {} */", direct.where, Definition::mark(id))}});
  return source;
}

Setting source_of(const Definition& definition) {
  return definition.direct ? direct_source(*definition.direct, definition.id())
                           : http_source(definition);
}

Setting layout_of(const Definition& definition) {
  Setting layout{definition.layout.name};
  for (const auto& [name, value] : definition.layout.options) {
    const std::optional<uint64_t> whole = parse_number<uint64_t>(value);
    layout.group.push_back(whole ? number(name, *whole) : Setting{name, value});
  }
  return layout;
}

void add_xml(pugi::xml_node parent, const Setting& setting) {
  pugi::xml_node node = parent.append_child(setting.name.c_str());
  if (!setting.value.value_or("").empty()) node.text() = setting.value->c_str();
  for (const Setting& each : setting.group) add_xml(node, each);
}

Setting xml_column(const std::string& tag, const Column& column, const Definition& definition) {
  const ColumnTraits traits = definition.traits_of(column);
  Setting element{tag, {}, {{"name", column.name}}};
  if (tag != "id") element.group.push_back({"type", column.type.sql()});
  if (!traits.expression.empty()) element.group.push_back({"expression", traits.expression});
  if (traits.hierarchical) element.group.push_back({"hierarchical", "true"});
  if (traits.injective) element.group.push_back({"injective", "true"});
  return element;
}

Setting xml_structure(const Definition& definition) {
  Setting structure{"structure"};
  if (definition.layout.complex_key) {
    Setting& key = structure.group.emplace_back(Setting{"key"});
    for (const Column& column : definition.key) {
      key.group.push_back(xml_column("attribute", column, definition));
    }
  } else {
    structure.group.push_back(xml_column("id", definition.key.front(), definition));
  }
  if (!definition.range.empty()) {
    structure.group.push_back(xml_column("range_min", definition.range[0], definition));
    structure.group.push_back(xml_column("range_max", definition.range[1], definition));
  }
  for (const Column& column : definition.attributes) {
    structure.group.emplace_back(xml_column("attribute", column, definition))
        .group.push_back({"null_value", definition.traits_of(column).default_value});
  }
  return structure;
}

Setting xml_dictionary(const Definition& definition) {
  Setting dictionary{"dictionary",
                     {},
                     {{"name", definition.name},
                      xml_structure(definition),
                      {"source", {}, {source_of(definition)}},
                      {"layout", {}, {layout_of(definition)}}}};
  if (definition.layout.has_lifetime()) {
    dictionary.group.push_back(
        {"lifetime",
         {},
         {number("min", definition.lifetime_min), number("max", definition.lifetime_max)}});
  }
  return dictionary;
}

std::string generated_comment() {
  return fmt::format(" {}. The next publish undoes any edit. ", kGeneratedMark);
}

std::string as_ddl(const Setting& setting) {
  if (!setting.value) {
    return fmt::format("{}({})", setting.name, join(spell_each(setting.group, as_ddl), " "));
  }
  return setting.name + " " + (setting.is_number ? *setting.value : sql::text(*setting.value));
}

std::string ddl_column(const Column& column, const ColumnTraits& traits) {
  std::string text = sql::structure({column});
  if (!traits.default_value.empty()) text += " DEFAULT " + sql::text(traits.default_value);
  if (!traits.expression.empty()) text += " EXPRESSION " + sql::text(traits.expression);
  if (traits.hierarchical) text += " HIERARCHICAL";
  if (traits.injective) text += " INJECTIVE";
  return text;
}

std::string create_dictionary(const Definition& definition, const std::string& head,
                              const Setting& source) {
  const Strings columns = spell_each(definition.columns(), [&](const Column& column) {
    return ddl_column(column, definition.traits_of(column));
  });
  std::string text =
      fmt::format("CREATE DICTIONARY {}\n(\n    {}\n)\nPRIMARY KEY {}\nSOURCE({})\nLAYOUT({})",
                  head, join(columns, ",\n    "), sql::names(names_of(definition.key)),
                  as_ddl(source), as_ddl(layout_of(definition)));
  if (!definition.range.empty()) {
    text += fmt::format("\nRANGE(MIN {} MAX {})", sql::name(definition.range[0].name),
                        sql::name(definition.range[1].name));
  }
  if (definition.layout.has_lifetime()) {
    text +=
        fmt::format("\nLIFETIME(MIN {} MAX {})", definition.lifetime_min, definition.lifetime_max);
  }
  return text;
}

}  // namespace

std::string render_xml(const Definition& definition) {
  pugi::xml_document document;
  document.append_child(pugi::node_comment).set_value(generated_comment().c_str());
  add_xml(document.append_child("clickhouse"), xml_dictionary(definition));
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string render_entry(const Definition& definition) {
  pugi::xml_document document;
  add_xml(document, xml_dictionary(definition));
  document.first_child().prepend_child(pugi::node_comment).set_value(generated_comment().c_str());
  std::wostringstream text;
  document.first_child().print(text, "  ", pugi::format_default, 1);
  std::string ascii;
  for (const wchar_t c : text.str())
    ascii += c < 128 ? std::string(1, static_cast<char>(c)) : fmt::format("&#{};", int{c});
  return std::string(trim(ascii));
}

std::string render_ddl(const Definition& definition, const std::string& head) {
  // The default of ten tries would keep a publish waiting for half a minute on a wrong URL.
  return fmt::format("{}{}\nCOMMENT {}", create_dictionary(definition, head, source_of(definition)),
                     definition.direct ? "" : "\nSETTINGS(http_max_tries = 3)",
                     sql::text(kGeneratedMark));
}

std::string render_config(const Definition& definition, const Publish& publish) {
  if (!publish.config_dir.empty()) return render_xml(definition);
  return render_ddl(definition, sql::name(definition.name) + on_cluster(publish.cluster)) + ";\n";
}

std::string render_local_ddl(Definition definition, const std::string& select) {
  for (auto& [name, traits] : definition.traits) traits.expression.clear();
  // These only say where the rows are kept, and would ask the SELECT for each key.
  if (definition.layout.is_lazy()) {
    definition.layout = {definition.layout.complex_key ? "complex_key_hashed" : "hashed"};
  }
  return create_dictionary(definition, sql::name(definition.name),
                           {"clickhouse", {}, {{"query", select}}});
}

std::string on_cluster(const std::string& cluster) {
  return cluster.empty() ? "" : " ON CLUSTER " + sql::name(cluster);
}

}  // namespace dimsmith
