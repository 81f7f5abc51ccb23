#include "pipeline/refusals.h"

#include "base/error.h"

namespace dimsmith {

void refuse_losses(const Schema& live_attributes, uint64_t live_rows, const Definition& definition,
                   uint64_t rows, const PublishOptions& options, const std::string& where) {
  if (rows == 0 && live_rows > 0 && !options.allow_deletes) {
    fail("this would empty the dictionary{}, which has {}; --allow-deletes lets it through", where,
         count_of(live_rows, "row"));
  }
  const Strings kept = names_of(definition.attributes);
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

void refuse_takeover(const std::string& foreign_config, const PublishOptions& options,
                     const std::string& where) {
  if (foreign_config.empty() || options.adopt) return;
  fail(
      "the name is taken{} by {}, which dimsmith did not write; --adopt takes it over and keeps a "
      "backup",
      where, foreign_config);
}

}  // namespace dimsmith
