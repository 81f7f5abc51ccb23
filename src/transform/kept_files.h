#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/files.h"

namespace dimsmith {

/// A file in a scratch folder, which goes with this object.
class ScratchFile {
 public:
  /// It only picks a new name.
  explicit ScratchFile(std::shared_ptr<const ScratchFolder> folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const fs::path& path() const { return path_; }

  std::string kept_as;  ///< The name under which the cache has these very bytes, if it does.

 private:
  std::shared_ptr<const ScratchFolder> folder_;
  fs::path path_;
};

/// Files that never change, by their roles, and a note about them.
struct KeptFiles {
  std::map<std::string, std::shared_ptr<ScratchFile>> files;
  std::string note;
};

/// One folder of the cache of sources. A process works on links of its own to the files, so nothing
/// that another does to the folder can disturb it.
class KeptFolder {
 public:
  KeptFolder(const fs::path& state_folder, const std::string& identity,
             std::shared_ptr<const ScratchFolder> scratch);

  /// Nothing unless all is there and sound.
  std::optional<KeptFiles> open();
  /// Puts these in place of what it has. A failure is only logged.
  void save(const KeptFiles& kept) const;
  std::shared_ptr<ScratchFile> new_file() const { return std::make_shared<ScratchFile>(scratch_); }

 private:
  File lock() const;
  std::string place(const ScratchFile& file) const;

  fs::path path_;
  std::shared_ptr<const ScratchFolder> scratch_;
  bool was_opened_ = false;
};

/// Removes all sources' kept copies. Throws if it cannot.
void remove_kept_copies(const fs::path& state_folder);

}  // namespace dimsmith
