#include "dictionary/dictionary_server.h"

#include "base/error.h"
#include "base/log.h"
#include "connectors/clickhouse/type_spelling.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

LiveDictionary read_row(clickhouse::Record& row) {
  const std::string& type = row["type"];
  LiveDictionary live{.origin = row["origin"],
                      .comment = row["comment"],
                      .source = row["source"],
                      .last_exception = row["last_exception"],
                      .elements = parse_number<uint64_t>(row["element_count"]).value_or(0),
                      .is_lazy = type.ends_with("Cache") || type.ends_with("Direct"),
                      .layout = type};
  // Most are called ComplexKey..., but one is ComplexHashedArray.
  if (!type.empty()) live.complex_key = contains(type, "Complex") || type == "Trie";
  // An array of quoted types, or on an old server one type or several in brackets.
  if (const std::string types = row["key.types"]; types.size() > 4) {
    live.key_types =
        clickhouse::SpelledType(
            "Tuple(" +
            replace_all(replace_all(types.substr(2, types.size() - 4), "','", ", "), "\\'", "'") +
            ")")
            .arguments;
  } else if (const std::string key = row["key"]; !key.empty()) {
    live.key_types =
        key.starts_with('(') ? clickhouse::SpelledType("Tuple" + key).arguments : Strings{key};
  }
  return live;
}

/// Others, such as polygon, may count something else.
bool counts_rows(const DictionaryLayout& layout) {
  return layout.name == "flat" || layout.name == "ip_trie" || contains(layout.name, "hashed");
}

/// Releases from 19.7 on, for years, counted a row once for each attribute.
bool is_count_of(uint64_t elements, uint64_t rows, size_t attributes) {
  return elements == rows || (attributes > 0 && elements == rows * attributes);
}

}  // namespace

bool LiveDictionary::has(const std::string& definition_id) const {
  return contains(source, Definition::mark(definition_id));
}

bool LiveDictionary::has_rows(uint64_t rows) const {
  return is_count_of(elements, rows, attributes.size());
}

std::string LiveDictionary::shortfall(const Draft& draft) const {
  const Definition& definition = draft.definition;
  if (!last_exception.empty()) return sql::error_reason(last_exception);
  if (!has(definition.id())) return "ClickHouse still has another definition";
  const bool complete = draft.count_is_exact
                            ? is_count_of(elements, draft.rows, definition.attributes.size())
                            : elements > 0 || draft.rows == 0;
  if (complete || !counts_rows(definition.layout)) return {};
  return fmt::format("ClickHouse loaded {}, not {}", count_of(elements, "row"), draft.rows);
}

DictionaryServer::DictionaryServer(const Connection& connection)
    : name_(connection.name), client_(connection) {
  std::vector<clickhouse::Record> about = client_.records(
      "SELECT version() AS version, currentDatabase() AS database, timezone() AS zone");
  about.resize(1);
  capabilities_ = with_context(fmt::format("connection '{}'", name_),
                               [&] { return Capabilities::of_version(about[0]["version"]); });
  capabilities_.timezone = about[0]["zone"];
  database_ = about[0]["database"];
}

LiveDictionaries DictionaryServer::look_up(const std::string& dictionary) const {
  // The columns differ by version, hence the star. There is a row for each attribute, if any.
  std::vector<clickhouse::Record> rows = client_.records(fmt::format(
      "SELECT *, attribute_name, attribute_type FROM system.dictionaries LEFT ARRAY JOIN "
      "`attribute.names` AS attribute_name, `attribute.types` AS attribute_type WHERE name IN ({}, "
      "{})",
      sql::text(dictionary), sql::text(dictionary.substr(dictionary.find('.') + 1))));
  LiveDictionaries found;
  for (clickhouse::Record& row : rows) {
    // XML may give a dictionary a <database>, which then starts its name.
    const bool is_xml = row["database"].empty() || row["origin"].ends_with(".xml");
    const std::string prefix = is_xml && !row["database"].empty() ? row["database"] + "." : "";
    if (prefix + row["name"] != dictionary || (!is_xml && row["database"] != database_)) continue;
    std::optional<LiveDictionary>& live = is_xml ? found.xml : found.ddl;
    if (!live) live = read_row(row);
    if (row["attribute_name"].empty()) continue;
    live->attributes.push_back({row["attribute_name"], Type::parse(row["attribute_type"])});
  }
  return found;
}

std::vector<LiveDictionary> DictionaryServer::list(const std::string& select) const {
  std::vector<LiveDictionary> found;
  for (clickhouse::Record& row : client_.records(select)) found.push_back(read_row(row));
  return found;
}

void DictionaryServer::reload(const std::string& dictionary) const {
  execute("SYSTEM RELOAD DICTIONARY " + sql::name(dictionary));
}

void DictionaryServer::try_to_reload(const std::string& dictionary) const {
  try {
    reload(dictionary);
  } catch (const Error& error) {
    log::debug("{}", error.what());
  }
}

void DictionaryServer::probe(const std::string& dictionary, const Draft& draft) const {
  if (draft.sample_key.empty()) return;
  const std::string found =
      execute(fmt::format("SELECT dictHas({}, {})", sql::text(dictionary), draft.sample_key));
  if (trim(found) == "1" || draft.rows == 0 || !draft.count_is_exact) return;
  fail("connection '{}': ClickHouse does not find the key {}", name_, draft.sample_key);
}

void DictionaryServer::verify(const std::optional<LiveDictionary>& live, const Draft& draft) const {
  const std::string problem =
      live ? live->shortfall(draft) : "ClickHouse does not list the dictionary";
  if (!problem.empty()) fail("connection '{}': {}", name_, problem);
}

}  // namespace dimsmith
