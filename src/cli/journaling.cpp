#include "cli/journaling.h"

#include "base/error.h"
#include "base/log.h"

namespace dimsmith::cli {

void Journaling::open(const Project& project) {
  try {
    journal_.emplace(project.serve().data_dir);
  } catch (const Error& error) {
    // A load need not have what <serve> asks for.
    log::debug("the status page will not show this run: {}", error.what());
  }
}

void Journaling::close() {
  marker_.reset();
  job_marker_.reset();
  journal_.reset();
}

void Journaling::write(const std::function<void()>& step) {
  try {
    if (journal_) step();
  } catch (const std::exception& failure) {
    if (!std::exchange(has_warned_, true))
      log::warn("the status page will not show this run: {}", failure.what());
  }
}

void Journaling::expect(const Strings& transforms, const Strings& dictionaries) {
  write([&] { marker_.emplace(*journal_, transforms, dictionaries); });
}

void Journaling::expect_job(const std::string& name) {
  job_ = name;
  job_age_ = {};
  write([&] { job_marker_.emplace(*journal_, Strings(), Strings(), Strings{name}); });
}

void Journaling::add(const TransformReport& report) {
  write([&] {
    if (report.repair) return journal_->forget_error(Tracked::Transform, report.name);
    const Counts& counts = report.counts;
    journal_->record(Tracked::Transform, report.name,
                     {.time = now(),
                      .seconds = report.seconds,
                      .rows = counts.read,
                      .inserted = counts.inserted,
                      .versioned = counts.versioned,
                      .overwritten = counts.overwritten,
                      .closed = counts.closed},
                     report.error);
  });
}

void Journaling::add(const DictionaryReport& report) {
  if (report.status == PublishStatus::Leftover || report.status == PublishStatus::Pruned) return;
  std::map<std::string, std::string> servers;
  for (const ServerReport& server : report.servers) servers[server.name] = server.error;
  write([&] {
    journal_->record(Tracked::Dictionary, report.name, {.time = now(), .rows = report.rows},
                     report.error, servers);
  });
}

void Journaling::end_job(const std::string& error) {
  if (job_.empty()) return;
  write([&] {
    journal_->record(Tracked::Job, std::exchange(job_, {}),
                     {.time = now(), .seconds = job_age_.seconds()}, error);
  });
}

}  // namespace dimsmith::cli
