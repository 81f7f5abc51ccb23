#include "dictionary/config_file.h"

#include <algorithm>
#include <array>
#include <sstream>

#include <pugixml.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/time.h"
#include "dictionary/render.h"

namespace dimsmith {
namespace {

std::optional<struct stat> status_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

void replace_file(const fs::path& path, const std::string& text, mode_t mode, gid_t group) {
  AtomicFile file(path, mode);
  file.aside().write(text);
  if (::fchown(file.aside().fd(), static_cast<uid_t>(-1), group) != 0) {
    log::warn("{} cannot get the group {}, which this user is not in", path.string(), group);
  }
  // ClickHouse rereads a file only if its time, in whole seconds, has moved on.
  if (const auto before = status_of(path)) {
    const timespec later{.tv_sec = std::max(before->st_mtime + 1, now() / kSecond)};
    if (::futimens(file.aside().fd(), std::array{later, later}.data()) != 0) {
      fail("cannot set the time of {}", path.string());
    }
  }
  file.commit();
}

pugi::xml_document parse(const std::string& text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size(), pugi::parse_full | pugi::parse_ws_pcdata);
  return document;
}

/// ClickHouse takes any element whose name starts so.
bool is_dictionary(pugi::xml_node node) {
  return std::string_view(node.name()).starts_with("dictionary");
}

}  // namespace

ConfigFile::ConfigFile(fs::path path) : path_(std::move(path)) {
  const auto status = status_of(path_);
  if (!status) return;
  original_ = read_file(path_);
  mode_ = status->st_mode & ACCESSPERMS;
  group_ = status->st_gid;
}

ConfigFile ConfigFile::of(const std::string& dictionary, const fs::path& folder) {
  return ConfigFile(folder / (dictionary + "_dictionary.xml"));
}

bool ConfigFile::is_foreign() const { return original_ && !contains(*original_, kGeneratedMark); }

bool ConfigFile::is_one_of(const std::string& dictionary, const Strings& ids) const {
  return original_ && !is_foreign() && dictionary_names() == Strings{dictionary} &&
         std::ranges::any_of(ids, [&](const std::string& id) { return contains(*original_, id); });
}

Strings ConfigFile::dictionary_names() const {
  const pugi::xml_document document = parse(original_.value_or(""));
  Strings names;
  for (const pugi::xml_node node : document.document_element()) {
    if (is_dictionary(node)) names.emplace_back(trim(node.child_value("name")));
  }
  return names;
}

std::string ConfigFile::without(const std::string& dictionary) const {
  const pugi::xml_document document = parse(original_.value_or(""));
  pugi::xml_node root = document.document_element();
  root.remove_child(root.find_child([&](pugi::xml_node node) {
    return is_dictionary(node) && trim(node.child_value("name")) == dictionary;
  }));
  std::ostringstream text;
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return text.str() + "\n";
}

void ConfigFile::write(const std::string& text) const {
  const auto folder = status_of(path_.parent_path());
  if (!folder) fail("there is no folder {}", path_.parent_path().string());
  replace_file(path_, text, 0640, folder->st_gid);
}

void ConfigFile::rewrite(const std::string& text) const {
  replace_file(path_, text, mode_, group_);
}

void ConfigFile::restore() const { original_ ? rewrite(*original_) : remove(); }

void ConfigFile::remove() const {
  std::error_code error;
  fs::remove(path_, error);
  if (error) fail("cannot remove {}: {}", path_.string(), error.message());
}

void ConfigFile::back_up() const {
  const fs::path backup = path_.string() + "." + backup_suffix();
  replace_file(backup, original_.value_or(""), mode_, group_);
  log::info("kept {} as {}", path_.string(), backup.filename().string());
}

void ConfigFile::require_only(const std::string& dictionary) const {
  Strings others = dictionary_names();
  std::erase(others, dictionary);
  if (others.empty()) return;
  fail("{} also defines {}; move that to another file", path_.string(), join(others));
}

std::string backup_suffix() {
  std::string digits = format_time(floor_to(now(), kSecond));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return "before_dimsmith_" + digits;
}

}  // namespace dimsmith
