#pragma once

#include <functional>

#include "pipeline/load.h"
#include "pipeline/publish.h"

namespace dimsmith {

/// Hears of each batch that is loaded, each publish, and the failure that ends a transform. It is
/// called from several threads.
struct FollowListener {
  std::function<void(const TransformReport&)> loaded;
  std::function<void(const DictionaryReport&)> published;
};

/// Loads those transforms' messages in batches as they come, and after each publishes the
/// dictionaries that show its rows. While a server does not answer, a transform waits for it.
/// Returns only once each transform has failed for another reason.
void follow_topics(const Workspace& workspace, const Strings& transforms, const RunOptions& options,
                   const PublishOptions& publishing, const FollowListener& listener);

}  // namespace dimsmith
