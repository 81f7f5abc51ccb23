#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/secrets.h"
#include "cli/report_text.h"
#include "cli/running.h"
#include "pipeline/dictionary_status.h"
#include "pipeline/table_status.h"

namespace dimsmith::cli {
namespace {

std::string whole_seconds(Micros time) { return format_time(floor_to(time, kSecond)); }

/// Collects the lines and the objects, and the exit code that they come to.
class StatusReport {
 public:
  /// A load before `oldest` is stale, and so is none at all.
  explicit StatusReport(std::optional<Micros> oldest) : oldest_(oldest) {}

  void add(const TableStatus& table) {
    Json object = {{"name", table.name}, {"load_time", nullptr}};
    std::string line = "never loaded";
    if (table.load_time) {
      object["load_time"] = format_time(*table.load_time);
      line = "loaded " + format_time(*table.load_time);
    }
    if (!table.action.empty()) {
      object.update({{"action", table.action}, {"finished", whole_seconds(table.finished)}});
      if (table.action == "load") object.update(to_json(table.counts));
      line += table.action == "load"
                  ? "; " + to_text(table.counts)
                  : fmt::format("; {} at {}", table.action, whole_seconds(table.finished));
    }
    conclude("transforms", object, table.name, line, table, table.load_time < oldest_);
  }

  void add(const DictionaryStatus& dictionary) {
    Json object = {{"name", dictionary.name},
                   {"published", nullptr},
                   {"rows", dictionary.rows},
                   {"behind", dictionary.is_behind},
                   {"servers", Json::array()}};
    std::string line = "never published";
    if (dictionary.published) {
      object["published"] = whole_seconds(dictionary.time);
      line = fmt::format("{}, published {}", count_of(dictionary.rows, "row"),
                         whole_seconds(dictionary.time));
    }
    if (dictionary.is_behind) line += "; its table has newer rows";
    for (const auto& [server, state, rows, error] : dictionary.servers) {
      object["servers"].push_back(with_error(
          {{"name", server}, {"status", name_of(state)}, {"rows", rows ? Json(*rows) : Json()}},
          error));
      line +=
          fmt::format("\n  {}: {}{}{}", server, name_of(state),
                      rows ? ", " + count_of(*rows, "row") : "", error.empty() ? "" : ": " + error);
    }
    conclude("dictionaries", object, "dictionary " + dictionary.name, line, dictionary,
             dictionary.is_stale() || (oldest_ && !dictionary.published));
  }

  Exit finish(bool json) const {
    json ? print_json(object_) : print(redact(text_));
    return code_;
  }

 private:
  void conclude(const char* list, Json object, const std::string& title, const std::string& line,
                const Attempted& asking, bool is_stale) {
    const bool failed = !asking.error.empty();
    object["status"] = failed ? "failed" : is_stale ? "stale" : "ok";
    object_[list].push_back(with_error(object, asking.error));
    text_ += fmt::format("{}: {}{}\n", title,
                         failed     ? "FAILED: "
                         : is_stale ? "STALE: "
                                    : "",
                         failed ? asking.error : line);
    if (failed || is_stale) code_ = std::max(code_, asking.bad_usage ? Exit::Usage : Exit::Failed);
  }

  std::optional<Micros> oldest_;
  Json object_ = {{"transforms", Json::array()}, {"dictionaries", Json::array()}};
  std::string text_;
  Exit code_ = Exit::Done;
};

std::optional<Micros> oldest_allowed(const Invocation& invocation) {
  const std::optional<std::string> text = invocation.value("max-age");
  if (!text) return std::nullopt;
  const std::optional<Micros> age = parse_duration(*text);
  if (!age) fail_usage("--max-age takes a time such as 90m, 26h or 7d, not {}", show_value(*text));
  return floor_to(now(), kSecond) - *age;
}

Exit status(Invocation& invocation) {
  StatusReport report(oldest_allowed(invocation));
  const Project& project = invocation.project();
  const Selection selection = Selection::of(invocation);
  for (const std::string& name : selection.transforms) {
    const Transform& transform = project.transform(name);
    if (transform.has_target()) report.add(table_status(project, transform));
  }
  for (const std::string& name : selection.dictionaries)
    report.add(dictionary_status(project, name));
  return report.finish(invocation.json());
}

}  // namespace

extern const Command kStatus{
    .name = "status",
    .arguments = "[NAME...]",
    .summary = "shows the last loads and what ClickHouse holds, and exits 1 if any is stale",
    .most_arguments = Command::kMany,
    .options = {{"max-age", "TIME", "a load older than this is stale: 90m, 26h, 7d"}},
    .run = status,
};

}  // namespace dimsmith::cli
