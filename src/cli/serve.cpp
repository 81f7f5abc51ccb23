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
#include "server/scheduler.h"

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

Launch launch_like(Invocation& invocation) {
  Launch launch{fs::read_symlink("/proc/self/exe"), {"-C", invocation.project().folder()}};
  for (const std::string option : {"env", "log-format", "quiet", "verbose"}) {
    if (const auto value = invocation.value(option))
      launch.options.push_back("--" + option + (value->empty() ? "" : "=" + *value));
  }
  if (invocation.has("param")) launch.parameters = invocation.options.at("param");
  return launch;
}

Exit serve(Invocation& invocation) {
  const Serve& settings = invocation.project().serve();
  const std::string address = http::authority(settings.host, settings.port);
  prepare_for_long_life();
  Routes routes(settings, status_sources(invocation));
  Scheduler scheduler(invocation.project(), launch_like(invocation));
  std::optional<HttpServer> server;
  {
    // Whoever sees the port open may stop us at once, and must get a clean stop.
    const Uninterrupted starting;
    server.emplace(settings, routes);
    log::info("serving {} on {}", settings.data_dir.string(), address);
    if (invocation.json()) print_json({{"listen", address}, {"url", settings.url}});
    report_interrupts_with([&] {
      constexpr double kGraceSeconds = 8;
      // A run that is switching a dictionary still needs us.
      scheduler.stop();
      server->drain(kGraceSeconds);
      log::info("stopped");
      return Exit::Done;
    });
    scheduler.start();
  }
  for (;;) pause();
}

}  // namespace

extern const Command kServe = {
    .name = "serve",
    .summary = "serves the published dictionaries over HTTP, and runs the schedule",
    .run = serve};

}  // namespace dimsmith::cli
