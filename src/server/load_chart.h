#pragma once

#include <vector>

#include "server/html.h"
#include "snapshot/journal.h"

namespace dimsmith {

/// A bar of changes and a bar of duration for each load, the oldest on the left, as SVG.
Html load_chart(const std::vector<JournalEntry>& loads);

/// The kinds of change with that load's counts, in the chart's colours.
Html change_legend(const JournalEntry& load);

}  // namespace dimsmith
