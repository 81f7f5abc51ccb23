#include "pipeline/refusals.h"

#include "base/error.h"

namespace dimsmith {
namespace {

void refuse_losses(const Schema& live_attributes, uint64_t live_rows, const Draft& draft,
                   const PublishOptions& options, const std::string& where) {
  if (draft.rows == 0 && live_rows > 0 && !options.allow_deletes) {
    fail("this would empty the dictionary{}, which has {}; --allow-deletes lets it through", where,
         count_of(live_rows, "row"));
  }
  const Strings kept = names_of(draft.definition.attributes);
  Strings dropped;
  for (const Column& attribute : live_attributes) {
    if (!has(kept, attribute.name)) dropped.push_back("'" + attribute.name + "'");
  }
  if (!dropped.empty() && !options.allow_drop) {
    fail(
        "this would remove {} from the dictionary{}, and break the queries that use it; "
        "--allow-drop lets it through",
        join(dropped), where);
  }
}

}  // namespace

void refuse_losses(const Manifest& published, const Draft& draft, const PublishOptions& options) {
  if (const Edition* current = published.find()) {
    refuse_losses(Definition::from_json(current->definition).attributes, current->snapshot.rows,
                  draft, options, "");
  }
}

void refuse_takeover(const std::string& foreign_config, const PublishOptions& options,
                     const std::string& where) {
  if (foreign_config.empty() || options.adopt) return;
  fail(
      "the name is taken{} by {}, which dimsmith did not write; --adopt takes it over and keeps a "
      "backup",
      where, foreign_config);
}

void refuse_harm(const Deployment& deployment, const std::string& server, const Draft& draft,
                 const PublishOptions& options) {
  const std::string where = fmt::format(" on '{}'", server);
  refuse_takeover(deployment.foreign_config(), options, where);
  if (const std::optional<LiveDictionary>& live = deployment.live()) {
    refuse_losses(live->attributes, live->elements, draft, options, where);
  }
}

}  // namespace dimsmith
