#include "pipeline/push.h"

#include "base/digest.h"
#include "connectors/clickhouse/client.h"
#include "dictionary/direct_table.h"
#include "engine/sql.h"
#include "snapshot/store.h"
#include "transform/copy.h"

namespace dimsmith {
namespace {

std::string prefix_for(const std::string& dictionary) { return dictionary + "_dimsmith_rows_"; }

}  // namespace

void attach_pushed_table(Definition& definition, const Project& project, const Publish& publish,
                         const Capabilities& server) {
  const Dictionary& dictionary = project.dictionary(definition.name);
  if (!publish.cluster.empty()) {
    fail_usage(
        R"({}: source="push" fills one server, so it cannot go with 'cluster'; give each node a <publish>)",
        dictionary.origin);
  }
  Connection itself = project.connection(publish.to);
  itself.host = "localhost";
  itself.tls = false;
  DirectSource& source = definition.direct.emplace(direct_source_for(
      dictionary, itself,
      prefix_for(definition.name) + sha256_hex(sql::structure(definition.columns())).substr(0, 8)));
  source.is_pushed = true;
  // Only old servers must be told where they are.
  if (dictionary.replicas.empty() && server.ddl) source.replicas.clear();
}

void push_snapshot(Workspace& workspace, const Publish& publish, const std::string& dictionary,
                   const std::string& id) {
  const Project& project = workspace.project;
  const OpenSnapshot open = SnapshotStore(project.serve().data_dir).open(dictionary, id).value();
  const Definition definition = Definition::from_json(open.definition);
  const Schema& schema = open.snapshot.schema;
  Engine& engine = *workspace.engine;
  const PlainTable table{.name = definition.direct.value().table,
                         .order_by = sql::names(names_of(definition.key))};
  Rejects none({}, {});
  Copy(engine, table, project.connection(publish.to), {.allow_deletes = true})
      .write(engine.stream("SELECT * FROM " + engine.read_file(open.file.plain_path(), "Native",
                                                               sql::structure(schema)),
                           schema),
             none, [] {});
}

void drop_pushed_tables(const Connection& server, const std::string& dictionary,
                        const Strings& kept) {
  const clickhouse::Client client(server);
  for (clickhouse::Record& table : client.records(fmt::format(
           "SELECT name FROM system.tables WHERE database = currentDatabase() AND match(name, {})",
           sql::text("^" + prefix_for(dictionary) + "[0-9a-f]{8}$")))) {
    if (!has(kept, table["name"])) client.run("DROP TABLE IF EXISTS " + sql::name(table["name"]));
  }
}

}  // namespace dimsmith
