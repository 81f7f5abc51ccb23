#include <algorithm>
#include <functional>

#include "project/attributes.h"
#include "project/definitions.h"
#include "project/run_order.h"
#include "project/sql_text.h"

namespace dimsmith {
namespace {

using namespace attribute;
using Kind = JobStep::Kind;

constexpr size_t kMostSteps = 1000;
constexpr size_t kDeepestJob = 16;
constexpr std::string_view kEndName = "end";

class JobReader {
 public:
  explicit JobReader(const Definitions& definitions) : definitions_(definitions) {}

  JobDefinition read(Element& root) {
    job_.origin = root.origin();
    root.read_in_order(
        {label("name", job_.name)},
        {step("run", &JobReader::read_run), step("sql", &JobReader::read_sql),
         step("test", &JobReader::read_test), step("log", &JobReader::read_log),
         step("pass", &JobReader::read_pass), step("succeed", &JobReader::read_succeed),
         step("abort", &JobReader::read_abort)});
    settle_name(job_.name, root);
    if (job_.steps.empty()) throw root.error("", "<job> needs a step, such as <run>");
    for (size_t i = 0; i < job_.steps.size(); ++i) link(i);
    refuse_unreached();
    return std::move(job_);
  }

 private:
  /// A step's element, and its hops as they are written.
  struct Written {
    Element element;
    std::map<std::string, std::string> hops;
  };

  Child step(const std::string& name, void (JobReader::*read_step)(Element&, JobStep&)) {
    return {name, Child::Count::Many, [this, read_step](Element& element) {
              if (job_.steps.size() == kMostSteps) {
                throw element.error("", fmt::format("a job has at most {} steps", kMostSteps));
              }
              written_.push_back({element, {}});
              JobStep made{.origin = element.origin()};
              (this->*read_step)(element, made);
              check_name(element, made);
              job_.steps.push_back(std::move(made));
            }};
  }

  /// `own`, and what every step has, with those kinds of hop.
  std::vector<Attribute> with_hops(JobStep& step, const Strings& hops,
                                   std::vector<Attribute> own = {}) {
    own.push_back(label("name", step.name));
    for (const std::string& hop : hops) own.push_back(label(hop, written_.back().hops[hop]));
    if (!hops.empty()) {
      own.push_back(choice<bool>("decides", step.all_decide, {{"last", false}, {"all", true}}));
    }
    return own;
  }
  std::vector<Attribute> with_every_hop(JobStep& step, std::vector<Attribute> own = {}) {
    return with_hops(step, {"on-success", "on-failure", "always"}, std::move(own));
  }

  void read_run(Element& element, JobStep& step) {
    element.read(
        with_every_hop(step, {list("transform", step.transforms), label("job", step.job)}));
    if (element.has("transform") == element.has("job")) {
      throw element.error("job", "<run> takes exactly one of 'transform' and 'job'");
    }
    step.kind = element.has("job") ? Kind::Job : Kind::Transforms;
    try {
      for (const std::string& name : step.transforms) definitions_.transforms.at(name);
    } catch (const Error& problem) {
      throw element.error("transform", problem.what());
    }
    Strings ordered = run_order(definitions_.transforms, step.transforms);
    std::erase_if(ordered, [&](const std::string& name) { return !has(step.transforms, name); });
    step.transforms = ordered;
  }

  void read_sql(Element& element, JobStep& step) {
    step.kind = Kind::Sql;
    std::string scheme = definitions_.embedded.scheme;
    std::string delimiter = ";";
    const auto store_connection = [&](const std::string& name) {
      scheme = definitions_.connections.at(name).item.scheme;
      step.connection = name;
    };
    const auto store_delimiter = [&](const std::string& value) {
      if (std::ranges::any_of(value, is_word_character) || trim(value) != value) {
        fail("'delimiter' is made of marks, such as // or $$");
      }
      delimiter = value;
    };
    const auto sql =
        read_sql_of(element, with_every_hop(step, {custom("connection", store_connection),
                                                   custom("delimiter", store_delimiter)}));
    if (!sql) return;
    for (auto& pieces : split_statements(sql->text, scheme, element.variables(), delimiter)) {
      step.statements.push_back({std::move(pieces), sql->origin});
    }
  }

  void read_test(Element& element, JobStep& step) {
    step.kind = Kind::Test;
    const LocatedText condition = element.read_text(with_every_hop(step));
    step.statements = {{split_sql(condition, "clickhouse", element.variables()), step.origin}};
  }

  void read_log(Element& element, JobStep& step) {
    step.kind = Kind::Log;
    element.read(with_hops(step, {"always"}, {required(text("message", step.message))}));
  }

  void read_pass(Element& element, JobStep& step) {
    step.kind = Kind::Pass;
    element.read(with_hops(step, {"always"}));
  }

  void read_succeed(Element& element, JobStep& step) {
    step.kind = Kind::Succeed;
    element.read(with_hops(step, {"always"}));
  }

  void read_abort(Element& element, JobStep& step) {
    step.kind = Kind::Abort;
    element.read(with_hops(step, {}, {text("message", step.message)}));
  }

  void check_name(const Element& element, const JobStep& step) const {
    if (step.name.empty()) return;
    if (step.name == kEndName || contains(step.name, ",") || trim(step.name) != step.name) {
      throw element.error("name", "a step's name is not 'end', and has no comma or outer space");
    }
    for (const JobStep& other : job_.steps) refuse_same_name("step", step, other, element);
  }

  std::vector<size_t> targets(Written& written, const std::string& hop) const {
    if (!written.element.has(hop)) return {};
    Strings names = spell_each(job_.steps, std::mem_fn(&JobStep::name));
    std::vector<size_t> found;
    for (const std::string& name : spell_each(split(written.hops[hop], ','), trim)) {
      const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
      if (name != kEndName && (name.empty() || index == names.size())) {
        std::erase(names, "");
        throw written.element.error(hop, fmt::format("the job has no step {}{}", show_value(name),
                                                     did_you_mean(name, names)));
      }
      found.push_back(name == kEndName ? JobStep::kEnd : index);
    }
    return found;
  }

  void link(size_t index) {
    JobStep& step = job_.steps[index];
    step.on_success = targets(written_[index], "on-success");
    step.on_failure = targets(written_[index], "on-failure");
    for (const size_t target : targets(written_[index], "always")) {
      step.on_success.push_back(target);
      step.on_failure.push_back(target);
    }
    const bool goes_on =
        step.kind != Kind::Succeed && step.kind != Kind::Abort && index + 1 < job_.steps.size();
    if (step.on_success.empty()) step.on_success = {goes_on ? index + 1 : JobStep::kEnd};
    if (step.kind == Kind::Pass) step.on_failure = step.on_success;
    if (step.on_failure.empty()) step.on_failure = {JobStep::kEnd};
  }

  void refuse_unreached() const {
    std::vector<bool> reached(job_.steps.size());
    for (std::vector<size_t> open = {0}; !open.empty();) {
      const size_t index = open.back();
      open.pop_back();
      if (index == JobStep::kEnd || reached[index]) continue;
      reached[index] = true;
      const JobStep& step = job_.steps[index];
      open.insert(open.end(), step.on_success.begin(), step.on_success.end());
      open.insert(open.end(), step.on_failure.begin(), step.on_failure.end());
    }
    for (size_t i = 0; i < reached.size(); ++i) {
      if (!reached[i]) throw written_[i].element.error("", "no step leads to this one");
    }
  }

  const Definitions& definitions_;
  JobDefinition job_;
  std::vector<Written> written_;
};

/// How many jobs deep it goes. `path` holds the jobs that wait for this one.
size_t depth_of(const Catalog<JobDefinition>& jobs, const JobDefinition& job, Strings& path,
                std::map<std::string, size_t>& depths) {
  if (depths.contains(job.name)) return depths[job.name];
  path.push_back(job.name);
  size_t depth = 1;
  for (const JobStep& step : job.steps) {
    if (step.kind != Kind::Job) continue;
    const JobDefinition& inner = with_context(step.origin, [&]() -> const JobDefinition& {
      return jobs.at(step.job, Error::Cause::Usage).item;
    });
    if (const auto first = std::ranges::find(path, inner.name); first != path.end()) {
      fail_usage("{}: jobs run each other in a cycle: {} -> {}", step.origin,
                 join({first, path.end()}, " -> "), inner.name);
    }
    if (path.size() < kDeepestJob) depth = std::max(depth, 1 + depth_of(jobs, inner, path, depths));
    if (path.size() == kDeepestJob || depth > kDeepestJob) {
      fail_usage("{}: jobs nest deeper than the limit of {}", step.origin, kDeepestJob);
    }
  }
  path.pop_back();
  return depths[job.name] = depth;
}

}  // namespace

void read_job(Element& root, Definitions& definitions) {
  JobDefinition job = JobReader(definitions).read(root);
  for (const auto& other : definitions.transforms.entries())
    refuse_same_name("transform", job, other.item, root);
  for (const auto& other : definitions.dictionaries.entries())
    refuse_same_name("dictionary", job, other.item, root);
  definitions.jobs.add(std::move(job), root);
}

void check_nesting(const Catalog<JobDefinition>& jobs) {
  Strings path;
  std::map<std::string, size_t> depths;
  for (const auto& entry : jobs.entries()) depth_of(jobs, entry.item, path, depths);
}

}  // namespace dimsmith
