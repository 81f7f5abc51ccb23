#pragma once

#include "data/schema.h"
#include "project/project.h"

/// A file's undeclared columns keep the types that they had in the last successful load. A
/// dimension without a SELECT has them in its record. For other transforms they are in the
/// project's `guessed/`. They shape results, so they are no cache.
namespace dimsmith {

/// Empty before the first load.
Schema earlier_guesses(const Project& project, const Transform& transform, const Source& source);

/// Call it after a load of some rows, with the source's columns. A failure is only a warning.
void keep_guesses(const Project& project, const Transform& transform, const Source& source,
                  const Schema& columns);

}  // namespace dimsmith
