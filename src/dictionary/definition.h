#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "data/schema.h"

namespace dimsmith {

struct DictionaryLayout {
  std::string name;  ///< In lower case, as in XML.
  std::map<std::string, std::string> options;

  bool has_complex_key() const { return name.starts_with("complex_key_"); }
};

/// Where ClickHouse fetches the rows.
struct HttpSource {
  std::string url;  ///< Of the dictionary, without a query.
  std::string token;
  bool token_in_url = false;
};

/// A dictionary as one kind of server gets it. XML and DDL are both rendered from this.
struct Definition {
  std::string name;
  Schema key;
  Schema attributes;
  DictionaryLayout layout;
  uint64_t lifetime_min = 0;
  uint64_t lifetime_max = 0;
  HttpSource source;

  /// The columns of its snapshots, in order.
  Schema columns() const;

  /// A hash of all of the above, so any change to a config changes it.
  std::string id() const;
  /// What its configs fetch. It names id(), and ClickHouse shows it for the live definition.
  std::string url() const;

  /// Both leave out `source`, which holds a secret.
  std::string to_json() const;
  static Definition from_json(const std::string& text);
};

}  // namespace dimsmith
