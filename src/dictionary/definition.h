#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "data/schema.h"
#include "project/model.h"

namespace dimsmith {

struct DictionaryLayout {
  std::string name;  ///< In lower case, as in XML.
  bool complex_key = false;
  std::map<std::string, std::string> options;
  std::string reason;  ///< Why this one, for people. It is no part of a definition.

  /// Whether it loads nothing up front, and asks its source for keys as queries need them.
  bool is_lazy() const { return name.ends_with("cache") || name.ends_with("direct"); }
  /// The direct layouts keep nothing, and refuse one.
  bool has_lifetime() const { return !name.ends_with("direct"); }
};

/// What a config says of a column beyond its name and type.
struct ColumnTraits {
  std::string default_value;  ///< As text; empty for the type's own.
  std::string expression;     ///< In the SQL of a direct source.
  bool hierarchical = false;
  bool injective = false;
};

/// Where ClickHouse fetches the rows from `serve`.
struct HttpSource {
  std::string url;  ///< Of the dictionary, without a query.
  std::string token;
  bool token_in_url = false;
};

/// A table that ClickHouse reads itself.
struct DirectSource {
  std::string system;             ///< "mysql", "postgresql" or "clickhouse".
  std::vector<Replica> replicas;  ///< Each with its port. None for the server itself.
  bool tls = false;
  std::string user;
  std::string password;
  std::string database;
  std::string schema;  ///< Of PostgreSQL; empty for the user's search path.
  std::string table;
  std::string where;       ///< Never empty.
  bool is_pushed = false;  ///< A publish fills it with the snapshot.
};

/// A dictionary as one server gets it. XML and DDL are both rendered from this.
struct Definition {
  std::string name;
  /// Who loads it. Servers that fail apart must fetch apart, so each has a definition of its own.
  std::string audience;
  std::string server_version;  ///< That it was made for, if known. It is no part of the id.
  Schema key;
  Schema range;  ///< Empty, or a range's first and last point.
  Schema attributes;
  std::map<std::string, ColumnTraits> traits;  ///< By column; most have none.
  DictionaryLayout layout;
  uint64_t lifetime_min = 0;
  uint64_t lifetime_max = 0;
  HttpSource source;
  std::optional<DirectSource> direct;  ///< Configs name this in place of `source`.
  std::string masked_id;               ///< What id() gives once the secrets are gone.

  /// The columns of its snapshots, in order.
  Schema columns() const;
  ColumnTraits traits_of(const Column& column) const;

  /// A hash of all that a config holds, so any change to a config changes it.
  std::string id() const;
  /// Its configs hold this where ClickHouse shows it for the live definition.
  static std::string mark(const std::string& id) { return "&def=" + id; }
  /// What its configs fetch.
  std::string url() const;
  /// The same with stars for its secrets, and that id.
  Definition masked(const std::string& id) const;

  /// Both leave out the secrets.
  std::string to_json() const;
  static Definition from_json(const std::string& text);
};

}  // namespace dimsmith
