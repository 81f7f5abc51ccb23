#include "dictionary/dictionary_server.h"

#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

LiveDictionary read_row(clickhouse::Record& row) {
  LiveDictionary live{.origin = row["origin"],
                      .comment = row["comment"],
                      .source = row["source"],
                      .last_exception = row["last_exception"],
                      .rows = parse_number<uint64_t>(row["element_count"]).value_or(0)};
  if (!row["type"].empty()) live.complex_key = row["type"].starts_with("ComplexKey");
  return live;
}

}  // namespace

bool LiveDictionary::has(const Definition& definition) const {
  return contains(source, "def=" + definition.id());
}

std::string LiveDictionary::shortfall(const Definition& definition, uint64_t expected_rows) const {
  if (!last_exception.empty()) return sql::error_reason(last_exception);
  if (!has(definition)) return "ClickHouse still has another definition";
  if (rows == expected_rows) return {};
  return fmt::format("ClickHouse loaded {}, not {}", count_of(rows, "row"), expected_rows);
}

DictionaryServer::DictionaryServer(const Connection& connection)
    : name_(connection.name), client_(connection) {
  std::vector<clickhouse::Record> about =
      client_.records("SELECT version() AS version, currentDatabase() AS database");
  about.resize(1);
  capabilities_ = with_context(fmt::format("connection '{}'", name_),
                               [&] { return Capabilities::of_version(about[0]["version"]); });
  database_ = about[0]["database"];
}

LiveDictionaries DictionaryServer::look_up(const std::string& dictionary) const {
  // The columns differ by version, hence the star. There is a row for each attribute, if any.
  std::vector<clickhouse::Record> rows = client_.records(fmt::format(
      "SELECT *, attribute_name, attribute_type FROM system.dictionaries LEFT ARRAY JOIN "
      "`attribute.names` AS attribute_name, `attribute.types` AS attribute_type WHERE name = {}",
      sql::text(dictionary)));
  LiveDictionaries found;
  for (clickhouse::Record& row : rows) {
    if (!row["database"].empty() && row["database"] != database_) continue;
    std::optional<LiveDictionary>& live = row["database"].empty() ? found.xml : found.ddl;
    if (!live) live = read_row(row);
    if (row["attribute_name"].empty()) continue;
    live->attributes.push_back({row["attribute_name"], Type::parse(row["attribute_type"])});
  }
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

void DictionaryServer::verify(const std::optional<LiveDictionary>& live,
                              const Definition& definition, uint64_t rows) const {
  const std::string problem =
      live ? live->shortfall(definition, rows) : "ClickHouse does not list the dictionary";
  if (!problem.empty()) fail("connection '{}': {}", name_, problem);
}

}  // namespace dimsmith
