#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/clickhouse/client.h"
#include "dictionary/capabilities.h"
#include "dictionary/draft.h"

namespace dimsmith {

/// A row of system.dictionaries.
struct LiveDictionary {
  std::string origin;  ///< For one defined in XML, the file as the server names it.
  std::string comment;
  std::string source;  ///< Empty unless it is loaded.
  std::string last_exception;
  uint64_t elements = 0;
  bool is_lazy = false;  ///< Then `elements` counts only what queries have asked for.
  std::string layout;    ///< As ClickHouse calls it: "Hashed". Empty unless it is loaded.
  std::optional<bool> complex_key;
  Strings key_types;
  Schema attributes;

  bool has(const std::string& definition_id) const;
  bool has_rows(uint64_t rows) const;
  /// How it falls short of the draft; empty if it does not.
  std::string shortfall(const Draft& draft) const;
};

/// One name may stand for a dictionary of each kind. An unqualified dictGet finds the XML one.
struct LiveDictionaries {
  std::optional<LiveDictionary> xml;
  std::optional<LiveDictionary> ddl;  ///< In the connection's database.
};

/// The dictionaries of a ClickHouse server. Failures throw an Error that names the connection.
class DictionaryServer {
 public:
  /// Asks for its version.
  explicit DictionaryServer(const Connection& connection);

  const std::string& name() const { return name_; }
  const std::string& database() const { return database_; }
  const Capabilities& capabilities() const { return capabilities_; }

  LiveDictionaries look_up(const std::string& dictionary) const;
  /// The rows of a query that has the columns of system.dictionaries, without their attributes.
  std::vector<LiveDictionary> list(const std::string& select) const;
  std::string execute(const std::string& sql) const { return client_.run(sql); }
  /// Returns once a load that began after this call has succeeded.
  void reload(const std::string& dictionary) const;
  /// For clearing up after a failure, which is the one to report.
  void try_to_reload(const std::string& dictionary) const;

  /// A lazy layout reloads without asking its source, so this makes it fetch a row.
  void probe(const std::string& dictionary, const Draft& draft) const;
  /// Throws unless `live` is that draft.
  void verify(const std::optional<LiveDictionary>& live, const Draft& draft) const;

 private:
  std::string name_;
  clickhouse::Client client_;
  Capabilities capabilities_;
  std::string database_;
};

}  // namespace dimsmith
