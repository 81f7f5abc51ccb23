#include <set>
#include <sstream>

#include <catch2/catch.hpp>
#include <pugixml.hpp>

#include "support/project_files.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Names = std::set<std::string>;

/// Every element, each with the attributes that it cannot do without.
const Files kEveryElement = {
    {"dimsmith.xml",
     "<project><publish to='c'/><serve/><engine connection='c'/><connection name='c' "
     "url='clickhouse://h'/>"
     "<connection name='k' url='kafka://h'><option name='a' value='b'/></connection>"
     "<schedule cron='@daily'/><alert url='https://h/a'/><environment name='e'/>"
     "<connection name='m' url='mysql://h/d'/></project>"},
    {"transforms/t.xml",
     "<transform><dimension key='id' connection='m'><column name='a'/></dimension>"
     "<source name='s' file='s.csv'><column name='a' type='String'/></source>"
     "<source name='u' url='https://h/u.csv'><header name='a' value='b'/></source>"
     "<source name='q' connection='m'><query>SELECT 1</query></source>"
     "<variable name='v' connection='m'>SELECT 1</variable>"
     "<select>SELECT 1</select><check name='c'>SELECT 1</check></transform>"},
    {"transforms/u.xml",
     "<transform><source name='s' file='s.csv'/><select>SELECT 1</select><check name='c'>SELECT "
     "1</check>"
     "<table connection='c'><before>SELECT 1</before><after>SELECT 1</after></table></transform>"},
    {"jobs/j.xml",
     "<job><run transform='t'/><sql>SELECT 1</sql><test on-failure='a'>1</test><log "
     "message='m'/><pass/><succeed/><abort name='a'/></job>"},
    {"dictionaries/d.xml",
     "<dictionary from='t' layout='cache' source='direct'><attribute name='a'/>"
     "<option name='o' value='1'/><replica host='h'/></dictionary>"},
};

/// Near no valid word, so that the parser lists them all.
constexpr const char* kNonsense = "zzzzzzzzzzzz";

Outcome validate(const std::string& kind, const fs::path& file) {
  return Process({"xmllint", "--noout", "--nonet", "--schema",
                  repository_path("xml/" + kind + ".xsd"), file})
      .wait();
}

Names listed_in(const std::string& problem) {
  constexpr std::string_view kMark = "; expected ";
  const std::string message = split(problem, '\n').front();
  const size_t start = message.find(kMark);
  if (start == std::string::npos) return {};
  const Strings words = spell_each(split(message.substr(start + kMark.size()), ','), trim);
  return {words.begin(), words.end()};
}

/// Changes one file of kEveryElement in every way, and asks both the parser and the schema.
class Comparison {
 public:
  explicit Comparison(std::string file) : file_(std::move(file)) {
    document_.load_string(kEveryElement.at(file_).c_str());
    kind_ = document_.first_child().name();
    for (const std::string& name : {kind_, std::string("common")}) {
      pugi::xml_document part;
      REQUIRE(part.load_file(repository_path("xml/" + name + ".xsd").c_str()));
      schema_.append_copy(part.first_child());
    }
  }

  void run() {
    REQUIRE(problem().empty());
    REQUIRE(is_valid());
    compare(document_.first_child(), kind_);
  }

 private:
  std::string text() const {
    std::ostringstream out;
    document_.save(out, "", pugi::format_raw);
    return out.str();
  }

  std::string problem() const {
    Files files = kEveryElement;
    files[file_] = text();
    return problem_with(files);
  }

  bool is_valid() const {
    const TestProject folder;
    folder.write(file_, text());
    return validate(kind_, folder.path(file_)).exit_code == 0;
  }

  /// The `tag` nodes of a named type, with those of the groups that it refers to.
  std::map<std::string, pugi::xml_node> parts(const std::string& type, const std::string& tag) {
    const std::string of_type = "/*/*[not(self::xs:element)][@name='" + type + "']";
    const std::string path = "(" + of_type + " | /*/*[@name=" + of_type + "//@ref])//xs:" + tag;
    std::map<std::string, pugi::xml_node> found;
    for (const pugi::xpath_node& part : schema_.select_nodes(path.c_str())) {
      found[part.node().first_attribute().value()] = part.node();
    }
    return found;
  }

  Names names(const std::string& type, const std::string& tag) {
    Names found;
    for (const auto& part : parts(type, tag)) found.insert(part.first);
    return found;
  }

  void compare(pugi::xml_node element, const std::string& type) {
    CAPTURE(type);
    element.append_attribute(kNonsense);
    CHECK(listed_in(problem()) == names(type, "attribute"));
    element.remove_attribute(kNonsense);
    element.append_child(kNonsense);
    CHECK(listed_in(problem()) == names(type, "element"));
    element.remove_child(kNonsense);

    for (const auto& part : parts(type, "attribute")) compare_attribute(element, part.second);
    for (const auto& [name, declaration] : parts(type, "element")) {
      const pugi::xml_node child = element.child(name.c_str());
      if (child.empty()) {
        CHECK(std::ranges::any_of(kEveryElement, [&, tag = "<" + name](const auto& file) {
          return contains(file.second, tag);
        }));
        continue;
      }
      const pugi::xml_node twin = element.append_copy(child);
      CHECK(is_valid() != contains(problem(), "takes only one"));
      element.remove_child(twin);
      compare(child, declaration.attribute("type").value());
    }
  }

  void compare_attribute(pugi::xml_node element, pugi::xml_node declaration) {
    const std::string name = declaration.attribute("name").value();
    CAPTURE(name);
    CHECK(!declaration.child("xs:annotation").empty());
    const std::string before = element.attribute(name.c_str()).value();
    element.remove_attribute(name.c_str());
    CHECK(contains(problem(), "> needs '" + name + "'") == !declaration.attribute("use").empty());

    pugi::xml_attribute attribute = element.append_attribute(name.c_str());
    attribute = kNonsense;
    const std::string refusal = problem();
    CHECK((contains(refusal, "' cannot be '") ? listed_in(refusal) : Names()) ==
          names(declaration.attribute("type").value(), "enumeration"));
    attribute = "${DIMSMITH_UNSET}";
    CHECK(is_valid() != contains(problem(), "cannot hold a variable"));

    attribute = before.c_str();
    if (before.empty()) element.remove_attribute(attribute);
  }

  std::string file_;
  std::string kind_;
  pugi::xml_document document_;
  pugi::xml_document schema_;
};

TEST_CASE("the schemas and the parser know the same language", "[xsd]") {
  for (const auto& file : kEveryElement) Comparison(file.first).run();
}

TEST_CASE("every project in the repository is valid", "[xsd]") {
  std::vector<fs::path> folders = {repository_path(".")};
  for (const char* parent : {"samples", "bench"}) {
    std::error_code absent;
    for (const auto& entry : fs::recursive_directory_iterator(repository_path(parent), absent)) {
      if (entry.path().filename() == "dimsmith.xml") folders.push_back(entry.path().parent_path());
    }
  }
  REQUIRE(folders.size() >= 2);
  for (const fs::path& folder : folders) {
    CAPTURE(folder);
    CHECK_NOTHROW(Project(folder, {}));
    CHECK_THAT(validate("project", folder / "dimsmith.xml").err, Catch::EndsWith(" validates\n"));
    for (const auto& [kind, name] :
         Files{{"transform", "transforms"}, {"dictionary", "dictionaries"}}) {
      std::error_code absent;
      for (const auto& entry : fs::directory_iterator(folder / name, absent)) {
        CHECK_THAT(validate(kind, entry.path()).err, Catch::EndsWith(" validates\n"));
      }
    }
  }
}

}  // namespace
}  // namespace dimsmith::test
