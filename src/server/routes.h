#pragma once

#include "project/model.h"
#include "server/format_converter.h"
#include "server/http_server.h"
#include "snapshot/store.h"

namespace dimsmith {

/// What `serve` answers. It reads the data folder anew for each request and knows no database, so
/// it needs no restart after a publish. Thread-safe.
class Routes {
 public:
  /// Make it before any other thread runs.
  explicit Routes(Serve serve);

  HttpReply answer(const HttpRequest& request);

 private:
  bool may_read(const HttpRequest& request, const std::string& dictionary) const;
  HttpReply rows_of(const std::string& dictionary, const HttpRequest& request);

  Serve serve_;
  SnapshotStore store_;
  FormatConverter converter_;
};

}  // namespace dimsmith
