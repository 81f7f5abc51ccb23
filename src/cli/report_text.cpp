#include "cli/report_text.h"

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/line_diff.h"
#include "base/secrets.h"
#include "cli/comparison_text.h"

namespace dimsmith::cli {
namespace {

std::string example_text(const ChangedKey& example) {
  const Strings values = spell_each(example.values, [&](const ChangedKey::Value& value) {
    const std::string before = show_value_or_null(value.before);
    const std::string after = show_value_or_null(value.after);
    if (example.change == "inserted") return value.column + " " + after;
    return value.column + " " + (example.change == "closed" ? before : before + " -> " + after);
  });
  return fmt::format("  {} {}{}{}\n", example.change, example.key, values.empty() ? "" : ": ",
                     join(values));
}

Json example_json(const ChangedKey& example) {
  const auto or_null = [](const std::optional<std::string>& text) {
    return text ? Json(*text) : Json();
  };
  Json values = Json::object();
  for (const auto& [column, before, after] : example.values) {
    values[column] = {{"old", or_null(before)}, {"new", or_null(after)}};
  }
  return {{"change", example.change}, {"key", example.key}, {"values", values}};
}

std::string copied_text(const CopiedTable& table) {
  const Counts& counts = table.counts;
  std::string text =
      fmt::format("{} read, {} inserted", count_of(counts.read, "row"), counts.inserted);
  if (counts.overwritten > 0) text += fmt::format(", {} overwritten", counts.overwritten);
  if (counts.unchanged > 0) text += fmt::format(", {} there already", counts.unchanged);
  if (table.rejected > 0) text += fmt::format(", {} rejected", table.rejected);
  return table.rejects_file.empty() ? text : text + " into " + table.rejects_file;
}

void add_tables(const std::vector<CopiedTable>& tables, Json& object) {
  uint64_t rejected = 0;
  object["tables"] = Json::array();
  for (const CopiedTable& table : tables) {
    Json& each = object["tables"].emplace_back(Json{{"name", table.name},
                                                    {"read", table.counts.read},
                                                    {"inserted", table.counts.inserted},
                                                    {"overwritten", table.counts.overwritten},
                                                    {"rejected", table.rejected}});
    if (!table.rejects_file.empty()) each["rejects_file"] = table.rejects_file;
    rejected += table.rejected;
  }
  object["rejected"] = rejected;
}

std::string indented(std::string_view lines) {
  return lines.empty() ? ""
                       : "  " + replace_all(lines.substr(0, lines.size() - 1), "\n", "\n  ") + "\n";
}

std::string diff_of(const ConfigPlan& config) {
  return config.planned.empty() ? "" : line_diff(config.published, config.planned);
}

std::string config_text(const ConfigPlan& config) {
  if (config.planned.empty()) return {};
  std::string text =
      fmt::format("{}: layout {}, {}; {}\n", config.server.empty() ? "generated/" : config.server,
                  config.layout, config.layout_reason,
                  config.published.empty()             ? "new config"
                  : config.published == config.planned ? "same config"
                                                       : "changed config");
  if (!config.unreachable.empty())
    text += fmt::format("  not asked: {}\n", redact(config.unreachable));
  return text + indented(diff_of(config)) +
         (config.comparison ? indented(to_text(*config.comparison)) : "");
}

Json config_json(const ConfigPlan& config) {
  Json object = {{"server", config.server.empty() ? Json() : Json(config.server)},
                 {"layout", config.layout},
                 {"reason", config.layout_reason},
                 {"diff", diff_of(config)}};
  if (!config.unreachable.empty()) object["unreachable"] = redact(config.unreachable);
  if (config.comparison) object["comparison"] = to_json(*config.comparison);
  return with_error(object, config.refusal);
}

}  // namespace

std::string_view name_of(PublishStatus status) {
  switch (status) {
    case PublishStatus::Unchanged: return "unchanged";
    case PublishStatus::Written: return "written";
    case PublishStatus::Reloaded: return "reloaded";
    case PublishStatus::Leftover: return "leftover";
    case PublishStatus::Pruned: return "pruned";
    case PublishStatus::Planned: return "planned";
    default: return "failed";
  }
}

std::string to_text(const Counts& counts) {
  return fmt::format("{} read, {} inserted, {} versioned, {} overwritten, {} closed, {} unchanged",
                     count_of(counts.read, "row"), counts.inserted, counts.versioned,
                     counts.overwritten, counts.closed, counts.unchanged);
}

std::string to_text(const TransformReport& report) {
  if (const std::optional<Repair>& repair = report.repair) {
    return fmt::format(
        "{}: {}: {} removed, {} {}\n", report.name,
        repair->load_time ? "took back the load at " + format_time(*repair->load_time) : "erased",
        count_of(repair->removed, "row"), repair->changed,
        repair->load_time ? "restored" : "blanked");
  }
  const bool one_table = report.copied && report.copied->size() == 1;
  std::string text = fmt::format("{}: {} ({:.2f} s)\n", report.name,
                                 one_table       ? copied_text(report.copied->front())
                                 : report.copied ? count_of(report.copied->size(), "table")
                                                 : to_text(report.counts),
                                 report.seconds);
  for (size_t i = 0; report.copied && !one_table && i < report.copied->size(); ++i) {
    text += fmt::format("  {}: {}\n", (*report.copied)[i].name, copied_text((*report.copied)[i]));
  }
  for (const std::string& statement : report.ddl) text += indented(statement + ";\n");
  for (const ChangedKey& example : report.examples) text += example_text(example);
  return text;
}

std::string to_text(const DictionaryReport& report) {
  std::string text = fmt::format("dictionary {}: {}, {}\n", report.name, name_of(report.status),
                                 count_of(report.rows, "row"));
  for (const ConfigPlan& config : report.configs) text += indented(config_text(config));
  return text;
}

std::string to_text(const StepReport& report) {
  if (report.kind == JobStep::Kind::Test)
    return fmt::format("test {}: {}\n", report.step, !report.is_no);
  return fmt::format("sql {}: {} changed ({:.2f} s)\n", report.step,
                     count_of(report.changed, "row"), report.seconds);
}

Json to_json(const StepReport& report) {
  constexpr std::array kKinds = {"transform", "job",  "sql",     "test",
                                 "log",       "pass", "succeed", "abort"};
  const char* status = report.is_no ? "false" : "ok";
  Json object = {{"job", report.job},
                 {"step", report.step},
                 {"kind", kKinds.at(static_cast<size_t>(report.kind))},
                 {"status", report.error.empty() ? status : "failed"},
                 {"seconds", std::round(report.seconds * 1000) / 1000}};
  if (report.kind == JobStep::Kind::Sql) object["changed"] = report.changed;
  return with_error(object, report.error);
}

Json with_error(Json object, const std::string& error) {
  if (!error.empty()) object["error"] = redact(error);
  return object;
}

Json to_json(const Counts& counts) {
  return {{"read", counts.read},           {"inserted", counts.inserted},
          {"versioned", counts.versioned}, {"overwritten", counts.overwritten},
          {"closed", counts.closed},       {"unchanged", counts.unchanged}};
}

Json to_json(const TransformReport& report) {
  Json object = {{"name", report.name}, {"status", report.error.empty() ? "ok" : "failed"}};
  if (const std::optional<Repair>& repair = report.repair) {
    if (repair->load_time) object["load_time"] = format_time(*repair->load_time);
    object.update({{"removed", repair->removed}, {"changed", repair->changed}});
    return object;
  }
  object.update(to_json(report.counts));
  object["seconds"] = std::round(report.seconds * 1000) / 1000;
  if (report.copied) add_tables(*report.copied, object);
  if (!report.ddl.empty()) object["ddl"] = report.ddl;
  for (const ChangedKey& example : report.examples)
    object["examples"].push_back(example_json(example));
  return with_error(object, report.error);
}

Json to_json(const DictionaryReport& report) {
  Json servers = Json::array();
  for (const ServerReport& server : report.servers) {
    servers.push_back(
        with_error({{"name", server.name}, {"status", name_of(server.status)}}, server.error));
  }
  Json object = {{"name", report.name},
                 {"status", name_of(report.status)},
                 {"rows", report.rows},
                 {"servers", servers}};
  for (const ConfigPlan& config : report.configs) object["configs"].push_back(config_json(config));
  return with_error(object, report.error);
}

}  // namespace dimsmith::cli
