#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/console.h"
#include "project/project_folder.h"

namespace dimsmith::cli {
namespace {

const std::map<std::string, std::string> kExampleFiles = {
#include "example_project.inc"
    {".gitignore", ".dimsmith/\ngenerated/\npublished/\nrejects/\nwarehouse.db*\n"},
};

Exit init(Invocation& invocation) {
  fs::path folder = invocation.folder();
  if (!invocation.arguments.empty()) folder /= invocation.arguments.front();
  const Strings names = spell_each(kExampleFiles, [](const auto& file) { return file.first; });
  write_new_files(folder, kExampleFiles);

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
