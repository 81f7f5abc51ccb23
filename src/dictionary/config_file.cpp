#include "dictionary/config_file.h"

#include <algorithm>
#include <array>

#include <fcntl.h>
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
  document.load_buffer(text.data(), text.size(), pugi::parse_full | pugi::parse_ws_pcdata,
                       pugi::encoding_utf8);
  return document;
}

/// ClickHouse takes any element whose name starts so.
bool is_dictionary(pugi::xml_node node) {
  return std::string_view(node.name()).starts_with("dictionary");
}

std::string full_name(pugi::xml_node node) {
  const std::string database(trim(node.child_value("database")));
  return (database.empty() ? "" : database + ".").append(trim(node.child_value("name")));
}

/// Where that dictionary's element starts in `text`, and its length.
std::optional<std::pair<size_t, size_t>> span_of(const std::string& dictionary,
                                                 const std::string& text) {
  const pugi::xml_document document = parse(text);
  const pugi::xml_node root = document.document_element();
  pugi::xml_node found = root.find_child(
      [&](pugi::xml_node node) { return is_dictionary(node) && full_name(node) == dictionary; });
  // An old server ignores <database>.
  if (found.empty())
    found = root.find_child([&](pugi::xml_node node) {
      return is_dictionary(node) && trim(node.child_value("name")) == dictionary;
    });
  if (found.empty()) return std::nullopt;
  const pugi::xml_node next = found.next_sibling();
  const size_t beyond = next.empty() ? text.rfind(fmt::format("</{}", root.name()))
                                     : static_cast<size_t>(next.offset_debug());
  const auto start = static_cast<size_t>(found.offset_debug() - 1);
  return std::pair(start, text.rfind('>', beyond - 1) + 1 - start);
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

bool ConfigFile::is_foreign() const {
  if (!original_) return false;
  const pugi::xml_document document = parse(*original_);
  return document
      .find_child([](pugi::xml_node node) { return contains(node.value(), kGeneratedMark); })
      .empty();
}

bool ConfigFile::is_shared(const std::string& dictionary) const {
  return is_foreign() && entry_of(dictionary) && dictionary_names().size() > 1;
}

bool ConfigFile::is_one_of(const std::string& dictionary, const Strings& ids) const {
  const std::string entry = entry_of(dictionary).value_or("");
  const bool is_ours =
      is_foreign() ? contains(entry, kGeneratedMark) : dictionary_names().size() == 1;
  return is_ours &&
         std::ranges::any_of(ids, [&](const std::string& id) { return contains(entry, id); });
}

Strings ConfigFile::dictionary_names() const {
  const pugi::xml_document document = parse(original_.value_or(""));
  Strings names;
  for (const pugi::xml_node node : document.document_element()) {
    if (is_dictionary(node)) names.push_back(full_name(node));
  }
  return names;
}

std::optional<std::string> ConfigFile::entry_of(const std::string& dictionary) const {
  const auto span = original_ ? span_of(dictionary, *original_) : std::nullopt;
  if (!span) return std::nullopt;
  return original_->substr(span->first, span->second);
}

gid_t ConfigFile::group_for_secrets() const {
  if ((mode_ & (S_IRGRP | S_IROTH)) == S_IRGRP) return group_;
  const auto folder = status_of(path_.parent_path());
  if (!folder) fail("there is no folder {}", path_.parent_path().string());
  return folder->st_gid;
}

void ConfigFile::write(const std::string& text) const {
  replace_file(path_, text, 0640, group_for_secrets());
}

void ConfigFile::splice(const std::string& dictionary, const std::string& entry, mode_t mode,
                        gid_t group) const {
  File folder(path_.parent_path(), O_RDONLY | O_DIRECTORY);
  if (!folder.lock(60)) fail("another publish keeps {} locked", folder.path().string());
  std::string text = read_file(path_);
  const auto span = span_of(dictionary, text);
  if (!span) fail("{} no longer defines '{}'", path_.string(), dictionary);
  replace_file(path_, text.replace(span->first, span->second, entry), mode, group);
}

void ConfigFile::write_entry(const std::string& dictionary, const std::string& entry) const {
  splice(dictionary, entry, 0640, group_for_secrets());
}

void ConfigFile::restore_entry(const std::string& dictionary) const {
  splice(dictionary, entry_of(dictionary).value(), mode_, group_);
}

void ConfigFile::restore() const {
  original_ ? replace_file(path_, *original_, mode_, group_) : remove();
}

void ConfigFile::remove() const {
  std::error_code error;
  fs::remove(path_, error);
  if (error) fail("cannot remove {}: {}", path_.string(), error.message());
}

void ConfigFile::back_up() const {
  // Two of a file's dictionaries may be adopted within a second.
  const std::string stem = path_.string() + "." + backup_suffix();
  fs::path backup = stem;
  for (int number = 2; fs::exists(backup) && read_file(backup) != original_; ++number)
    backup = fmt::format("{}_{}", stem, number);
  replace_file(backup, original_.value_or(""), mode_, group_);
  log::info("kept {} as {}", path_.string(), backup.filename().string());
}

void ConfigFile::require_only(const std::string& dictionary) const {
  Strings others = dictionary_names();
  if (others.size() == 1 && entry_of(dictionary)) return;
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
