#include "connectors/clickhouse/external_table.h"

#include "base/digest.h"
#include "engine/sql.h"

namespace dimsmith::clickhouse {

Answer answer_with(const ClickHouseDatabase& database, const std::string& select,
                   const ExternalTable& table, const std::string& format) {
  const std::string boundary = random_hex(16);
  std::string form;
  const auto add = [&](const std::string& name, std::string_view more, std::string_view value) {
    form += fmt::format("--{}\r\nContent-Disposition: form-data; name=\"{}\"{}\r\n\r\n", boundary,
                        name, more);
    form.append(value).append("\r\n");
  };
  add("query", "", select);
  add(table.name, "; filename=\"keys\"", table.blocks);
  form += fmt::format("--{}--\r\n", boundary);
  std::string structure = sql::structure(table.columns);
  if (table.has_plain_names) std::erase(structure, '`');
  return database.output_of(form, format,
                            {{kFormBoundary, boundary},
                             {table.name + "_format", "Native"},
                             {table.name + "_structure", structure}});
}

}  // namespace dimsmith::clickhouse
