#include "connectors/file/input_files.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include <glob.h>

#include "base/error.h"
#include "connectors/file/download.h"

namespace dimsmith {
namespace {

/// For glob(3). Only `*` and `?` are special, and only below the last folder that exists as named.
std::string pattern_of(const fs::path& path) {
  fs::path named;
  fs::path pattern;
  for (const fs::path& part : path) {
    std::error_code ignored;
    const std::string_view plain = fs::exists(named /= part, ignored) ? "\\[*?" : "\\[";
    std::string escaped;
    for (const char c : part.string()) escaped.append(contains(plain, {&c, 1}) ? "\\" : "") += c;
    pattern /= escaped;
  }
  return pattern;
}

Strings matches_of(const fs::path& path) {
  if (contains(path.string(), "**")) fail("write one * for each level of folders, not **");
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  const auto is_fatal = [](const char* /*folder*/, int error) {
    return static_cast<int>(error != ENOENT && error != ENOTDIR);
  };
  const int outcome = glob(pattern_of(path).c_str(), GLOB_MARK | GLOB_NOSORT, is_fatal, &found);
  if (outcome != 0 && outcome != GLOB_NOMATCH) fail("cannot list a folder that it names");
  Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(paths, [](const std::string& match) {
    // Excel keeps a lock file named `~$NAME` beside an open workbook.
    return match.ends_with('/') || fs::path(match).filename().string().starts_with("~$");
  });
  if (paths.empty()) fail("no file matches it");
  std::ranges::sort(paths);
  return paths;
}

Strings paths_of(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) fail("it is a folder; name its files with a pattern such as *.csv");
  if (fs::exists(status)) return {path};
  if (path.string().find_first_of("*?") != std::string::npos) return matches_of(path);
  fail("cannot read it: {}", error.message());
}

}  // namespace

std::vector<InputFile> input_files(const Source& source, const fs::path& folder) {
  if (source.file.empty()) {
    // Any part of a URL after the server may be a secret.
    const InputFile file{folder / "download",
                         fmt::format("source '{}' ({})", source.name, server_of(source.download)),
                         source.download.max_bytes};
    with_context(file.name, [&] { download(source.download, file.path); });
    return {file};
  }
  std::vector<InputFile> files;
  with_context(source.file.string(), [&] {
    for (const std::string& path : paths_of(source.file)) files.push_back({path, path});
  });
  return files;
}

}  // namespace dimsmith
