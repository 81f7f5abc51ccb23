#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "convert/tag.h"

namespace dimsmith {

struct ConvertOptions {
  fs::path folder;  ///< Where the project goes. It may hold one already.
  /// Values for the other tool's variables.
  std::map<std::string, std::string> parameters;
  /// A path that starts with the first starts with the second instead.
  std::vector<std::pair<std::string, std::string>> path_map;
  std::string timezone;  ///< That in which the other tool ran; empty for UTC.
};

/// The project files that other tools' files are being turned into. Converters add to it, and go on
/// after a refusal, so that one message can name them all.
class NewProject {
 public:
  /// Learns the connections of the project in `options.folder`, if there is one.
  explicit NewProject(ConvertOptions options);

  const ConvertOptions& options() const { return options_; }

  /// Adds a <connection> unless there is an equal one, and gives its name, which is like the tag's.
  /// `password` is plain text, or one `${VARIABLE}` or `${VARIABLE:-}`. Plain text becomes a
  /// variable.
  std::string connect(Tag connection, const std::string& password = "");
  /// A `${VARIABLE}` with a name like `wish`, to stand for a secret.
  std::string variable_for(std::string_view wish, const std::string& secret);

  /// Takes a name like `wish` that no other file in that subfolder has.
  std::string claim(const std::string& subfolder, std::string_view wish);
  void add_file(const std::string& subfolder, const std::string& name, const Tag& root);
  /// `path` is within the folder.
  void add_text_file(const std::string& path, const std::string& text) { files_[path] = text; }

  /// Gives what `add` gave for an equal key, or else calls it now.
  Strings once(const std::string& key, const std::function<Strings()>& add);
  /// The same for projects with the same files, connections and secrets.
  std::string digest() const;

  /// A path of the other tool's after the path map, with `base` before it if it is relative.
  fs::path locate(std::string_view path, const fs::path& base) const;

  /// Something that cannot be translated faithfully. `where` names its file and its place there.
  void refuse(std::string_view where, std::string_view why);
  /// Something that the user has to know or do.
  void note(const std::string& text);

  const Strings& refusals() const { return refusals_; }
  const Strings& notes() const { return notes_; }
  /// By variable. They stand in no file.
  const std::map<std::string, std::string>& secrets() const { return secrets_; }

  /// Writes all files or none, and gives their paths within the folder. It overwrites nothing, and
  /// adds connections to an existing `dimsmith.xml`. Throws one Error for all refusals, and one if
  /// the project would not open with the new files.
  Strings write() const;

 private:
  std::string settings_text() const;
  std::string problem_of_project() const;

  ConvertOptions options_;
  fs::path settings_file_;
  std::string stored_settings_;  ///< Empty if there is no such file.
  std::vector<Tag> connections_;
  size_t stored_connections_ = 0;  ///< So many of those are in the settings file already.
  std::map<std::string, std::string> files_;
  std::set<std::string> claimed_;
  std::map<std::string, Strings> added_;
  std::map<std::string, std::string> secrets_;
  Strings refusals_;
  Strings notes_;
};

/// Lower-case letters, digits and `_`, with a letter first; `fallback` if `text` has none of those.
std::string plain_name(std::string_view text, std::string_view fallback);
/// The same in capitals.
std::string variable_name(std::string_view text);

}  // namespace dimsmith
