#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "cli/console.h"
#include "connectors/http/client.h"
#include "server/routes.h"

namespace dimsmith::cli {
namespace {

Exit serve(Invocation& invocation) {
  const Serve& settings = invocation.project().serve();
  const std::string address = http::authority(settings.host, settings.port);
  Routes routes(settings);
  std::optional<HttpServer> server;
  {
    // Whoever sees the port open may stop us at once, and must get a clean stop.
    const Uninterrupted starting;
    server.emplace(settings.host, settings.port,
                   [&](const HttpRequest& request) { return routes.answer(request); });
    log::info("serving {} on {}", settings.data_dir.string(), address);
    if (invocation.json()) print_json({{"listen", address}, {"url", settings.url}});
    report_interrupts_with([&] {
      constexpr double kGraceSeconds = 8;
      server->drain(kGraceSeconds);
      log::info("stopped");
      return Exit::Done;
    });
  }
  for (;;) pause();
}

}  // namespace

extern const Command kServe = {
    .name = "serve", .summary = "serves the published dictionaries over HTTP", .run = serve};

}  // namespace dimsmith::cli
