#include "project/project.h"

namespace dimsmith {

struct Project::Contents {
  fs::path folder;
};

Project::Project(const fs::path& folder, const Parameters& /*parameters*/)
    : contents_(std::make_unique<Contents>(Contents{fs::absolute(folder)})) {}
Project::Project(Project&&) noexcept = default;
Project::~Project() = default;

const fs::path& Project::folder() const { return contents_->folder; }

}  // namespace dimsmith
