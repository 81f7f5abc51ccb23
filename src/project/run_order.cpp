#include "project/run_order.h"

#include <algorithm>

#include "base/error.h"

namespace dimsmith {
namespace {

/// `path` holds the transforms that wait for this one.
void visit(const Catalog<Transform>& transforms, const Transform& transform, Strings& path,
           Strings& order) {
  if (has(order, transform.name)) return;
  path.push_back(transform.name);
  for (const Source& source : transform.sources) {
    if (source.transform.empty()) continue;
    const Transform& upstream = with_context(source.origin, [&]() -> const Transform& {
      return transforms.at(source.transform, Error::Cause::Usage).item;
    });
    if (source.history && !upstream.dimension) {
      fail_usage("{}: transform '{}' has no <dimension>, and so no history", source.origin,
                 upstream.name);
    }
    if (const auto first = std::find(path.begin(), path.end(), upstream.name);
        first != path.end()) {
      fail_usage("{}: transforms read each other in a cycle: {} -> {}", source.origin,
                 join({first, path.end()}, " -> "), upstream.name);
    }
    visit(transforms, upstream, path, order);
  }
  path.pop_back();
  order.push_back(transform.name);
}

}  // namespace

Strings run_order(const Catalog<Transform>& transforms, const Strings& names) {
  Strings order;
  Strings path;
  for (const std::string& name : names) visit(transforms, transforms.at(name).item, path, order);
  return order;
}

}  // namespace dimsmith
