#pragma once

#include <string>

#include "dictionary/definition.h"
#include "pipeline/publish.h"

/// The changes that a publish refuses unless the user allows them. Both throw an Error.
namespace dimsmith {

/// `where` is "" or " on 'server'".
void refuse_losses(const Schema& live_attributes, uint64_t live_rows, const Definition& definition,
                   uint64_t rows, const PublishOptions& options, const std::string& where);

/// `foreign_config` is empty if there is none.
void refuse_takeover(const std::string& foreign_config, const PublishOptions& options,
                     const std::string& where);

}  // namespace dimsmith
