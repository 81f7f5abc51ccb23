#include "support/test_project.h"

#include <fcntl.h>

#include "base/error.h"
#include "support/clickhouse_cluster.h"

namespace dimsmith::test {
namespace {

Outcome expect_exit(Outcome outcome, int expected, const Strings& arguments) {
  if (outcome.exit_code == expected) return outcome;
  fail("dimsmith {} exited with {}, not {}:\n{}{}", join(arguments, " "), outcome.exit_code,
       expected, outcome.err, outcome.out);
}

std::string with_chosen_engine(std::string_view settings) {
  if (rounds("DIMSMITH_ON_CLUSTER", 0) == 0 || contains(settings, "<engine"))
    return std::string(settings);
  static const std::string engine = engine_xml(ClickHouseCluster::shared().new_database(), "two");
  return replace_all(settings, "</project>", engine + "</project>");
}

}  // namespace

fs::path repository_path(const std::string& relative) {
  return fs::path(DIMSMITH_REPOSITORY) / relative;
}

fs::path built_program(const std::string& name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

fs::path TestProject::path(const std::string& relative) const {
  return relative == "." ? folder_.path() : folder_.path() / relative;
}

void TestProject::write(const std::string& relative, std::string_view content) const {
  make_folder(path(relative).parent_path());
  File(path(relative), O_WRONLY | O_CREAT | O_TRUNC, 0644)
      .write(relative == "dimsmith.xml" ? with_chosen_engine(content) : content);
}

std::unique_ptr<Process> TestProject::start(const Strings& arguments) const {
  Strings command = {built_program("dimsmith"), "-C", path()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return std::make_unique<Process>(command, environment);
}

std::string TestProject::succeed(const Strings& arguments) const {
  return expect_exit(run(arguments), 0, arguments).out;
}

std::string TestProject::fail_with(int exit_code, const Strings& arguments) const {
  return expect_exit(run(arguments), exit_code, arguments).err;
}

}  // namespace dimsmith::test
