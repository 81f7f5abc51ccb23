#include "support/project_files.h"

#include "base/error.h"
#include "support/test_project.h"

namespace dimsmith::test {

Project open_project(const Files& files, const Project::Parameters& parameters) {
  const TestProject folder;
  for (const auto& [name, content] : files) folder.write(name, content);
  return {folder.path(), parameters};
}

std::string problem_with(const Files& files) {
  try {
    open_project(files);
    return "";
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::Usage) throw;
    return error.what();
  }
}

}  // namespace dimsmith::test
