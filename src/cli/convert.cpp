#include "convert/convert.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/console.h"

namespace dimsmith::cli {
namespace {

ConvertOptions options_of(const Invocation& invocation) {
  ConvertOptions options{.folder = invocation.folder() / invocation.value("into").value_or(""),
                         .parameters = invocation.parameters(),
                         .path_map = invocation.pairs("map"),
                         .timezone = invocation.value("timezone").value_or("")};
  if (!options.timezone.empty() && !Zone::find(options.timezone)) {
    fail_usage("--timezone takes a name such as Europe/Berlin, not {}",
               show_value(options.timezone));
  }
  return options;
}

Exit convert(Invocation& invocation) {
  NewProject project(options_of(invocation));
  for (const std::string& file : invocation.arguments) convert_file(file, project);
  const Strings files = project.write();
  const std::string place = fs::canonical(project.options().folder);
  const Strings passwords =
      spell_each(project.secrets(), [](const auto& secret) { return secret.first; });
  if (invocation.json()) {
    print_json({{"folder", place},
                {"files", files},
                {"variables", passwords},
                {"notes", project.notes()}});
    return Exit::Done;
  }
  print(fmt::format("Wrote to {}:\n  {}\n", place, join(files, "\n  ")));
  for (const std::string& note : project.notes()) print(fmt::format("Note: {}\n", note));
  if (!passwords.empty()) print(fmt::format("Passwords were left out: set {}.\n", join(passwords)));
  print("In that folder, try: dimsmith plan\n");
  return Exit::Done;
}

}  // namespace

extern const Command kConvert{
    .name = "convert",
    .arguments = "FILE...",
    .summary = "turns Kettle, DataX, JDBC sink or dictionary files into project files",
    .fewest_arguments = 1,
    .most_arguments = Command::kMany,
    .options = {{"into", "DIR", "the project that gets the files (default: the project folder)"},
                {"map", "FROM=TO", "paths that start with FROM start with TO instead; may repeat"},
                {"timezone", "ZONE", "the zone in which the other tool ran (default: UTC)"}},
    .run = convert,
};

}  // namespace dimsmith::cli
