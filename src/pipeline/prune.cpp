#include "pipeline/prune.h"

#include "base/error.h"
#include "dictionary/config_file.h"
#include "pipeline/drafter.h"
#include "pipeline/push.h"
#include "pipeline/report.h"
#include "snapshot/store.h"

namespace dimsmith {

Strings leftover_dictionaries(const Project& project) {
  Strings names = SnapshotStore(project.serve().data_dir).names();
  const Strings defined = project.dictionary_names();
  std::erase_if(names, [&](const std::string& name) { return has(defined, name); });
  return names;
}

void prune_dictionary(const Project& project, const std::string& name) {
  SnapshotWriter store(SnapshotStore(project.serve().data_dir), name);
  const Strings ids =
      spell_each(store.active().editions, [](const auto& entry) { return entry.first; });
  Strings errors;
  for (const Publish& publish : project.publishes()) {
    if (store.active().id_used_by(publish.to).empty()) continue;
    Attempted removal;
    removal.attempt([&] {
      open_deployment(project, publish, name)->remove(ids);
      drop_pushed_tables(project.connection(publish.to), name, {});
    });
    if (!removal.error.empty()) errors.push_back(removal.error);
  }
  if (!errors.empty()) fail("{}", join(errors, "; "));
  const ConfigFile generated = ConfigFile::of(name, project.output_folder() / "generated");
  if (generated.is_one_of(name, ids)) generated.remove();
  store.remove();
}

}  // namespace dimsmith
