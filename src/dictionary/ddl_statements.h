#pragma once

#include <string>

#include "dictionary/render.h"
#include "engine/sql.h"

namespace dimsmith {

/// The statements that manage DDL dictionaries, on one server or on each node of a cluster.
struct DdlStatements {
  std::string database;
  std::string cluster;  ///< Empty for one server.

  std::string create(const Definition& definition, const std::string& name) const {
    return render_ddl(definition, "IF NOT EXISTS " + full(name) + on_cluster(cluster));
  }
  std::string reload(const std::string& name) const {
    return "SYSTEM RELOAD DICTIONARY" + on_cluster(cluster) + " " + full(name);
  }
  std::string exchange(const std::string& a, const std::string& b) const {
    return "EXCHANGE DICTIONARIES " + full(a) + " AND " + full(b) + on_cluster(cluster);
  }
  std::string rename(const std::string& from, const std::string& to) const {
    return "RENAME DICTIONARY " + full(from) + " TO " + full(to) + on_cluster(cluster);
  }
  std::string drop(const std::string& name) const {
    return "DROP DICTIONARY IF EXISTS " + full(name) + on_cluster(cluster);
  }

  /// The dictionary's row of system.dictionaries from each node that has one.
  std::string list(const std::string& name) const {
    return "SELECT * FROM " + on_each_node("system.dictionaries") +
           " WHERE database = " + sql::text(database) + " AND name = " + sql::text(name);
  }
  std::string count_nodes() const { return "SELECT count() FROM " + on_each_node("system.one"); }

 private:
  std::string full(const std::string& name) const {
    return sql::name(database) + "." + sql::name(name);
  }
  std::string on_each_node(const std::string& table) const {
    return cluster.empty() ? table
                           : "clusterAllReplicas(" + sql::text(cluster) + ", " + table + ")";
  }
};

}  // namespace dimsmith
