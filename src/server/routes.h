#pragma once

#include "project/model.h"
#include "server/formats.h"
#include "server/http_service.h"
#include "server/metrics.h"
#include "server/snapshot_cache.h"
#include "server/status_site.h"

namespace dimsmith {

/// What `serve` answers. It reads the data folder anew for each request, so it needs no restart
/// after a publish. It knows databases only through the status page's `sources`.
class Routes : public HttpService {
 public:
  /// Make it before any other thread runs.
  Routes(Serve serve, StatusSources sources);

  void admit(const HttpRequest& request) override;
  HttpReply answer(const HttpRequest& request) override;
  void finished(const HttpRequest& request, const HttpOutcome& outcome) override;

 private:
  bool may_read(const HttpRequest& request) const;
  HttpReply all_rows(const HttpRequest& request, OpenSnapshot open, const ServedFormat& format);
  HttpReply rows_by_key(const HttpRequest& request, const OpenSnapshot& open,
                        const ServedFormat& format);

  Serve serve_;
  SnapshotStore store_;
  /// Apart, so that no lookup waits behind the conversion of a whole snapshot.
  SessionPool snapshot_sessions_;
  SessionPool lookup_sessions_;
  ServedFormats formats_{lookup_sessions_};
  ServeMetrics metrics_;
  SnapshotCache cache_;
  StatusSite site_;
};

}  // namespace dimsmith
