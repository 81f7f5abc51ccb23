#include "support/published.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace dimsmith::test {

Published::Published(bool oldest, const std::string& elements)
    : server(oldest ? ClickHouseServer::oldest() : ClickHouseServer::recent()) {
  configure(server.project_xml() + elements);
  start_serve();
}

std::string Published::define(const std::string& suffix, const std::string& attributes,
                              const std::string& children) const {
  std::string full = name + "_" + suffix;
  write("dictionaries/" + full + ".xml",
        fmt::format("<dictionary {}>{}</dictionary>", attributes, children));
  return full;
}

void Published::transform(const std::string& called, const std::string& select,
                          const std::string& target) const {
  write("transforms/" + called + ".xml",
        fmt::format(R"(<transform><source name="s" file="rows.csv"/>)"
                    "<select><![CDATA[{}]]></select>{}</transform>",
                    select, target));
}

std::string Published::run_status(const Strings& flags) const {
  Strings arguments = {"run", "--json"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return nlohmann::json::parse(succeed(arguments))["dictionaries"][0]["status"];
}

std::string Published::refused(int exit_code) const {
  const Outcome outcome = run({"run"});
  if (outcome.exit_code == exit_code) return outcome.out + outcome.err;
  fail("run exited with {}, not {}:\n{}{}", outcome.exit_code, exit_code, outcome.out, outcome.err);
}

std::string Published::lookup(const std::string& dictionary, const std::string& attribute,
                              const std::string& key, const std::string& type) const {
  return fmt::format("dictGet{}('{}', '{}', {})", server.takes_xml() ? type : "", dictionary,
                     attribute, key);
}

std::string Published::answers(const std::string& expression, const std::string& list) const {
  return replace_all(
      server.query(fmt::format("SELECT {} FROM (SELECT arrayJoin([{}]) AS x)", expression, list)),
      "\n", "|");
}

std::string Published::get(const std::string& attribute, const std::string& key,
                           const std::string& type) const {
  return server.query("SELECT " + lookup(name, attribute, key, type));
}

std::string Published::live(const std::string& column, const std::string& suffix) const {
  return server.query(fmt::format("SELECT {} FROM system.dictionaries WHERE name LIKE '{}{}%'",
                                  column, name, suffix));
}

}  // namespace dimsmith::test
