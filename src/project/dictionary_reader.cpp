#include <algorithm>

#include "project/attributes.h"
#include "project/computed_columns.h"
#include "project/definitions.h"

namespace dimsmith {
namespace {

using namespace attribute;
using Versions = Dictionary::Versions;

/// Other names go to ClickHouse as they are, unless they look like a slip for one of these.
Strings known_layouts() {
  Strings names = {"auto",
                   "flat",
                   "ip_trie",
                   "regexp_tree",
                   "polygon_simple",
                   "polygon",
                   "polygon_index_each",
                   "polygon_index_cell"};
  for (const std::string name : {"hashed", "sparse_hashed", "hashed_array", "range_hashed", "cache",
                                 "ssd_cache", "direct"}) {
    names.insert(names.end(), {name, "complex_key_" + name});
  }
  return names;
}

/// It becomes an element of XML and a word of DDL.
std::string plain_word(std::string_view what, const std::string& value) {
  if (!std::ranges::all_of(value, is_word_character) || value.front() <= '9') {
    fail("{} is no {}: use letters, digits and _", show_value(value), what);
  }
  return to_lower(value);
}

void store_layout(const std::string& value, Dictionary& dictionary) {
  dictionary.layout = plain_word("layout", value);
  const Strings known = known_layouts();
  const std::string hint = did_you_mean(dictionary.layout, known);
  if (!has(known, dictionary.layout) && !hint.empty()) {
    fail("'layout' cannot be {}{}", show_value(value), hint);
  }
}

void store_lifetime(const std::string& value, Dictionary& dictionary) {
  const Strings ends = split(value, '-');
  const auto shortest = parse_number<uint32_t>(ends.front());
  const auto longest = parse_number<uint32_t>(ends.back());
  if (ends.size() > 2 || !shortest || !longest || *shortest > *longest) {
    fail("'lifetime' must be seconds, such as 300, or a rising range, such as 3600-86400");
  }
  dictionary.lifetime_min = *shortest;
  dictionary.lifetime_max = *longest;
}

Attribute small_number(const std::string& name, int& target) {
  return custom(name, [name, &target](const std::string& value) {
    const std::optional<uint16_t> number = parse_number<uint16_t>(value);
    if (!number) fail("'{}' must be a number from 0 to 65535", name);
    target = *number;
  });
}

void read_option(Element& element, Dictionary& dictionary) {
  std::string name;
  std::string value;
  element.read({required(label("name", name)), required(text("value", value))});
  try {
    if (!dictionary.options.emplace(plain_word("option", name), value).second) {
      fail("option {} is given twice", show_value(name));
    }
  } catch (const Error& problem) {
    throw element.error("name", problem.what());
  }
}

void read_attribute(Element& element, Dictionary& dictionary) {
  const std::string dialect = "clickhouse";
  AttributeRule rule{.origin = element.origin()};
  element.read({
      required(label("name", rule.name)),
      text("type", rule.type),
      text("default", rule.default_value),
      sql("expression", rule.expression, dialect),
      flag("hierarchical", rule.hierarchical),
      flag("injective", rule.injective),
  });
  for (const AttributeRule& other : dictionary.attributes) {
    refuse_same_name("attribute", rule, other, element);
    if (other.hierarchical && rule.hierarchical) {
      element.forbid({"hierarchical"}, fmt::format("is already set at {}", other.origin));
    }
  }
  if (rule.hierarchical) element.forbid({"type"}, "is always UInt64 for a hierarchical attribute");
  dictionary.attributes.push_back(std::move(rule));
}

void read_replica(Element& element, Dictionary& dictionary) {
  Replica& replica = dictionary.replicas.emplace_back();
  element.read({required(text("host", replica.host)), small_number("port", replica.port),
                small_number("priority", replica.priority)});
}

void check_own_source(const Element& root, const Source& source) {
  if (!root.has("file")) {
    root.forbid({"format", "timezone"}, "applies only to a 'file'");
    if (!source.declared.empty())
      throw root.error("", "<column> applies only to a 'file'; an <attribute> takes a type");
  }
  if (root.has("from")) {
    root.forbid({"connection", "table", "query", "file"}, "cannot go with 'from'");
  } else if (root.has("file")) {
    root.forbid({"connection", "table", "query"}, "cannot go with 'file'");
  } else if (!root.has("connection") || root.has("table") == root.has("query")) {
    throw root.error("",
                     "<dictionary> takes 'from', or 'file', or 'connection' with one of "
                     "'table' and 'query'");
  }
}

void check_rows(const Element& root, const Dictionary& dictionary, const Transform* transform) {
  if (!root.knows("from")) return;
  if (transform != nullptr && transform->dimension) {
    root.forbid({"key"}, fmt::format("comes from the dimension at {}; leave it out here",
                                     transform->dimension->origin));
  } else {
    const std::string why = transform != nullptr
                                ? fmt::format("transform '{}' has no <dimension>", transform->name)
                                : "it reads a source itself";
    if (!root.has("key")) throw root.error("", "<dictionary> needs 'key', since " + why);
    if (dictionary.rows != Versions::Current) root.forbid({"rows"}, "needs versions, and " + why);
  }
  if (dictionary.rows == Versions::History) root.forbid({"range"}, R"(is set by rows="history")");
  if (!root.has("range")) root.forbid({"range-end"}, "needs 'range'");
  if (!dictionary.range.empty() && dictionary.range.size() != 2) {
    throw root.error("range", "'range' is two columns, such as valid_from,valid_to");
  }
}

void check_layout(const Element& root, const Dictionary& dictionary) {
  if (!root.knows("layout") || !root.knows("rows")) return;
  if (dictionary.layout == "auto") {
    if (!dictionary.options.empty()) throw root.error("layout", "<option> needs a stated 'layout'");
    return;
  }
  const bool ranged = dictionary.rows == Versions::History || root.has("range");
  if (ranged == contains(dictionary.layout, "range_")) return;
  root.forbid({"layout"}, ranged ? "must be auto, range_hashed or complex_key_range_hashed here"
                                 : R"(holds ranges, so it needs rows="history" or 'range')");
}

/// `scheme` is empty if the connection's URL waits for a variable.
void check_direct(const Element& root, const Dictionary& dictionary, bool has_table,
                  const std::string& scheme) {
  if (!root.knows("source") || !root.knows("from")) return;
  if (dictionary.feed == Dictionary::Feed::Push) {
    if (dictionary.replicas.size() > 1)
      throw root.error("", R"(source="push" takes one <replica>)");
    return;
  }
  if (dictionary.feed != Dictionary::Feed::Direct) {
    if (!dictionary.replicas.empty()) throw root.error("", R"(<replica> needs source="direct")");
    return;
  }
  if (!has_table || !has({"", "mysql", "postgresql", "clickhouse"}, scheme)) {
    root.forbid({"source"},
                "can be direct only for a table or a dimension in MySQL, PostgreSQL "
                "or ClickHouse");
  }
  root.forbid({"range"}, R"(cannot go with source="direct")");
  if (dictionary.rows == Versions::Latest) {
    root.forbid({"rows"}, R"(cannot be latest with source="direct")");
  }
  if (scheme == "clickhouse" && dictionary.replicas.size() > 1) {
    throw root.error("", "a ClickHouse source takes one <replica>; use a Distributed table");
  }
}

bool is_computed_by_database(const AttributeRule& rule, const Dictionary& dictionary) {
  return dictionary.feed == Dictionary::Feed::Direct && !rule.expression.empty() &&
         (!rule.type.empty() || rule.hierarchical);
}

/// Makes the dictionary's own table give what only its database has to work out.
void add_computed_columns(const Dictionary& dictionary, const std::string& scheme, Source& source) {
  std::vector<SqlText::Piece> pieces = {{"SELECT *"}};
  for (size_t i = 0; i < dictionary.attributes.size(); ++i) {
    if (!is_computed_by_database(dictionary.attributes[i], dictionary)) continue;
    pieces.push_back({", ("});
    std::ranges::copy(dictionary.attributes[i].expression.pieces, std::back_inserter(pieces));
    pieces.push_back({") AS " + computed_column(i)});
  }
  if (pieces.size() == 1) return;
  pieces.push_back({" FROM " + enclose(source.table, scheme == "mysql" ? '`' : '"')});

  source.query = {pieces, source.origin};
}

/// With exclude="*", those of its own table that it needs; none if the engine may need any.
Strings named_columns(const Dictionary& dictionary) {
  if (dictionary.exclude != Strings{"*"}) return {};
  Strings columns = dictionary.key;
  columns.insert(columns.end(), dictionary.range.begin(), dictionary.range.end());
  for (size_t i = 0; i < dictionary.attributes.size(); ++i) {
    const AttributeRule& rule = dictionary.attributes[i];
    if (!rule.expression.empty() && !is_computed_by_database(rule, dictionary)) return {};
    std::erase_if(columns,
                  [&](const std::string& name) { return equals_ignoring_case(name, rule.name); });
    columns.push_back(rule.expression.empty() ? rule.name : computed_column(i));
  }
  return columns;
}

}  // namespace

void read_dictionary(Element& root, Definitions& definitions) {
  Dictionary dictionary{.origin = root.origin()};
  Source source{.origin = root.origin()};
  const Transform* transform = nullptr;
  std::string scheme;
  const auto scheme_of = [&](const std::string& connection) {
    return connection.empty() ? "sqlite" : definitions.connections.at(connection).item.scheme;
  };
  const auto store_from = [&](const std::string& name) {
    transform = &definitions.transforms.at(name).item;
    dictionary.from = name;
    if (transform->dimension) scheme = scheme_of(transform->dimension->connection);
  };
  const auto store_connection = [&](const std::string& name) {
    scheme = scheme_of(name);
    source.connection = name;
  };
  const std::string engine_dialect = "clickhouse";
  const auto each = [&](const char* name, void (*read)(Element&, Dictionary&)) {
    return Child{name, Child::Count::Many, [&, read](Element& child) { read(child, dictionary); }};
  };
  root.read(
      with_file_attributes(
          source,
          {
              label("name", dictionary.name),
              custom("from", store_from),
              custom("connection", store_connection),
              text("table", source.table),
              sql("query", source.query, scheme),
              path("file", source.file),
              list("key", dictionary.key),
              choice("rows", dictionary.rows,
                     {{"current", Versions::Current},
                      {"latest", Versions::Latest},
                      {"history", Versions::History},
                      {"versions", Versions::All}}),
              root.has("table") ? sql("where", source.where, scheme)
                                : sql("where", dictionary.where, engine_dialect),
              list("exclude", dictionary.exclude),
              list("range", dictionary.range),
              choice("range-end", dictionary.range_end_inclusive,
                     {{"exclusive", false}, {"inclusive", true}}),
              custom("layout", [&](const std::string& value) { store_layout(value, dictionary); }),
              choice("source", dictionary.feed,
                     {{"http", Dictionary::Feed::Http},
                      {"direct", Dictionary::Feed::Direct},
                      {"push", Dictionary::Feed::Push}}),
              custom("lifetime",
                     [&](const std::string& value) { store_lifetime(value, dictionary); }),
          }),
      {declared_columns(source), each("attribute", read_attribute), each("option", read_option),
       each("replica", read_replica)});
  settle_name(dictionary.name, root);
  check_own_source(root, source);
  settle_format(source, root);
  check_rows(root, dictionary, transform);
  check_layout(root, dictionary);
  check_direct(root, dictionary,
               root.has("table") || (transform != nullptr && transform->dimension), scheme);
  if (root.has("from")) return definitions.dictionaries.add(std::move(dictionary), root);

  if (root.has("table")) {
    source.columns = named_columns(dictionary);
    add_computed_columns(dictionary, scheme, source);
  }
  source.name = dictionary.name;
  dictionary.from = "dictionary:" + dictionary.name;
  dictionary.has_own_source = true;
  Transform mirror{.name = dictionary.from, .sources = {source}, .origin = root.origin()};
  definitions.dictionaries.add(std::move(dictionary), root);
  definitions.mirrors.add(std::move(mirror), root);
}

}  // namespace dimsmith
