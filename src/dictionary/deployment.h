#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dictionary/dictionary_server.h"
#include "project/model.h"

namespace dimsmith {

/// One dictionary on one server, as XML or as DDL. Making one looks at the server and changes
/// nothing. Failures throw an Error.
class Deployment {
 public:
  virtual ~Deployment() = default;

  virtual const Capabilities& capabilities() const = 0;
  /// What queries found under the name when this object was made.
  virtual const std::optional<LiveDictionary>& live() const = 0;
  /// The config that has the name if it is not ours, for a message; otherwise empty.
  /// Throws if it could not be taken over.
  virtual std::string foreign_config() const = 0;

  /// Whether the config is the draft's, and is loaded with its number of rows.
  virtual bool holds(const Draft& draft) const = 0;
  /// Updates the config if it differs, taking over a foreign one and keeping a backup; reloads; and
  /// verifies. Queries get the old dictionary or the new throughout.
  virtual void apply(const Draft& draft) = 0;
  /// After a failed apply(), and once `serve` has the previous data again: brings back the previous
  /// config and reloads it, as far as the server lets us.
  virtual void roll_back() = 0;

  /// Takes the dictionary off the server if its config is ours and one of those definitions.
  virtual void remove(const Strings& ids) = 0;
};

using DeploymentPtr = std::unique_ptr<Deployment>;

DeploymentPtr deploy_as_xml(DictionaryServer server, const std::string& dictionary,
                            const fs::path& config_dir);
DeploymentPtr deploy_as_ddl(DictionaryServer server, const std::string& dictionary,
                            const std::string& cluster);

}  // namespace dimsmith
