#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/clickhouse/client.h"
#include "dictionary/capabilities.h"
#include "dictionary/definition.h"

namespace dimsmith {

/// A row of system.dictionaries.
struct LiveDictionary {
  std::string origin;  ///< For one defined in XML, the file as the server names it.
  std::string comment;
  std::string source;  ///< Empty unless it is loaded.
  std::string last_exception;
  uint64_t rows = 0;
  std::optional<bool> complex_key;
  Schema attributes;

  bool has(const Definition& definition) const;
  /// How it falls short of that definition with that many rows; empty if it does not.
  std::string shortfall(const Definition& definition, uint64_t expected_rows) const;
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
  const Capabilities& capabilities() const { return capabilities_; }

  LiveDictionaries look_up(const std::string& dictionary) const;
  void execute(const std::string& sql) const { client_.run(sql); }
  /// Returns once a load that began after this call has succeeded.
  void reload(const std::string& dictionary) const;
  /// For clearing up after a failure, which is the one to report.
  void try_to_reload(const std::string& dictionary) const;
  /// Throws unless `live` is that definition with that many rows.
  void verify(const std::optional<LiveDictionary>& live, const Definition& definition,
              uint64_t rows) const;

 private:
  std::string name_;
  clickhouse::Client client_;
  Capabilities capabilities_;
  std::string database_;
};

}  // namespace dimsmith
