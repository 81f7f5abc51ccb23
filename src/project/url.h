#pragma once

#include <string>
#include <vector>

#include "project/model.h"

namespace dimsmith {

/// A URL's parts, without percent-encoding.
struct Url {
  std::string scheme;  ///< In lower case.
  std::string user;
  std::string password;
  std::string host;  ///< An IPv6 address has no brackets.
  int port = 0;      ///< 0 if there is none.
  std::string path;  ///< Without the first slash.
};

/// Refuses a query or a fragment. No message shows the URL, and its password is registered for
/// redaction.
Url parse_url(const std::string& text);

/// The connection that a URL alone names, without a name. SQLite's path is relative to `folder`.
/// `tls` is as the attribute. No message shows the URL.
Connection connection_from_url(const std::string& url, const fs::path& folder, bool tls);

/// A file's text without the line breaks at its end, registered for redaction.
std::string read_password_file(const fs::path& folder, const fs::path& path);

/// Joins the pieces. A variable in the place of the password or in a query is percent-encoded, so
/// that it may hold any character.
std::string assemble_url(const std::vector<SqlText::Piece>& pieces);

}  // namespace dimsmith
