#include "convert/kettle/job_entry.h"

#include "base/error.h"
#include "convert/foreign_file.h"
#include "convert/java_properties.h"
#include "convert/kettle/transformation.h"
#include "project/variables.h"

namespace dimsmith::kettle {
namespace {

constexpr size_t kEveryJob = 1000;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// A repository's folders are taken to be the folders around the job's file.
fs::path file_in_repository(const JobEntry& entry, const std::string& name) {
  const fs::path directory = entry.scope.paste(entry.xml.text("directory"));
  for (fs::path root = entry.scope.folder();; root = root.parent_path()) {
    if (fs::path file = root / directory.relative_path() / name; is_file(file)) return file;
    if (root == root.parent_path()) break;
  }
  if (fs::path file = entry.scope.folder() / name; is_file(file)) return file;
  fail("it names {} in a repository, and there is no such file beside the job",
       show_value((directory / name).string()));
}

fs::path file_of(const JobEntry& entry, const std::string& name_option,
                 const std::string& extension) {
  const std::string written = entry.xml.text("filename");
  const std::string name = entry.xml.text(name_option);
  const bool is_by_name = entry.xml.text("specification_method").starts_with("rep_");
  if (!name.empty() && (written.empty() || is_by_name)) {
    return file_in_repository(entry, entry.scope.paste(name) + extension);
  }
  if (written.empty()) fail("it names no file");
  const fs::path file = entry.scope.locate(written);
  const std::string pasted = entry.scope.paste(written);
  for (fs::path each : {file, entry.scope.folder() / pasted}) {
    if (is_file(each) || is_file(each += extension)) return each;
  }
  fail("there is no file {}; a path map, FROM=TO, changes the start of a path",
       file == (fs::current_path() / pasted).lexically_normal() ? pasted : file.string());
}

/// What TRANS and JOB have in common. Gives the values that the entry states for parameters.
Assignments read_call(const JobEntry& entry) {
  const Xml& xml = entry.xml;
  const auto refuse = [&](std::string_view why) {
    entry.conversion.project.refuse(entry.place, why);
  };
  if (xml.flag("exec_per_row")) refuse("it runs once for each row of a result (exec_per_row)");
  if (xml.flag("cluster") || !xml.text("slave_server_name").empty() ||
      !has({"", "Pentaho local"}, xml.text("run_configuration"))) {
    refuse("it runs on another server, or by a run configuration other than 'Pentaho local'");
  }
  if (xml.flag("set_logfile")) {
    entry.conversion.project.note(entry.place + ": its own log file is not written");
  }
  Assignments stated;
  for (const Xml& parameter : xml.all("parameters/parameter")) {
    const std::string name = parameter.text("name");
    if (!trim(parameter.text("stream_name")).empty()) {
      refuse(fmt::format("its parameter {} comes from the rows of a result", show_value(name)));
    } else if (!name.empty() && !parameter.text("value").empty()) {
      stated[name] = parameter.text("value");
    }
  }
  return stated;
}

bool passes_all(const JobEntry& entry) {
  return entry.xml.flag("parameters/pass_all_parameters", true);
}

/// A transformation's parameters are filled from any of the job's variables, and a value for one
/// that it does not declare becomes a variable.
Tag convert_trans_entry(JobEntry& entry) {
  const Assignments stated = read_call(entry);
  const fs::path file = file_of(entry, "transname", ".ktr");
  return with_context(file.string(), [&] {
    Scope outer = entry.scope;
    Assignments given;
    for (const Xml& each : Xml::open(file, "transformation").all("info/parameters/parameter")) {
      const std::string name = each.text("name");
      if (passes_all(entry) && outer.is_set(name)) given[name] = "${" + name + "}";
    }
    // Under other names first, so that `A=${B}` and `B=${A}` do not see each other.
    for (const auto& [name, text] : stated) outer.set("\n" + name, text);
    for (const auto& [name, text] : stated) {
      given[name] = "${\n" + name + "}";
      outer.set(name, given[name]);
    }
    NewProject& project = entry.conversion.project;
    const Strings names = convert_transformation(file, outer, given, project);
    if (names.empty() && project.refusals().empty()) fail("it has no step that would run");
    return Tag{.name = "run", .attributes = {{"transform", join(names)}}};
  });
}

Tag convert_job_entry(JobEntry& entry) {
  Assignments given = read_call(entry);
  if (passes_all(entry) || entry.xml.flag("params_from_previous")) {
    // A job is handed the parameters' values, whatever has been set under their names since.
    for (const auto& [name, text] : entry.at_start.parameters()) {
      const bool was_set = entry.scope.keep(text) != entry.at_start.keep(text);
      given.emplace(name, was_set ? entry.at_start.paste(text) : text);
    }
  }
  const fs::path file = file_of(entry, "jobname", ".kjb");
  const std::string name = with_context(file.string(), [&] {
    return convert_nested_job(entry.conversion, file, entry.scope, given, entry.sets);
  });
  return {.name = "run", .attributes = {{"job", name}}};
}

size_t reach_of(const JobEntry& entry, const std::string& type) {
  if (type == "CURRENT_JOB") return 0;
  if (type != "PARENT_JOB") return kEveryJob;
  if (entry.conversion.open_files.size() == 1)
    fail("it sets variables of a parent job, and has none");
  return 1;
}

/// It leaves no work for the run: later entries are converted with its values.
Tag convert_settings_entry(JobEntry& entry) {
  const Xml& xml = entry.xml;
  const bool replaces = xml.flag("replacevars");
  Settings settings;
  std::map<std::string, std::string> of_file;
  if (!xml.text("filename").empty()) {
    const fs::path file = entry.scope.locate(xml.text("filename"));
    of_file = parse_java_properties(read_foreign_file(file));
    for (const auto& [name, text] : of_file) {
      settings.push_back({name, text, reach_of(entry, xml.text("file_variable_type"))});
    }
  }
  for (const Xml& field : xml.all("fields/field")) {
    const std::string name = field.text("variable_name");
    if (name.empty() || (!replaces && of_file.contains(name))) continue;
    settings.push_back({replaces ? entry.scope.paste(name) : name, field.text("variable_value"),
                        reach_of(entry, field.text("variable_type"))});
  }
  if (entry.scope.mode() == Scope::Mode::Keep) {
    entry.conversion.project.note(entry.place + ": its values stand where the variables were used");
  }
  entry.sets = {settings};
  return {.name = "succeed"};
}

Tag convert_special_entry(JobEntry& entry) {
  const bool is_timed =
      entry.xml.flag("repeat") || !has({"", "0"}, entry.xml.text("schedulerType"));
  if (entry.xml.flag("start") && is_timed) {
    fail("it repeats or waits for a time; start the job from cron instead");
  }
  return {.name = "pass"};
}

/// A variable that is not set is no reason to stop, in a message.
std::string message_of(const JobEntry& entry, const std::string& text) {
  std::string message = keep_without_secrets(entry, std::string(trim(text)));
  for (size_t at = 0; (at = message.find("${", at)) != std::string::npos; at += 2) {
    const size_t end = message.find('}', at);
    const bool is_variable = end != std::string::npos && (at == 0 || message[at - 1] != '$');
    if (is_variable && !contains(message.substr(at, end - at), ":-")) message.insert(end, ":-?");
  }
  return message;
}

Tag convert_log_entry(JobEntry& entry) {
  Strings parts = {entry.xml.text("logsubject"), entry.xml.text("logmessage")};
  std::erase_if(parts, [](const std::string& part) { return trim(part).empty(); });
  // Something must stand beside a variable, which may be empty.
  parts.insert(parts.begin(), parts.size() < 2 ? 1 : 0, entry.xml.text("name"));
  return {.name = "log", .attributes = {{"message", message_of(entry, join(parts, ": "))}}};
}

Tag convert_abort_entry(JobEntry& entry) {
  std::string message = message_of(entry, entry.xml.text("message"));
  if (message.starts_with("${") && message.ends_with('}')) message += ".";
  return {.name = "abort", .attributes = {{"message", message}}};
}

const std::map<std::string, Tag (*)(JobEntry&)> kEntryTypes = {
    {"ABORT", convert_abort_entry},
    {"DUMMY", [](JobEntry&) { return Tag{.name = "pass"}; }},
    {"JOB", convert_job_entry},
    {"SET_VARIABLES", convert_settings_entry},
    {"SIMPLE_EVAL", convert_test_entry},
    {"SPECIAL", convert_special_entry},
    {"SQL", convert_sql_entry},
    {"SUCCESS", [](JobEntry&) { return Tag{.name = "succeed"}; }},
    {"TRANS", convert_trans_entry},
    {"WRITE_TO_LOG", convert_log_entry},
};

}  // namespace

Tag convert_entry(JobEntry& entry) {
  const auto found = kEntryTypes.find(entry.xml.text("type"));
  if (found == kEntryTypes.end()) fail("this type of entry is not supported");
  return found->second(entry);
}

bool names_a_password(const std::string& text) {
  const auto in_name = [](char c) { return is_word_character(c) || c == '.'; };
  for (const std::string_view opening : {"${", "%%"}) {
    for (size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
      const auto name = text.begin() + static_cast<std::ptrdiff_t>(at += opening.size());
      if (is_password_name({name, std::find_if_not(name, text.end(), in_name)})) return true;
    }
  }
  return false;
}

std::string keep_without_secrets(const JobEntry& entry, const std::string& text) {
  if (entry.scope.mode() == Scope::Mode::Keep || !names_a_password(text))
    return entry.scope.keep(text);
  return entry.conversion.project.variable_for("text", entry.scope.paste(text));
}

}  // namespace dimsmith::kettle
