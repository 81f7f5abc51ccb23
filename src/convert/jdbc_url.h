#pragma once

#include <map>
#include <string>
#include <string_view>

#include "convert/tag.h"

namespace dimsmith {

/// Where a database is and who logs in. Each part is as a project file takes it, so it may hold
/// variables.
struct Login {
  std::string scheme;  ///< One of ours.
  std::string host;
  std::string port;  ///< Empty for the scheme's.
  std::string database;
  std::string user;
  std::string password;
  /// A JDBC driver's, by their names in lower case.
  std::map<std::string, std::string> options;

  /// A <connection> without the password. It carries over the options that change what is read or
  /// who may read it: TLS, the time zone and the schema. Throws for one that it cannot.
  Tag connection(const std::string& name) const;
};

/// One of Java's time zones as a project takes it. Throws for one that it would not.
std::string zone_of_java(std::string zone);

/// Throws for a URL of a system that dimsmith has no connector for. No message shows the URL.
Login parse_jdbc_url(std::string_view url);

}  // namespace dimsmith
