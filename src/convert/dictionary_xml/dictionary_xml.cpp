#include "convert/dictionary_xml/dictionary_xml.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/time.h"
#include "convert/dictionary_xml/foreign_dictionary.h"
#include "data/type.h"

namespace dimsmith {
namespace dictionary_xml {
namespace {

using Role = ForeignColumn::Role;

/// Empty for the type's own.
std::string default_of(const ConfigNode& node, const Type& type, const std::string& timezone) {
  std::string value =
      type.kind == Kind::String && node.text() != node.raw() ? literally(node.raw()) : node.text();
  if (!value.empty() && trim(value).empty())
    fail("a <null_value> of only white space is not supported");
  if (type.nullable && has({"NULL", "\\N"}, value)) return "";
  if (type.is_time() && value.starts_with("0000-00-00")) return type.nullable ? "1970-01-01" : "";
  const bool is_number =
      type.is_exact_number() || type.kind == Kind::Float || type.kind == Kind::DateTime;
  if (!type.nullable && is_number && parse_number<double>(value) == 0.0) return "";
  if (type.kind != Kind::DateTime || type.bits != 32) return value;
  // Ours is in UTC.
  const auto seconds = parse_number<uint32_t>(value);
  const std::optional<Micros> time =
      seconds ? *seconds * kSecond : parse_time(value, Zone::find(timezone).value_or(Zone()));
  return time ? format_time(std::max<Micros>(*time, 0)) : value;
}

ForeignColumn column_of(const ConfigNode& node, Role role, const std::string& usual_type) {
  ForeignColumn column{.role = role,
                       .name = node["name"].text(),
                       .type = node["type"].text(),
                       .expression = node["expression"].sql()};
  if (column.name.empty()) fail("<{}> has no <name>", node.name());
  if (role != Role::Attribute && contains(column.name, ","))
    fail("a comma in the name {} is not supported", show_value(column.name));
  if (column.type.empty()) column.type = usual_type;
  if (column.type.empty()) fail("{} has no <type>", show_value(column.name));
  if (column.expression == column.name) column.expression.clear();
  column.needs_rule = usual_type.empty();
  column.rule = {.name = "attribute", .attributes = {{"name", column.name}, {"type", column.type}}};
  if (column.needs_rule) column.rule.comments = node.take_comments();
  if (role != Role::Attribute) node.ignore({"null_value", "injective"});
  return column;
}

/// The zone that the types name, which all of them must share.
std::string zone_of(const std::vector<ForeignColumn>& columns, const std::string& of_server) {
  std::optional<std::string> zone;
  for (const ForeignColumn& column : columns) {
    if (!contains(column.type, "DateTime")) continue;
    const Strings parts = split(column.type, '\'');
    const std::string own = parts.size() == 3 ? parts[1] : of_server;
    if (zone.value_or(own) != own) fail("date-times in several zones are not supported");
    zone = own;
  }
  return zone.value_or(of_server);
}

void read_structure(ForeignDictionary& dictionary, const ConfigNode& structure) {
  std::vector<ForeignColumn>& columns = dictionary.columns;
  if (structure["id"]) columns.push_back(column_of(structure["id"], Role::Key, "UInt64"));
  for (const ConfigNode& part : structure["key"].all("attribute"))
    columns.push_back(column_of(part, Role::Key, ""));
  if (columns.empty()) fail("<structure> has neither <id> nor <key>");
  dictionary.tag.set("key", join(spell_each(columns, std::mem_fn(&ForeignColumn::name))));
  if (structure["range_min"] || structure["range_max"]) {
    if (!structure["range_min"] || !structure["range_max"])
      fail("a range needs <range_min> and <range_max>");
    columns.push_back(column_of(structure["range_min"], Role::RangeStart, "Date"));
    columns.push_back(column_of(structure["range_max"], Role::RangeEnd, "Date"));
    dictionary.tag.set("range", columns.end()[-2].name + ", " + columns.back().name)
        .set("range-end", "inclusive");
  }
  const std::vector<ConfigNode> attributes = structure.all("attribute");
  const size_t first = columns.size();
  for (const ConfigNode& node : attributes) columns.push_back(column_of(node, Role::Attribute, ""));
  dictionary.timezone = zone_of(columns, dictionary.project.options().timezone);

  for (size_t i = 0; i < attributes.size(); ++i) {
    const ConfigNode& node = attributes[i];
    ForeignColumn& column = columns[first + i];
    column.rule.set("default",
                    default_of(node["null_value"], Type::parse(column.type), dictionary.timezone));
    if (node["injective"].flag()) column.rule.set("injective", "true");
    if (node["is_object_id"].flag()) fail("<is_object_id> is not supported");
    if (!node["hierarchical"].flag()) continue;
    if (column.type != "UInt64")
      fail("a hierarchical attribute of the type {} is not supported, only UInt64", column.type);
    column.rule.set("type", "").set("hierarchical", "true");
  }
  for (size_t i = first; i < columns.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (equals_ignoring_case(columns[i].name, columns[j].name))
        fail("two of its columns are called {}, which is not supported",
             show_value(columns[i].name));
    }
  }
}

void read_layout(ForeignDictionary& dictionary, const ConfigNode& parent) {
  const std::vector<ConfigNode> layouts = parent.all();
  if (layouts.size() != 1) fail("<layout> must have one element");
  const std::string name = to_lower(layouts[0].name());
  if (name == "regexp_tree") fail("the layout regexp_tree is not supported");
  dictionary.tag.set("layout", name);
  dictionary.is_lazy = name.ends_with("cache") || name.ends_with("direct");
  for (const ConfigNode& option : layouts[0].all()) {
    dictionary.tag.children.push_back(
        {"option", {{"name", option.name()}, {"value", option.text()}}});
  }
  parent.ignore({layouts[0].name()});
}

std::string lifetime_of(const ConfigNode& lifetime) {
  if (lifetime.all().empty()) return lifetime.text();
  const std::string shortest = lifetime["min"].text();
  const std::string longest = lifetime["max"].text();
  if (shortest.empty() || longest.empty()) fail("<lifetime> needs <min> and <max>");
  return shortest == longest ? shortest : shortest + "-" + longest;
}

ForeignDictionary convert(const ConfigNode& node, const fs::path& file, NewProject& project) {
  const std::string database = node["database"].text();
  ForeignDictionary dictionary{project, file,
                               (database.empty() ? "" : database + ".") + node["name"].text()};
  const std::string where =
      fmt::format("{}: dictionary {}", file.string(), show_value(dictionary.name));
  const auto attempt = [&](const char* element,
                           const std::function<void(const ConfigNode&)>& step) {
    try {
      step(node[element]);
    } catch (const Error& problem) {
      project.refuse(where, problem.what());
      node.ignore({element});
    }
  };
  if (node["name"].text().empty()) project.refuse(file.string(), "a dictionary has no <name>");
  if (!database.empty())
    dictionary.note(
        "its name starts with its <database>; on a server that ignores that element, as 18.16 "
        "does, take it off");
  Tag& tag = dictionary.tag;
  for (const char* attribute :
       {"name", "from", "connection", "table", "query", "file", "where", "key"})
    tag.set(attribute, "");
  tag.set("name", dictionary.name);
  attempt("structure", [&](const ConfigNode& each) { read_structure(dictionary, each); });
  tag.set("exclude", "*");
  attempt("layout", [&](const ConfigNode& each) { read_layout(dictionary, each); });
  attempt("lifetime", [&](const ConfigNode& each) { tag.set("lifetime", lifetime_of(each)); });
  attempt("source", [&](const ConfigNode& each) {
    if (each.all().size() - (each["settings"] ? 1 : 0) != 1) fail("<source> must have one element");
    add_source(dictionary, each.all()[each.all()[0].name() == "settings" ? 1 : 0]);
  });
  for (const ForeignColumn& column : dictionary.columns) {
    if (column.needs_rule) tag.children.push_back(column.rule);
  }
  tag.comments = node.take_comments();
  if (!node["comment"].text().empty()) tag.comments.push_back(node["comment"].raw());
  for (const std::string& path : node.unread()) project.refuse(where, path + " is not supported");
  return dictionary;
}

/// People keep earlier logins in comments.
bool may_hold_secret(const std::string& comment, const NewProject& project) {
  const std::string text = to_lower(comment);
  const auto is_in_it = [&](const std::string& word) { return contains(text, word); };
  return std::ranges::any_of(Strings{"passw", "pwd", "secret", "token", "authorization", "<value>",
                                     "<url>", "пароль", "密码"},
                             is_in_it) ||
         (contains(text, "://") && contains(text, "@")) ||
         std::ranges::any_of(project.secrets(),
                             [&](const auto& secret) { return contains(comment, secret.second); });
}

size_t drop_secret_comments(Tag& tag, const NewProject& project) {
  size_t dropped = std::erase_if(
      tag.comments, [&](const std::string& comment) { return may_hold_secret(comment, project); });
  for (Tag& child : tag.children) dropped += drop_secret_comments(child, project);
  return dropped;
}

}  // namespace
}  // namespace dictionary_xml

void convert_dictionary_xml(const fs::path& file, NewProject& project) {
  using namespace dictionary_xml;
  const ConfigNode root = ConfigNode::open(file, project);
  std::vector<ConfigNode> nodes = root.all("dictionary");
  std::erase_if(nodes, [](const ConfigNode& node) { return node.all().empty(); });
  if (root["structure"]) nodes = {root};
  if (nodes.empty())
    fail("it has no <dictionary> of ClickHouse's inside its root element <{}>", root.name());
  std::vector<ForeignDictionary> dictionaries;
  dictionaries.reserve(nodes.size());
  for (const ConfigNode& node : nodes) dictionaries.push_back(convert(node, file, project));

  Strings of_file = spell_each(root.all("comment"), std::mem_fn(&ConfigNode::raw));
  std::ranges::move(root.take_comments(), std::back_inserter(of_file));
  Strings& first = dictionaries.front().tag.comments;
  first.insert(first.begin(), of_file.begin(), of_file.end());
  for (ForeignDictionary& dictionary : dictionaries) {
    if (drop_secret_comments(dictionary.tag, project) > 0)
      dictionary.note("a comment that may hold a password is left out");
    project.add_file("dictionaries", project.claim("dictionaries", dictionary.name),
                     dictionary.tag);
    if (dictionary.transform)
      project.add_file("transforms", dictionary.tag.get("from"), *dictionary.transform);
  }
  project.note(
      "add a <publish> for the server to dimsmith.xml; then run plan --compare, and publish "
      "--adopt");
}

}  // namespace dimsmith
