#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "project/model.h"

/// `odbc:DSN` and `odbc:KEY=VALUE;...`, which is an ODBC connection string.
namespace dimsmith {

bool is_odbc_url(std::string_view url);

/// Puts the password into `password`, and the rest of the connection string into `database`. Every
/// value that may be a secret is registered for redaction. No message shows the URL.
void store_odbc_url(std::string_view url, Connection& connection);

/// Joins the pieces. A variable that is a whole value may hold any character.
std::string assemble_odbc_url(const std::vector<SqlText::Piece>& pieces);

/// A value as a connection string spells it.
std::string odbc_value(std::string_view value);

}  // namespace dimsmith
