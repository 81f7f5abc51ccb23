#include "project/project_folder.h"

#include <algorithm>

#include <fcntl.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace dimsmith {

std::vector<fs::path> xml_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = to_lower(entry.path().filename().string());
    const bool left_by_editor = contains(".#~", name.substr(0, 1));
    if (name.ends_with(".xml") && !left_by_editor) files.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    fail_usage("cannot read the folder {}: {}", folder.string(), error.message());
  }
  std::ranges::sort(files);
  return files;
}

fs::path settings_file_of(const fs::path& folder) {
  std::vector<fs::path> found = xml_files(folder);
  std::erase_if(found, [](const fs::path& file) {
    return !equals_ignoring_case(file.filename().string(), kSettingsFile);
  });
  if (found.size() > 1) fail_usage("{} has more than one {}", folder.string(), kSettingsFile);
  return found.empty() ? folder / kSettingsFile : found.front();
}

void write_new_files(const fs::path& folder, const std::map<std::string, std::string>& files,
                     const std::function<void()>& finish) {
  std::error_code ignored;
  Strings taken;
  for (const auto& [name, text] : files) {
    if (fs::exists(fs::symlink_status(folder / name, ignored))) taken.push_back(name);
  }
  if (!taken.empty()) {
    fail("{} already has {}; nothing is overwritten, so use another folder",
         fs::canonical(folder).string(), join(taken));
  }
  const Uninterrupted uninterrupted;
  std::vector<fs::path> written;
  try {
    for (const auto& [name, text] : files) {
      make_folder((folder / name).parent_path());
      File file(folder / name, O_WRONLY | O_CREAT | O_EXCL, 0666);
      written.push_back(file.path());
      file.write(text);
    }
    if (finish) finish();
  } catch (const Error&) {
    for (const fs::path& path : written) fs::remove(path, ignored);
    throw;
  }
}

}  // namespace dimsmith
