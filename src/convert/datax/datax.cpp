#include "convert/datax/datax.h"

#include "base/error.h"
#include "convert/datax/database.h"
#include "convert/datax/job.h"

namespace dimsmith {
namespace datax {
namespace {

Plugin plugin_of(const Field& step, const std::string& key, const std::string& role) {
  const std::string name(trim(step[key].raw()));
  if (name.empty()) fail("the job has no {}", role);
  std::string kind = to_lower(name);
  if (kind.ends_with(role)) kind.resize(kind.size() - role.size());
  return {name, kind, step["parameter"]};
}

void refuse_transformer(const fs::path& file, const std::string& name, NewProject& project) {
  project.refuse(file.string(), fmt::format("the transformer {} is not supported; convert the job "
                                            "without it, and do its work in a <select>",
                                            show_value(name)));
}

Job datax_job(const Field& root, const fs::path& file, NewProject& project) {
  const std::vector<Field> contents = root["job"]["content"].items();
  if (contents.empty()) fail("'job.content' is empty");
  if (contents.size() > 1)
    project.note(file.string() +
                 ": only the first of 'job.content' is converted, since DataX runs no other");
  for (size_t i = 1; i < contents.size(); ++i) contents[i].ignore();
  for (const Field& each : contents[0]["transformer"].items()) {
    refuse_transformer(file, each["name"].raw(), project);
    each.ignore();
  }
  return {project, file, plugin_of(contents[0]["reader"], "name", "reader"),
          plugin_of(contents[0]["writer"], "name", "writer"), root["job"]["setting"]};
}

Job dataworks_job(const Field& root, const fs::path& file, NewProject& project) {
  if (const std::string type = root["type"].raw(); !type.empty() && type != "job") {
    fail("a DataWorks task of the type {} is not supported", show_value(type));
  }
  if (const Field first = root["configuration"]; !first.is_blank()) {
    return {project, file, plugin_of(first["reader"], "plugin", "reader"),
            plugin_of(first["writer"], "plugin", "writer"), first["setting"]};
  }
  root.ignore({"transform"});  // The steps tell whether there is one.
  std::map<std::string, std::vector<Plugin>> plugins;
  for (const Field& step : root["steps"].items()) {
    const std::string role = to_lower(step["category"].raw());
    step.ignore({"name", "gui", "copies"});
    if (role == "reader" || role == "writer") {
      plugins[role].push_back(plugin_of(step, "stepType", role));
      continue;
    }
    // The wizard leaves an empty step between the two.
    step["parameter"].ignore({"version"});
    if (!step["parameter"].unread().empty())
      refuse_transformer(file, step[step["stepType"].is_blank() ? "name" : "stepType"].raw(),
                         project);
    step.ignore();
  }
  if (plugins["reader"].size() != 1 || plugins["writer"].size() != 1) {
    fail("'steps' must have one reader and one writer");
  }
  return {project, file, plugins["reader"][0], plugins["writer"][0], root["setting"]};
}

/// A step that fails leaves parameters unread that it would have understood.
void run(const Job& job, const Plugin& plugin, const std::function<void()>& step) {
  if (!job.attempt(step)) plugin.parameter.ignore();
}

[[noreturn]] void fail_as_unknown(const Plugin& plugin, const std::string& role) {
  fail(
      "the {} {} is not supported, only those for MySQL, PostgreSQL, ClickHouse, SQLite, text "
      "files and streams",
      role, show_value(plugin.name));
}

void read(Job& job) {
  if (job.reader.is_database()) return read_database(job);
  if (job.reader.kind == "txtfile") return read_text_files(job);
  if (job.reader.kind == "stream") return read_stream(job);
  fail_as_unknown(job.reader, "reader");
}

void write(Job& job) {
  if (job.writer.is_database()) return write_table(job);
  if (job.writer.kind == "txtfile") return write_text_file(job);
  if (job.writer.kind != "stream") fail_as_unknown(job.writer, "writer");
  job.writer.parameter.ignore();
  job.note("it has no target, so a run only reads and counts its rows");
}

}  // namespace
}  // namespace datax

void convert_datax_job(const fs::path& file, NewProject& project) {
  using namespace datax;
  const Field root = Field::open(file, project.options());
  if (root["job"].is_null() && root["steps"].is_null() && root["configuration"].is_null()) {
    fail("this is no DataX or DataWorks job: it has neither 'job' nor 'steps'");
  }
  Job job = (root["job"].is_null() ? dataworks_job : datax_job)(root, file, project);
  job.name = project.claim("transforms", file.stem().string());
  job.timezone = zone_of_jvm(job);
  run(job, job.writer, [&] {
    if (job.writer.is_database()) job.columns = columns_of_table(job);
    if (job.writer.kind == "txtfile") job.columns = job.writer.parameter["header"].texts();
  });
  run(job, job.reader, [&] { read(job); });
  run(job, job.writer, [&] { write(job); });

  // These say how or where the job runs, and nothing about its rows.
  root.ignore({"core", "entry", "version", "order", "extend"});
  root["job"].ignore({"entry"});
  job.setting.ignore({"speed", "channel", "errorLimit", "executeMode", "jvmOption", "locale",
                      "failoverEnable", "timeZone"});
  for (const std::string& path : root.unread()) {
    project.refuse(
        file.string(),
        fmt::format("the parameter {} is not supported",
                    show_value(path.substr(path.starts_with("job.content[0].") ? 15 : 0))));
  }
  if (job.writer.kind != "txtfile") project.add_file("transforms", job.name, job.transform);
}

}  // namespace dimsmith
