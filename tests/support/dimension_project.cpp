#include "support/dimension_project.h"

#include <fmt/core.h>

namespace dimsmith::test {

std::string xml_text(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), "\"", "&quot;");
}

std::string january(int day) { return fmt::format("2026-01-{:02} 00:00:00", day); }

std::string counts_in(const std::string& report) {
  const Strings names = {"inserted", "versioned", "overwritten", "closed", "unchanged"};
  return join(spell_each(names,
                         [&](const std::string& name) {
                           const size_t at = report.find(':', report.find('"' + name + '"'));
                           return std::to_string(std::stoul(report.substr(at + 1)));
                         }),
              " ");
}

DimensionProject::DimensionProject(System system, const std::string& connection_attributes)
    : db(system) {
  write("dimsmith.xml", "<project>" + db.xml("db", connection_attributes) + "</project>");
}

void DimensionProject::set_transform(const std::string& body, const std::string& attributes,
                                     const std::string& children) const {
  write("transforms/t.xml",
        fmt::format(R"(<transform>{}<dimension connection="db" {} {}>{}</dimension></transform>)",
                    body, contains(attributes, "table=") ? "" : R"(table="d")", attributes,
                    children));
}

void DimensionProject::set_select(const std::string& select, const std::string& attributes,
                                  const std::string& children) const {
  write("one.csv", "one\n1\n");
  set_transform(
      fmt::format(R"(<source name="one" file="one.csv"/><select>{}</select>)", xml_text(select)),
      attributes, children);
}

void DimensionProject::set_table_source(const std::string& attributes) const {
  set_transform(R"(<source name="s" connection="db" table="s"/>)", attributes);
}

std::string DimensionProject::load(int day, const Strings& flags) const {
  Strings arguments = {"load", "--json", "--at", january(day)};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return counts_in(succeed(arguments));
}

std::string DimensionProject::refused_load(int day, int exit_code) const {
  return fail_with(exit_code, {"load", "--at", january(day)});
}

Strings DimensionProject::versions(const std::string& columns) const {
  const std::string select =
      fmt::format("SELECT {}, version, time_start, time_end FROM d ORDER BY 1, version", columns);
  return spell_each(db.lines(select), [](const std::string& line) {
    const std::string days = replace_all(replace_all(line, " 00:00:00", ""), "2026-01-", "");
    return replace_all(replace_all(days, "1900-01-01", "first"), "2199-12-31 23:59:59", "open");
  });
}

}  // namespace dimsmith::test
