#include "cli/kettle_flags.h"

#include "base/error.h"

namespace dimsmith::cli {
namespace {

const Strings kShared = {"file",        "param",         "level",      "logfile", "log",
                         "maxloglines", "maxlogtimeout", "initialDir", "map",     "listparam",
                         "norep",       "version",       "rep",        "user",    "pass",
                         "trustuser",   "dir",           "listdir",    "listrep"};
const Strings kOfKitchen = {"job", "listjobs", "export", "custom"};
const Strings kOfPan = {"trans", "listtrans", "exprep", "safemode", "metrics", "jarfile"};
const Strings kSwitches = {"listparam", "norep",     "version", "listdir",  "listrep",
                           "listjobs",  "listtrans", "exprep",  "safemode", "metrics"};
/// These mean nothing beside -norep.
const Strings kRepositoryLogin = {"rep", "user", "pass", "trustuser", "dir", "job", "trans"};
const Strings kRepositoryActions = {"listdir", "listrep", "listjobs", "listtrans",
                                    "export",  "exprep",  "jarfile"};

std::pair<std::string, std::string> pair_in(const std::string& flag, const std::string& value) {
  const size_t equals = value.find('=');
  if (equals == 0 || equals == std::string::npos) {
    fail("-{} takes {}", flag, flag == "map" ? "FROM=TO" : "NAME=VALUE");
  }
  return {std::string(trim(std::string_view(value).substr(0, equals))), value.substr(equals + 1)};
}

}  // namespace

KettleFlags::KettleFlags(const Strings& words, bool is_pan) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string word(trim(words[i]));
    if (word.empty()) continue;
    const size_t mark = word.find_first_of("=:", 1);
    const std::string flag = word.substr(0, mark).substr(1);
    if (!contains("-/", word.substr(0, 1)) ||
        (!has(kShared, flag) && !has(is_pan ? kOfPan : kOfKitchen, flag))) {
      other_words.push_back(word);
      continue;
    }
    const bool takes_next = mark == std::string::npos && !has(kSwitches, flag);
    if (takes_next && i + 1 == words.size()) fail("-{} needs a value", flag);
    const std::string given = takes_next                  ? words[++i]
                              : mark == std::string::npos ? "Y"
                                                          : word.substr(mark + 1);
    if (flag == "param") {
      parameters.insert(pair_in(flag, given));
    } else if (flag == "map") {
      path_map.push_back(pair_in(flag, given));
    } else {
      values[flag] = given;
    }
  }
}

std::string KettleFlags::value(const std::string& flag) const {
  return values.contains(flag) ? values.at(flag) : "";
}

bool KettleFlags::is_on(const std::string& flag) const {
  return has({"y", "yes", "true"}, to_lower(value(flag)));
}

Strings KettleFlags::repository_flags() const {
  Strings found;
  for (const auto& [flag, given] : values) {
    const bool needs_one =
        has(kRepositoryActions, flag) || (has(kRepositoryLogin, flag) && !is_on("norep"));
    if (needs_one && (has(kSwitches, flag) ? is_on(flag) : !given.empty()))
      found.push_back("-" + flag);
  }
  return found;
}

std::string kettle_usage(bool is_pan) {
  return fmt::format(
      R"(Usage: dimsmith {} -file=FILE.{} [FLAGS]

A flag starts with - or /. Its value follows =, : or a space.
  -file=FILE         the {} to run
  -param:NAME=VALUE  a value for one of its parameters; may repeat
  -listparam         lists its parameters, and runs nothing
  -level=LEVEL       Nothing, Error, Minimal, Basic (default), Detailed, Debug or Rowlevel
  -logfile=FILE      also adds the log to that file
  -initialDir=DIR    where a relative -file starts
  -map:FROM=TO       paths that start with FROM start with TO instead; may repeat
  -version           shows the version

Exit codes: 0 done, 1 errors in the run, 2 unexpected error, {}, 9 no flags.
)",
      is_pan ? "pan" : "kitchen", is_pan ? "ktr" : "kjb", is_pan ? "transformation" : "job",
      is_pan ? "3 no connection, 7 nothing to run,\n8 a flag without its value"
             : "7 nothing to run, or a bad file");
}

}  // namespace dimsmith::cli
