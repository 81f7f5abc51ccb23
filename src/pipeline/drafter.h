#pragma once

#include <string>

#include "dictionary/deployment.h"
#include "dictionary/draft.h"
#include "pipeline/output.h"
#include "snapshot/manifest.h"

namespace dimsmith {

/// Reads a dictionary's rows once, and drafts from them what each server should get. It changes
/// nothing that is published, so `config` and `publish` share it.
class Drafter {
 public:
  Drafter(Workspace& workspace, const std::string& name, Manifest published);

  uint64_t rows() const { return profile_.rows; }

  /// With the rows' own types, for a recent server that we do not talk to, and for other readers.
  /// A first publish takes the shape of its key from `live`, if given.
  Draft for_anyone(const std::optional<LiveDictionary>& live = {}) const;
  Draft for_server(const std::string& server, const Deployment& deployment) const;

 private:
  Draft draft(const Capabilities& server, const Precedent& precedent) const;

  const Dictionary& dictionary_;
  Manifest published_;
  std::optional<bool> had_complex_key_;
  HttpSource source_;
  Output output_;
  DictionaryRows rows_;
  Profile profile_;
};

/// Looks at the dictionary on the server of that <publish>.
DeploymentPtr open_deployment(const Project& project, const Publish& publish,
                              const std::string& dictionary);

}  // namespace dimsmith
