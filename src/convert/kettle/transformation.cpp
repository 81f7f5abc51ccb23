#include "convert/kettle/transformation.h"

#include <algorithm>
#include <deque>

namespace dimsmith::kettle {
namespace {

constexpr size_t kMostSteps = 1000;
constexpr size_t kDeepestMapping = 10;
constexpr size_t kMostMappings = 200;

struct Hop {
  std::string from;
  std::string to;
  bool is_enabled = false;
};

std::vector<Hop> hops_of(const Xml& root) {
  std::vector<Hop> hops;
  for (const Xml& hop : root.all("order/hop")) {
    hops.push_back({hop.text("from"), hop.text("to"), hop.flag("enabled", true)});
  }
  return hops;
}

/// The other ends of the enabled hops that have `step` at their `near` end.
Strings neighbours(const std::vector<Hop>& hops, const std::string& step, std::string Hop::*near,
                   std::string Hop::*far) {
  Strings found;
  for (const Hop& hop : hops) {
    if (hop.is_enabled && equals_ignoring_case(hop.*near, step) && !has(found, hop.*far)) {
      found.push_back(hop.*far);
    }
  }
  return found;
}

/// Kettle runs the steps of enabled hops, and those that are drawn and have no hop at all.
std::vector<Xml> running_steps(const Xml& root, const std::vector<Hop>& hops) {
  std::vector<Xml> steps = root.all("step");
  if (steps.size() > kMostSteps) fail("it has more than the limit of {} steps", kMostSteps);
  std::erase_if(steps, [&](const Xml& step) {
    const std::string name = step.text("name");
    bool has_hop = false;
    for (const Hop& hop : hops) {
      if (!equals_ignoring_case(hop.from, name) && !equals_ignoring_case(hop.to, name)) continue;
      if (hop.is_enabled) return false;
      has_hop = true;
    }
    return has_hop || !step.flag("GUI/draw", true);
  });
  return steps;
}

/// What Kettle can do around a step of any type.
void refuse_surroundings(const Step& step) {
  for (const Xml& handling : step.ktr.root.all("step_error_handling/error")) {
    if (equals_ignoring_case(handling.text("source_step"), step.name) &&
        handling.flag("is_enabled") && !handling.text("target_step").empty()) {
      step.refuse(fmt::format("it sends rows with errors to the step {}",
                              show_value(handling.text("target_step"))));
    }
  }
  if (step.number("copies", 1) != 1) step.refuse("it runs in several copies; set copies to 1");
  step.refuse_if_set(step.xml, {"partitioning/method", "cluster_schema"});
}

/// Gives false if it was refused outright.
bool convert_step(Step& step) {
  try {
    step.ktr.conversion.plan.step = step.name;
    refuse_surroundings(step);
    const StepConverter converter = converter_of(step.xml.text("type"));
    if (converter == nullptr) fail("this type of step is not supported");
    converter(step);
    if (step.next().size() > 1 && !step.chooses_ways() && step.xml.flag("distribute", true)) {
      step.refuse("it deals its rows out to several steps in turn; make it copy them");
    }
    return true;
  } catch (const Error& problem) {
    step.refuse(problem.what());
    return false;
  }
}

class Walk {
 public:
  explicit Walk(Ktr& ktr)
      : ktr_(ktr), hops_(hops_of(ktr.root)), waiting_(running_steps(ktr.root, hops_)) {}

  void run() {
    while (!waiting_.empty()) {
      const auto ready = std::ranges::find_if(waiting_, [&](const Xml& step) {
        return std::ranges::all_of(feeders(step), [&](const std::string& name) {
          return outcomes_.contains(to_lower(name));
        });
      });
      if (ready == waiting_.end()) {
        fail("the hops to the step {} form a loop, or start at no step",
             show_value(waiting_[0].text("name")));
      }
      const Xml xml = *ready;
      waiting_.erase(ready);
      visit(xml);
    }
  }

  /// Gives each last step's rows a transform without a target.
  void keep_ends() const {
    for (const Step& step : steps_) {
      const std::optional<Stream> rows = step.output_for("");
      if (!step.next().empty() || !rows) continue;
      try {
        step.load(*rows, {}, {}, ktr_.file.stem().string());
      } catch (const Error& problem) {
        step.refuse(problem.what());
      }
    }
  }

 private:
  Strings feeders(const Xml& step) const {
    return neighbours(hops_, step.text("name"), &Hop::to, &Hop::from);
  }

  void visit(const Xml& xml) {
    const std::string name = xml.text("name");
    Step::Streams inputs;
    for (const std::string& feeder : feeders(xml)) {
      const Step* earlier = outcomes_.at(to_lower(feeder));
      std::optional<Stream> rows = earlier == nullptr ? std::nullopt : earlier->output_for(name);
      if (!rows && earlier != nullptr) earlier->refuse("its rows cannot go on to another step");
      // Rows with any field stand in for a refused step's, so that later steps are checked too.
      inputs.emplace_back(feeder, rows ? *rows : Stream::refused(ktr_.conversion.plan));
    }
    Step& step = steps_.emplace_back(ktr_, xml, std::move(inputs),
                                     neighbours(hops_, name, &Hop::from, &Hop::to));
    outcomes_[to_lower(name)] = convert_step(step) ? &step : nullptr;
  }

  Ktr& ktr_;
  std::vector<Hop> hops_;
  std::vector<Xml> waiting_;
  std::deque<Step> steps_;
  std::map<std::string, const Step*> outcomes_;  ///< Null for one that was refused.
};

}  // namespace

Ktr open_ktr(Conversion& conversion, const fs::path& file, const Scope& outer,
             const Assignments& parameters) {
  const Xml root = Xml::open(file, "transformation");
  const Scope scope = outer.enter(file, root, parameters);
  if (scope.is_set("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL") &&
      scope.paste("${KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL}") == "Y") {
    fail("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y is not supported");
  }
  if (!root.text("info/log/trans-log-table/table").empty()) {
    conversion.project.note(
        fmt::format("{}: its log table is not written; loads are recorded in dimsmith_loads",
                    file.filename().string()));
  }
  return {conversion, file, root, scope, Connections(root, scope, conversion.project)};
}

void convert_steps(Ktr& ktr) {
  Conversion& conversion = ktr.conversion;
  if (conversion.depth == kDeepestMapping) fail("mappings nest more than {} deep", kDeepestMapping);
  if (++conversion.files > kMostMappings)
    fail("mappings are called more than {} times", kMostMappings);
  const size_t refusals = conversion.project.refusals().size();
  Walk walk(ktr);
  ++conversion.depth;
  walk.run();
  if (--conversion.depth == 0 && conversion.transforms.empty() &&
      conversion.project.refusals().size() == refusals) {
    conversion.project.note(fmt::format("{} writes no table", ktr.file.filename().string()));
    walk.keep_ends();
  }
}

namespace {

Strings add_transforms(const fs::path& file, const Scope& outer, const Assignments& parameters,
                       NewProject& project) {
  Conversion conversion{project};
  Ktr ktr = open_ktr(conversion, file, outer, parameters);
  convert_steps(ktr);
  return spell_each(conversion.transforms, [&](const Tag& transform) {
    project.add_file("transforms", transform.get("name"), transform);
    return transform.get("name");
  });
}

}  // namespace

Strings convert_transformation(const fs::path& file, const Scope& outer,
                               const Assignments& parameters, NewProject& project) {
  // Only the result tells whether other values of variables make a difference.
  NewProject trial(project.options());
  add_transforms(file, outer, parameters, trial);
  return project.once(fs::canonical(file).string() + trial.digest(),
                      [&] { return add_transforms(file, outer, parameters, project); });
}

void convert_ktr(const fs::path& file, NewProject& project) {
  convert_transformation(file, Scope(project, Scope::Mode::Keep), {}, project);
}

}  // namespace dimsmith::kettle
