#pragma once

#include <string>

#include "dictionary/deployment.h"
#include "dictionary/direct_table.h"
#include "dictionary/draft.h"
#include "pipeline/output.h"
#include "snapshot/manifest.h"

namespace dimsmith {

/// Reads a dictionary's rows once, and drafts from them what each server should get. It writes
/// nothing, so `plan`, `config` and `publish` share it.
class Drafter {
 public:
  /// `token` is the one derived for this dictionary.
  Drafter(Workspace& workspace, const std::string& name, Manifest published, std::string token);

  uint64_t rows() const { return profile_.rows; }
  int64_t load() const { return output_.load; }
  const std::string& rows_digest() const { return profile_.digest; }

  /// With the rows' own types, for a recent server that we do not talk to, and for other readers.
  /// A first publish takes the shape of its key from `live`, if given.
  Draft for_anyone(const std::optional<LiveDictionary>& live = {}) const;
  Draft for_server(const Publish& publish, const Capabilities& server,
                   const std::optional<LiveDictionary>& live) const;

 private:
  Draft draft(const Capabilities& server, const Precedent& precedent) const;

  Engine& engine_;
  const Project& project_;
  const Dictionary& dictionary_;
  Manifest published_;
  std::optional<bool> had_complex_key_;
  HttpSource source_;
  Output output_;
  DictionaryRows rows_;
  Profile profile_;
  std::optional<DirectTable> direct_;
};

/// The token that opens only that dictionary. Makes the project's token if there is none yet.
std::string dictionary_token(const Project& project, const std::string& dictionary);
/// The same, but empty if the project has no token yet.
std::string existing_token(const Project& project, const std::string& dictionary);

/// Looks at the dictionary on the server of that <publish>.
DeploymentPtr open_deployment(const Project& project, const Publish& publish,
                              const std::string& dictionary);

}  // namespace dimsmith
