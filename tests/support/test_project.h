#pragma once

#include <memory>
#include <string>

#include "support/process.h"

namespace dimsmith::test {

/// A file or folder of the repository.
fs::path repository_path(const std::string& relative);
/// A program in the build folder.
fs::path built_program(const std::string& name);

/// A project in a temporary folder, driven through the real binary.
class TestProject {
 public:
  Environment environment;

  fs::path path(const std::string& relative = ".") const;
  /// Makes the folders that it needs.
  void write(const std::string& relative, std::string_view content) const;
  std::string read(const std::string& relative) const { return read_file(path(relative)); }

  std::unique_ptr<Process> start(const Strings& arguments) const;
  Outcome run(const Strings& arguments) const { return start(arguments)->wait(); }
  /// Gives stdout, and throws with stderr unless the exit code is 0.
  std::string succeed(const Strings& arguments) const;
  /// Gives stderr, and throws unless the exit code is that one.
  std::string fail_with(int exit_code, const Strings& arguments) const;

 private:
  ScratchFolder folder_{fs::temp_directory_path()};
};

}  // namespace dimsmith::test
