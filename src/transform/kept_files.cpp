#include "transform/kept_files.h"

#include <mutex>
#include <set>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"

namespace dimsmith {
namespace {

constexpr const char* kCacheFolder = "sources";
constexpr const char* kManifest = "manifest";
/// A larger file is synced once, and then trusted while its stamp stays. Others are always hashed.
constexpr uint64_t kSmallBytes = uint64_t{16} << 20U;

std::string hash_of_file(const File& file) {
  constexpr size_t kChunk = size_t{1} << 18U;
  uint64_t hash = 0;
  for (uint64_t at = 0, size = file.size(); at < size; at += kChunk) {
    const std::string bytes = file.read_at(at, kChunk);
    hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
  }
  return fmt::format("{:016x}", hash);
}

std::string stamp_of_file(const File& file) {
  struct stat status {};
  if (::fstat(file.fd(), &status) != 0) fail("cannot read {}", file.path().string());
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::string first_line_for(std::string_view body) {
  return "dimsmith source 1 " + sha256_hex(body) + "\n";
}

void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code no_link;
  fs::create_hard_link(from, to, no_link);
  if (no_link) fs::copy_file(from, to);
}

/// Nothing else would ever remove the copy of a source that the project no longer has.
void remove_unused(const fs::path& cache) {
  constexpr std::chrono::days kLongestRest(40);
  std::error_code error;
  for (const auto& folder : fs::directory_iterator(cache, error)) {
    const auto written = fs::last_write_time(folder.path(), error);
    if (!error && written < fs::file_time_type::clock::now() - kLongestRest)
      fs::remove_all(folder.path(), error);
  }
}

}  // namespace

ScratchFile::ScratchFile(std::shared_ptr<const ScratchFolder> folder)
    : folder_(std::move(folder)), path_(folder_->path() / random_hex(8)) {}

ScratchFile::~ScratchFile() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

KeptFolder::KeptFolder(const fs::path& state_folder, const std::string& identity,
                       std::shared_ptr<const ScratchFolder> scratch)
    : path_(state_folder / kCacheFolder / sha256_hex(identity).substr(0, 24)),
      scratch_(std::move(scratch)) {}

File KeptFolder::lock() const {
  constexpr double kPatienceSeconds = 10;
  File folder(path_, O_RDONLY | O_DIRECTORY);
  if (!folder.lock(kPatienceSeconds)) fail("another run is using {}", path_.string());
  return folder;
}

std::optional<KeptFiles> KeptFolder::open() {
  try {
    const File locked = lock();
    const std::string text = read_file(path_ / kManifest);
    const std::string body = text.substr(text.find('\n') + 1);
    if (text != first_line_for(body) + body) fail("its manifest is damaged");
    const nlohmann::json manifest = nlohmann::json::parse(body);
    KeptFiles kept{.note = manifest.at("note")};
    for (const auto& [role, entry] : manifest.at("files").items()) {
      const std::string name = entry.at("name");
      const File file(path_ / name, O_RDONLY);
      const bool is_trusted = file.size() > kSmallBytes && entry.at("stamp") == stamp_of_file(file);
      if (!is_trusted && !name.starts_with(hash_of_file(file))) fail("{} is damaged", name);
      ScratchFile& own = *(kept.files[role] = new_file());
      link_or_copy(file.path(), own.path());
      own.kept_as = name;
    }
    was_opened_ = true;
    return kept;
  } catch (const std::exception& error) {
    log::debug("no usable kept copy: {}", error.what());
    return std::nullopt;
  }
}

std::string KeptFolder::place(const ScratchFile& file) const {
  if (!file.kept_as.empty() && fs::exists(path_ / file.kept_as)) return file.kept_as;
  std::string name = hash_of_file(File(file.path(), O_RDONLY)) + "." + random_hex(4);
  link_or_copy(file.path(), path_ / name);
  if (File placed(path_ / name, O_RDONLY); placed.size() > kSmallBytes) placed.sync();
  return name;
}

void KeptFolder::save(const KeptFiles& kept) const {
  try {
    // If it has gone since it was opened, what `erase` removed must not come back.
    if (was_opened_ && !fs::exists(path_ / kManifest)) return;
    make_folder(path_.parent_path(), 0700);
    make_folder(path_, 0700);
    const File locked = lock();
    nlohmann::json manifest = {{"note", kept.note}};
    std::set<fs::path> wanted = {path_ / kManifest};
    for (const auto& [role, file] : kept.files) {
      const std::string name = place(*file);
      manifest["files"][role] = {{"name", name},
                                 {"stamp", stamp_of_file(File(path_ / name, O_RDONLY))}};
      wanted.insert(path_ / name);
    }
    const std::string body = manifest.dump() + "\n";
    const fs::path aside = path_ / random_hex(4);
    File file(aside, O_WRONLY | O_CREAT | O_EXCL);
    file.write(first_line_for(body) + body);
    file.rename(path_ / kManifest);
    for (const auto& entry : fs::directory_iterator(path_)) {
      if (!wanted.contains(entry.path())) fs::remove_all(entry.path());
    }
    static std::once_flag swept;
    std::call_once(swept, remove_unused, path_.parent_path());
  } catch (const std::exception& error) {
    log::warn("the next read of an incremental source will be slower: {}", error.what());
  }
}

void remove_kept_copies(const fs::path& state_folder) {
  std::error_code error;
  fs::remove_all(state_folder / kCacheFolder, error);
  if (error) fail("cannot remove {}: {}", (state_folder / kCacheFolder).string(), error.message());
}

}  // namespace dimsmith
