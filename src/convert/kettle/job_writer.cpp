#include "convert/kettle/job_writer.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace dimsmith::kettle {
namespace {

using Hops = std::vector<size_t>;

/// The first node from there on that has an effect. <log> and <pass> hand on the result before
/// them, so a success in front of one counts.
size_t past_preparations(const std::vector<JobNode>& nodes, size_t index, bool is_first) {
  for (size_t left = nodes.size(); left > 0; --left) {
    const JobNode& node = nodes[index];
    if (!node.only_prepares || node.is_parallel || node.on_success.size() != 1) break;
    if (!is_first && has({"log", "pass"}, nodes[node.on_success[0]].step.name)) break;
    index = node.on_success[0];
  }
  return index;
}

void put_in_order(const std::vector<JobNode>& nodes, size_t index, Hops& order) {
  if (std::ranges::find(order, index) != order.end()) return;
  order.push_back(index);
  for (const size_t next : nodes[index].on_success) put_in_order(nodes, next, order);
  for (const size_t next : nodes[index].on_failure) put_in_order(nodes, next, order);
}

void settle_names(std::vector<JobNode>& nodes, const Hops& order) {
  std::set<std::string> taken = {"", "end"};
  for (const size_t index : order) {
    std::string wish = replace_all(replace_all(nodes[index].name, ",", ""), "$", "");
    std::ranges::replace_if(
        wish, [](unsigned char c) { return c < ' '; }, ' ');
    std::string& name = nodes[index].name = trim(wish);
    for (int number = 2; !taken.insert(to_lower(name)).second; ++number) {
      name = trim(fmt::format("{} {}", trim(wish), number));
    }
  }
}

}  // namespace

Tag write_job(std::vector<JobNode> nodes, size_t start, bool names_all) {
  const std::vector<JobNode> drawn = nodes;
  for (JobNode& node : nodes) {
    for (size_t& next : node.on_success) next = past_preparations(drawn, next, false);
    for (size_t& next : node.on_failure) next = past_preparations(drawn, next, false);
  }
  Hops order;
  put_in_order(nodes, past_preparations(drawn, start, true), order);
  settle_names(nodes, order);

  std::set<size_t> named;
  const auto list = [&](const Hops& hops) {
    named.insert(hops.begin(), hops.end());
    return join(spell_each(hops, [&](size_t next) { return nodes[next].name; }));
  };
  Tag job{.name = "job"};
  for (size_t i = 0; i < order.size(); ++i) {
    const JobNode& node = nodes[order[i]];
    Tag& step = job.children.emplace_back(node.step);
    const bool goes_on = i + 1 < order.size() && step.name != "succeed" && step.name != "abort";
    const bool is_usual = node.on_success == (goes_on ? Hops{order[i + 1]} : Hops());
    const bool branches = has({"run", "sql", "test"}, step.name);
    if (branches && !node.on_failure.empty() && node.on_success == node.on_failure) {
      step.set("always", list(node.on_success));
    } else {
      if (!is_usual) {
        step.set(branches ? "on-success" : "always",
                 node.on_success.empty() ? "end" : list(node.on_success));
      }
      if (branches) step.set("on-failure", list(node.on_failure));
    }
    if (node.is_parallel && node.on_success.size() + node.on_failure.size() > 0)
      step.set("decides", "all");
  }
  for (size_t i = 0; i < order.size(); ++i) {
    Tag& step = job.children[i];
    if (names_all || named.contains(order[i]) || step.name == "sql" || step.name == "test") {
      step.attributes.insert(step.attributes.begin(), {"name", nodes[order[i]].name});
    }
  }
  return job;
}

}  // namespace dimsmith::kettle
