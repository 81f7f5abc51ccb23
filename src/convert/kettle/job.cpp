#include "convert/kettle/job.h"

#include <algorithm>

#include "base/error.h"
#include "convert/kettle/job_entry.h"
#include "convert/kettle/job_writer.h"
#include "convert/kettle/transformation.h"

namespace dimsmith::kettle {
namespace {

constexpr size_t kMostEntries = 1000;
constexpr size_t kMostConverted = 5000;
constexpr size_t kDeepestJob = 16;

/// An entry may be drawn several times. Each copy has its number, and hops of its own.
std::string key_of(const std::string& name, const std::string& number) {
  return fmt::format("{} {}", parse_number<int>(number).value_or(0), to_lower(name));
}

/// Goes every way that a run could, to learn which variables each entry would see.
class JobWalk {
 public:
  JobWalk(JobConversion& conversion, fs::path file, const Scope& outer, const Assignments& given)
      : conversion_(conversion),
        file_(std::move(file)),
        root_(Xml::open(file_, "job")),
        scope_(outer.enter(file_, root_, given)),
        entries_(root_.all("entries/entry")) {
    if (entries_.size() > kMostEntries)
      fail("it has more than the limit of {} entries", kMostEntries);
    for (const Xml& entry : entries_) {
      nodes_.push_back({.name = entry.text("name"),
                        .is_parallel = entry.flag("parallel"),
                        .only_prepares = is_start(entry) || entry.text("type") == "SET_VARIABLES"});
    }
    read_hops();
  }

  /// Fills in what the job leaves set for the one around it.
  Tag convert(std::set<Settings>& sets) {
    const auto start =
        static_cast<size_t>(std::ranges::find_if(entries_, is_start) - entries_.begin());
    if (start == entries_.size()) fail("it has no START entry");
    if (!root_.text("job-log-table/table").empty()) {
      conversion_.project.note(file_.filename().string() + ": its log table is not written");
    }
    sets.clear();
    for (const Settings& at_end : visit(start, {})) sets.insert(seen_outside(at_end));
    return write_job(nodes_, start, scope_.mode() == Scope::Mode::Paste);
  }

 private:
  static bool is_start(const Xml& entry) {
    return entry.text("type") == "SPECIAL" && entry.flag("start");
  }

  void read_hops() {
    std::map<std::string, size_t> by_key;
    for (size_t i = 0; i < entries_.size(); ++i) {
      by_key.emplace(key_of(entries_[i].text("name"), entries_[i].text("nr")), i);
    }
    for (const Xml& hop : root_.all("hops/hop")) {
      if (!hop.flag("enabled", true)) continue;
      const auto end_of = [&](const std::string& side) {
        const auto found = by_key.find(key_of(hop.text(side), hop.text(side + "_nr")));
        if (found == by_key.end()) fail("a hop names no entry: {}", show_value(hop.text(side)));
        return found->second;
      };
      const size_t from = end_of("from");
      const std::string type = entries_[from].text("type");
      const bool is_always = hop.flag("unconditional");
      if (type == "ABORT" || (!is_always && has({"SPECIAL", "DUMMY"}, type))) continue;
      const bool on_success = hop.flag("evaluation", true);
      const bool can_fail =
          !has({"SPECIAL", "DUMMY", "SUCCESS", "WRITE_TO_LOG", "SET_VARIABLES"}, type);
      if (is_always || on_success) nodes_[from].on_success.push_back(end_of("to"));
      if (can_fail && (is_always || !on_success)) nodes_[from].on_failure.push_back(end_of("to"));
    }
  }

  Settings seen_outside(const Settings& settings) const {
    Scope scope = scope_;
    Settings outside;
    for (const auto& [name, text, reach] : settings) {
      if (reach > 0 && conversion_.open_files.size() > 1)
        outside.push_back({name, scope.paste(text), reach - 1});
      scope.set(name, text);
    }
    return outside;
  }

  /// Converts the entry as it is after those settings, and gives what it may set.
  std::set<Settings> convert_one(size_t index, const Settings& before) {
    const Xml& xml = entries_[index];
    JobEntry entry{conversion_,
                   root_,
                   xml,
                   scope_,
                   scope_,
                   fmt::format("{}: entry {} ({})", file_.filename().string(),
                               show_value(xml.text("name")), xml.text("type"))};
    JobNode& node = nodes_[index];
    try {
      for (const Setting& setting : before) entry.scope.set(setting.name, setting.text);
      const Tag step = convert_entry(entry);
      if (!node.step.name.empty() && node.step != step) {
        fail("the values of its variables depend on the path by which it is reached");
      }
      node.step = step;
    } catch (const Error& problem) {
      conversion_.project.refuse(entry.place, problem.what());
    }
    if (node.is_parallel && node.on_success.size() > 1) {
      conversion_.project.note(entry.place + ": its parallel paths run one after another");
    }
    return entry.sets;
  }

  /// Gives each way in which variables may be set once all paths from this entry have ended.
  std::set<Settings> visit(size_t index, const Settings& before) {
    const auto [known, is_new] = visited_.emplace(std::pair(index, before), std::set{before});
    if (!is_new) return known->second;
    if (++conversion_.entries_converted > kMostConverted) {
      fail("its jobs and paths come to more than the limit of {} entries", kMostConverted);
    }
    std::set<Settings> ends;
    for (const Settings& set : convert_one(index, before)) {
      Settings after = before;
      // In a loop, or on a path that is taken twice, the same values change nothing.
      if (!sets_again(before, set)) after.insert(after.end(), set.begin(), set.end());
      const JobNode& node = nodes_[index];
      ends.merge(follow(node.on_success, after));
      if (node.step.name != "succeed" && node.step.name != "log" && node.step.name != "pass")
        ends.merge(follow(node.on_failure, after));
    }
    return known->second = ends;
  }

  static bool sets_again(const Settings& before, const Settings& set) {
    const auto reads_itself = [](const Setting& each) { return contains(each.text, each.name); };
    return before.size() >= set.size() && std::equal(set.rbegin(), set.rend(), before.rbegin()) &&
           std::ranges::none_of(set, reads_itself);
  }

  std::set<Settings> follow(const std::vector<size_t>& hops, const Settings& before) {
    constexpr size_t kMostSettings = 2000;
    if (before.size() > kMostSettings) fail("it sets variables in a loop");
    std::set<Settings> states = {before};
    for (const size_t next : hops) {
      std::set<Settings> later;
      for (const Settings& state : states) later.merge(visit(next, state));
      states = std::move(later);
    }
    return states;
  }

  JobConversion& conversion_;
  fs::path file_;
  Xml root_;
  Scope scope_;
  std::vector<Xml> entries_;
  std::vector<JobNode> nodes_;
  std::map<std::pair<size_t, Settings>, std::set<Settings>> visited_;
};

/// Gives the name of an equal job of that file, if there is one.
std::string add_job(const fs::path& file, const Tag& job, NewProject& project) {
  return project
      .once(fs::canonical(file).string() + to_xml(job),
            [&] {
              // Jobs and transforms share their names.
              const std::string stem = file.stem().string();
              std::string name = project.claim("transforms", stem);
              if (name != plain_name(stem, name)) name = project.claim("transforms", stem + "_job");
              project.add_file("jobs", name, job);
              return Strings{name};
            })
      .front();
}

}  // namespace

std::string convert_nested_job(JobConversion& conversion, const fs::path& file, const Scope& outer,
                               const Assignments& parameters, std::set<Settings>& sets) {
  JobWalk walk(conversion, file, outer, parameters);
  std::vector<fs::path>& open = conversion.open_files;
  const fs::path real = fs::canonical(file);
  if (std::ranges::find(open, real) != open.end()) fail("the job would run inside itself");
  if (open.size() == kDeepestJob) fail("jobs nest deeper than the limit of {}", kDeepestJob);
  open.push_back(real);
  try {
    const Tag job = walk.convert(sets);
    open.pop_back();
    return add_job(file, job, conversion.project);
  } catch (const Error&) {
    std::erase(open, real);
    sets = {{}};
    throw;
  }
}

std::string convert_job(const fs::path& file, const Scope& outer, const Assignments& parameters,
                        NewProject& project) {
  JobConversion conversion{project};
  std::set<Settings> sets;
  return convert_nested_job(conversion, file, outer, parameters, sets);
}

std::string convert_as_job(const fs::path& file, const Scope& outer, const Assignments& parameters,
                           NewProject& project) {
  const Strings names = convert_transformation(file, outer, parameters, project);
  if (names.empty() && project.refusals().empty()) fail("it has no step that would run");
  const JobNode node{file.filename(), {.name = "run", .attributes = {{"transform", join(names)}}}};
  return add_job(file, write_job({node}, 0, true), project);
}

void convert_kjb(const fs::path& file, NewProject& project) {
  convert_job(file, Scope(project, Scope::Mode::Keep), {}, project);
}

}  // namespace dimsmith::kettle
