#include "cli/unwatched.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "base/secrets.h"
#include "cli/console.h"
#include "server/alerts.h"
#include "server/run_ledger.h"

namespace dimsmith::cli {
namespace {

/// This process's attempt at a scheduled run.
struct ScheduledAttempt {
  std::mutex mutex;
  fs::path file;
  RunLedger ledger;
  Strings skippable;  ///< What earlier attempts did, and this one has yet to come to.
  Strings in_flight;  ///< Doubts that stand only if this process dies.
  Strings piecemeal;  ///< Those of them that stand if it is interrupted too.
  bool step_has_failed = false;

  void save() const {
    RunLedger written = ledger;
    written.doubts.insert(written.doubts.end(), in_flight.begin(), in_flight.end());
    written.write(file);
  }

  /// For what is done and must be reported all the same. A later save() makes up for it.
  void try_to_save() const {
    try {
      save();
    } catch (const Error& error) {
      log::warn("{}", error.what());
    }
  }

  bool skips(const std::string& id) {
    const auto found = std::ranges::find(skippable, id);
    if (found == skippable.end()) return false;
    skippable.erase(found);
    return true;
  }

  /// What a job does about a failure may undo the steps before it.
  void note_work() {
    if (step_has_failed) ledger.doubts.emplace_back("the job went on after a failed step");
  }
};

std::optional<ScheduledAttempt> scheduled_attempt;

std::mutex outcome_mutex;
std::function<void(Exit, const std::string& errors)> outcome_taker;
Strings outcome_errors;

void before_finish(decltype(outcome_taker) take) {
  const std::lock_guard lock(outcome_mutex);
  outcome_taker = std::move(take);
}

/// Whether loading it twice would leave rows twice.
bool appends_blindly(const Transform& transform) {
  return transform.table && transform.table->mode == PlainTable::Mode::Append &&
         !transform.has_topic() && std::ranges::all_of(transform.sources, [](const Source& source) {
           return source.incremental.empty();
         });
}

std::string doubt_about(const std::string& transform) {
  return fmt::format("transform '{}' may have appended rows", transform);
}

void join_scheduled_run(Invocation& invocation, const fs::path& file) {
  if (const char* lifetime = std::getenv(kLifetimeVariable))
    alarm(parse_number<unsigned>(lifetime).value_or(0));
  for (size_t i = 0;
       const char* each = std::getenv((kParameterVariable + std::to_string(i)).c_str()); ++i)
    invocation.options["param"].emplace_back(each);
  print_to_log();
  ScheduledAttempt& attempt = scheduled_attempt.emplace();
  attempt.file = file;
  const std::optional<RunLedger> ledger = RunLedger::read(file);
  if (!ledger) fail("cannot read {}", file.string());
  attempt.ledger = *ledger;
  attempt.skippable = ledger->done;
  before_finish([&attempt](Exit code, const std::string& errors) {
    const std::lock_guard lock(attempt.mutex);
    std::erase_if(attempt.in_flight,
                  [&](const std::string& doubt) { return !has(attempt.piecemeal, doubt); });
    attempt.ledger.exit_code = static_cast<int>(code);
    attempt.ledger.error = redact(errors);
    attempt.save();
  });
}

}  // namespace

void prepare_unwatched(Invocation& invocation, std::string_view command) {
  if (const char* file = std::getenv(kLedgerVariable)) return join_scheduled_run(invocation, file);
  if (isatty(STDIN_FILENO) != 0 || isatty(STDERR_FILENO) != 0) return;
  const Strings& names = invocation.arguments;
  before_finish(
      [&project = invocation.project(), names, command](Exit code, const std::string& errors) {
        if (code == Exit::Done) return;
        const std::string headline =
            fmt::format("{}{}{} failed with exit code {}", command, names.empty() ? "" : " ",
                        join(names, " "), static_cast<int>(code));
        with_context("no alert was sent", [&] {
          post_failure(project, {"failure", headline, names, errors});
        });
      });
}

void note_error(std::string_view message) {
  const std::lock_guard lock(outcome_mutex);
  if (outcome_taker) outcome_errors.emplace_back(message);
}

void report_outcome(Exit code) {
  const std::lock_guard lock(outcome_mutex);
  try {
    if (outcome_taker) std::exchange(outcome_taker, {})(code, join(outcome_errors, "\n"));
  } catch (const std::exception& problem) {
    log::warn("{}", problem.what());
  }
}

Strings transforms_still_due(const Project& project, Strings names) {
  if (!scheduled_attempt) return names;
  ScheduledAttempt& attempt = *scheduled_attempt;
  const std::lock_guard lock(attempt.mutex);
  std::erase_if(names, [&](const std::string& name) {
    if (!attempt.skips("transform " + name)) return false;
    log::info("{}: loaded by an earlier attempt", name);
    return true;
  });
  for (const std::string& name : names) {
    attempt.note_work();
    // One that lacks a variable fails by itself, and must not stop the others here.
    Attempted().attempt([&] {
      const Transform& transform = project.transform(name);
      if (!appends_blindly(transform)) return;
      attempt.in_flight.push_back(doubt_about(name));
      // Each of many tables commits by itself.
      if (!transform.sources.empty() && !transform.sources.front().tables.empty())
        attempt.piecemeal.push_back(doubt_about(name));
    });
  }
  attempt.save();
  return names;
}

void note_for_retry(const Project& project, const TransformReport& report) {
  if (!scheduled_attempt) return;
  ScheduledAttempt& attempt = *scheduled_attempt;
  const std::lock_guard lock(attempt.mutex);
  const bool appends = std::erase(attempt.in_flight, doubt_about(report.name)) > 0;
  if (report.error.empty()) {
    if (project.transform(report.name).has_target())
      attempt.ledger.done.push_back("transform " + report.name);
  } else if (appends && report.copied) {
    // Some of many tables are done, or ClickHouse has kept the rows after a failed <after>.
    const PlainTable& table = project.transform(report.name).table.value();
    if (!report.copied->empty() ||
        (!table.after.empty() && project.connection(table.connection).scheme == "clickhouse"))
      attempt.ledger.doubts.push_back(doubt_about(report.name));
  }
  attempt.try_to_save();
}

void note_for_retry(const StepReport& step) {
  if (scheduled_attempt && !step.error.empty()) scheduled_attempt->step_has_failed = true;
}

uint64_t run_sql_once(const JobStep& step, const JobHost::RunSql& run) {
  size_t done = 0;
  if (!scheduled_attempt) return run(done);
  ScheduledAttempt& attempt = *scheduled_attempt;
  const Strings statements = spell_each(step.statements, [](const SqlText& sql) {
    return sql.render([](std::string_view) { return "?"; });
  });
  const std::string id = "sql " + sha256_hex(step.connection + ";" + join(statements, ";"));
  const std::string doubt = fmt::format("the SQL at {} may have run in part", step.origin);
  std::unique_lock lock(attempt.mutex);
  if (attempt.skips(id)) {
    log::info("{}: run by an earlier attempt", step.origin);
    return 0;
  }
  attempt.note_work();
  attempt.ledger.doubts.push_back(doubt);
  attempt.save();
  lock.unlock();
  const auto conclude = [&](bool succeeded) {
    lock.lock();
    attempt.ledger.doubts.pop_back();
    if (succeeded) attempt.ledger.done.push_back(id);
    attempt.try_to_save();
  };
  try {
    const uint64_t changed = run(done);
    conclude(true);
    return changed;
  } catch (const Error&) {
    if (done == 0) conclude(false);
    throw;
  }
}

}  // namespace dimsmith::cli
