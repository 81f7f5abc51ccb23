#pragma once

#include <utility>

#include <cppconn/exception.h>

#include "base/error.h"
#include "connectors/registry.h"

namespace dimsmith {

/// Runs calls of Connector/C++, and turns its exceptions into Errors that name the connection.
template <typename Calls>
decltype(auto) calling_mysql(const Connection& connection, Calls&& calls) {
  try {
    return std::forward<Calls>(calls)();
  } catch (const ::sql::SQLException& error) {
    // The client library reports its own timeout as a lost connection.
    constexpr int kConnectionLost = 2013;
    constexpr int kCannotConnect = 2002;
    if (error.getErrorCode() == kCannotConnect) {
      fail("{}: {}; is the server running there?", label_of(connection), error.what());
    }
    const bool lost = error.getErrorCode() == kConnectionLost;
    fail("{}: {}{}", label_of(connection), error.what(),
         lost ? " (it was cut, or the server stayed silent past the connection's timeout)" : "");
  }
}

}  // namespace dimsmith
