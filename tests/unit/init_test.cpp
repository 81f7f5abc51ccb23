#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "project/project.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

TEST_CASE("init writes the example project", "[init]") {
  const TestProject folder;
  const auto result = nlohmann::json::parse(folder.succeed({"init", "new/shop", "--json"}));
  const Project project(folder.path("new/shop"), {});
  CHECK(result.at("folder") == project.folder().string());
  CHECK(project.dictionary_names() == Strings{"customers"});
  for (const Source& source : project.transform("customers").sources)
    CHECK(fs::exists(source.file));
  for (const std::string& name : result.at("files").get<Strings>()) {
    if (name == ".gitignore") continue;
    CHECK(folder.read("new/shop/" + name) == read_file(repository_path(name)));
  }
  CHECK_THAT(folder.read("new/shop/.gitignore"), Catch::Contains("published/\n"));
}

TEST_CASE("init writes nothing if something is in the way", "[init]") {
  const TestProject folder;
  const std::string obstacle = GENERATE(".gitignore", "samples");
  folder.write(obstacle, "mine");
  CHECK_THAT(folder.fail_with(1, {"init"}), Catch::Contains(obstacle));
  CHECK(folder.read(obstacle) == "mine");
  CHECK_FALSE(fs::exists(folder.path("dimsmith.xml")));
}

}  // namespace
}  // namespace dimsmith::test
