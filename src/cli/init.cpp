#include <fcntl.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/console.h"

namespace dimsmith::cli {
namespace {

struct ExampleFile {
  const char* path;
  std::string_view text;
};

const std::vector<ExampleFile> kExampleFiles = {
#include "example_project.inc"
    {".gitignore", ".dimsmith/\ngenerated/\npublished/\nrejects/\nwarehouse.db*\n"},
};

/// Writes all of the files or none.
void write_example(const fs::path& folder) {
  const Uninterrupted uninterrupted;
  std::vector<fs::path> written;
  try {
    for (const auto& [name, text] : kExampleFiles) {
      make_folder((folder / name).parent_path());
      File file(folder / name, O_WRONLY | O_CREAT | O_EXCL, 0666);
      written.push_back(file.path());
      file.write(text);
    }
  } catch (const Error&) {
    std::error_code ignored;
    for (const fs::path& path : written) fs::remove(path, ignored);
    throw;
  }
}

Exit init(Invocation& invocation) {
  fs::path folder = invocation.folder();
  if (!invocation.arguments.empty()) folder /= invocation.arguments.front();
  const Strings names = spell_each(kExampleFiles, std::mem_fn(&ExampleFile::path));
  Strings taken;
  for (const std::string& name : names) {
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(folder / name, ignored))) taken.push_back(name);
  }
  if (!taken.empty()) {
    fail("{} already has {}; init overwrites nothing, so give it a new folder",
         fs::canonical(folder).string(), join(taken));
  }
  write_example(folder);

  const std::string place = fs::canonical(folder);
  if (invocation.json()) {
    print_json({{"folder", place}, {"files", names}});
  } else {
    print(fmt::format("Wrote a project to {}:\n  {}\nIn that folder, try: dimsmith run\n", place,
                      join(names, "\n  ")));
  }
  return Exit::Done;
}

}  // namespace

extern const Command kInit = {"init", "[DIR]", "writes a small working project", 0, 1, {}, init};

}  // namespace dimsmith::cli
