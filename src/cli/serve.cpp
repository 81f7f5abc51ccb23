#include <malloc.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "cli/console.h"
#include "cli/status_sources.h"
#include "connectors/http/client.h"
#include "server/http_server.h"
#include "server/routes.h"

namespace dimsmith::cli {
namespace {

void prepare_for_long_life() {
  // Each connection holds a few descriptors, and the usual limit is 1024.
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  // Left to adapt, malloc keeps the memory of replaced indexes, in each thread's arena.
  constexpr int kReturnedWhenFreed = 256 * 1024;
  mallopt(M_MMAP_THRESHOLD, kReturnedWhenFreed);
}

Exit serve(Invocation& invocation) {
  const Serve& settings = invocation.project().serve();
  const std::string address = http::authority(settings.host, settings.port);
  prepare_for_long_life();
  Routes routes(settings, status_sources(invocation));
  std::optional<HttpServer> server;
  {
    // Whoever sees the port open may stop us at once, and must get a clean stop.
    const Uninterrupted starting;
    server.emplace(settings, routes);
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
