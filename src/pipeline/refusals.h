#pragma once

#include <string>

#include "dictionary/deployment.h"
#include "pipeline/publish.h"
#include "snapshot/manifest.h"

/// The changes that a publish refuses unless the user allows them. Each throws an Error.
namespace dimsmith {

/// Emptying what is published, or dropping one of its attributes.
void refuse_losses(const Manifest& published, const Draft& draft, const PublishOptions& options);

/// `foreign_config` is empty if there is none. `where` is "" or " on 'server'".
void refuse_takeover(const std::string& foreign_config, const PublishOptions& options,
                     const std::string& where);

/// All three, against what that server has.
void refuse_harm(const Deployment& deployment, const std::string& server, const Draft& draft,
                 const PublishOptions& options);

}  // namespace dimsmith
