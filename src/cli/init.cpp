#include <algorithm>
#include <cctype>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/connection_options.h"
#include "cli/console.h"
#include "convert/table_project.h"
#include "project/project_folder.h"
#include "project/url.h"

namespace dimsmith::cli {
namespace {

constexpr const char* kIgnoredByGit =
    ".dimsmith/\ngenerated/\npublished/\nrejects/\nwarehouse.db*\n";

/// What `init` writes, and the commands that it suggests.
struct Starter {
  std::map<std::string, std::string> files;
  Strings exports;
  Strings commands;
};

std::string shell_word(const std::string& text) {
  if (text.find_first_of("\"$`\\!") != std::string::npos) {
    return "'" + replace_all(text, "'", "'\\''") + "'";
  }
  const bool is_plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-").find(c) != std::string_view::npos;
  });
  return is_plain ? text : '"' + text + '"';
}

std::string url_without_password(std::string url) {
  const size_t at = url.rfind('@');
  const size_t colon = url.find(':', url.find(':') + 1);
  return at != std::string::npos && colon < at ? url.erase(colon, at - colon) : url;
}

/// A server's <connection>, whose password comes from `variable`.
Tag server_tag(const std::string& name, const std::string& url, const Connection& connection,
               const std::string& variable, Starter& starter) {
  const char* set = std::getenv(variable.c_str());
  const bool has_password = !connection.password.empty();
  if (has_password && (set == nullptr || connection.password != set)) {
    starter.exports.push_back(fmt::format("export {}=...", variable));
  }
  return {"connection",
          {{"name", name},
           {"url", literally(url_without_password(url))},
           {"password", "${" + variable + (has_password ? "}" : ":-}")}}};
}

std::string absolute_path_in(const Invocation& invocation, const std::string& option) {
  return invocation.has(option) ? literally(fs::absolute(*invocation.value(option)).string()) : "";
}

Tag source_tag(const Invocation& invocation, const Connection& source, Starter& starter) {
  if (source.scheme == "sqlite") {
    const std::string url = "sqlite:" + fs::absolute(source.database).string();
    return {"connection", {{"name", "source"}, {"url", literally(url)}}};
  }
  Tag tag = server_tag("source", *invocation.value("from"), source, kPasswordVariable, starter);
  if (invocation.has("password-file")) {
    starter.exports.clear();
    tag.set("password", "").set("password-file", absolute_path_in(invocation, "password-file"));
  }
  return tag.set("schema", literally(source.schema))
      .set("timezone", invocation.value("database-timezone").value_or(""))
      .set("tls", invocation.has("tls") ? "true" : "")
      .set("ca-file", absolute_path_in(invocation, "ca-file"));
}

void add_publishing(const Invocation& invocation, Tag& project, Starter& starter) {
  if (const auto address = invocation.value("serve")) {
    project.children.push_back({"serve", {{"listen", literally(*address)}}});
    starter.commands.emplace_back("dimsmith serve &");
  }
  const std::optional<std::string> url = invocation.value("publish");
  if (!url && invocation.has("config-dir")) fail_usage("--config-dir needs --publish");
  if (!url) return;
  Connection server;
  try {
    server = connection_from_url(*url, invocation.folder(), false);
  } catch (const Error& error) {
    fail_usage("--publish: {}", error.what());
  }
  if (server.scheme != "clickhouse")
    fail_usage("--publish takes a URL like clickhouse://user@host");
  project.children.push_back(server_tag("analytics", *url, server, "CLICKHOUSE_PASSWORD", starter));
  project.children.push_back(
      {"publish",
       {{"to", "analytics"}, {"config-dir", absolute_path_in(invocation, "config-dir")}}});
}

Starter table_starter(const Invocation& invocation) {
  if (!invocation.has("from") || !invocation.has("table")) {
    fail_usage("to start from a table, give both --from URL and --table NAME");
  }
  const Connection source = connection_at_url(invocation, "from");
  if (!has({"mysql", "postgresql", "sqlite", "clickhouse"}, source.scheme)) {
    fail_usage("--from takes a URL of MySQL, PostgreSQL, SQLite or ClickHouse");
  }
  if (source.scheme == "mysql" && source.database.empty()) {
    fail_usage("--from names no database; write it like mysql://user@host/database");
  }
  Starter starter;
  Tag project{.name = "project", .children = {source_tag(invocation, source, starter)}};
  add_publishing(invocation, project, starter);

  Strings key;
  if (const auto stated = invocation.value("key")) key = spell_each(split(*stated, ','), trim);
  const TableProject table(source, *invocation.value("table"), key);
  // A push works wherever the server is, which need not be able to reach this machine.
  const bool pushes = invocation.has("publish") && !invocation.has("serve");
  starter.files = table.files("source", pushes ? "push" : "");
  starter.files[kSettingsFile] = to_xml(project);
  starter.commands.emplace_back("dimsmith run");
  starter.commands.push_back(fmt::format("dimsmith sql {}{}",
                                         invocation.has("publish") ? "--on analytics " : "",
                                         shell_word(table.sample_lookup())));
  return starter;
}

Starter example_starter() {
  return {.files =
              {
#include "example_project.inc"
              },
          .commands = {"dimsmith run"}};
}

std::vector<Option> table_options() {
  return with_url_options({
      {"from", "URL", "the database of an existing table, such as mysql://etl@db1/crm"},
      {"table", "NAME", "that table, which gets a current and a point-in-time dictionary"},
      {"key", "COLUMNS", "its key, with commas between (default: its primary key)"},
      {"publish", "URL",
       "the server for the dictionaries, such as clickhouse://default@ch1; its password is "
       "$CLICKHOUSE_PASSWORD"},
      {"serve", "HOST:PORT",
       "where that server fetches rows from 'dimsmith serve' (default: each run pushes them)"},
      {"config-dir", "DIR", "that server's folder of XML configs (default: DDL, from 22.3 on)"},
  });
}

Exit init(Invocation& invocation) {
  fs::path folder = invocation.folder();
  if (!invocation.arguments.empty()) folder /= invocation.arguments.front();
  const bool is_for_table = std::ranges::any_of(table_options(), [&](const Option& option) {
    return invocation.has(std::string(option.name));
  });
  Starter starter = is_for_table ? table_starter(invocation) : example_starter();
  starter.files[".gitignore"] = kIgnoredByGit;
  write_new_files(folder, starter.files, [&] { const Project must_open(folder, {}); });

  const Strings names = spell_each(starter.files, [](const auto& file) { return file.first; });
  const std::string place = fs::canonical(folder);
  Strings next = starter.exports;
  if (!fs::equivalent(folder, ".")) next.push_back("cd " + shell_word(place));
  next.insert(next.end(), starter.commands.begin(), starter.commands.end());
  if (invocation.json()) {
    print_json({{"folder", place}, {"files", names}, {"next", next}});
  } else {
    print(fmt::format("Wrote a project to {}:\n  {}\nNext:\n  {}\n", place, join(names, "\n  "),
                      join(next, "\n  ")));
  }
  return Exit::Done;
}

}  // namespace

extern const Command kInit{
    .name = "init",
    .arguments = "[DIR]",
    .summary = "writes a working project: an example, or --from an existing table",
    .most_arguments = 1,
    .options = table_options(),
    .run = init,
};

}  // namespace dimsmith::cli
