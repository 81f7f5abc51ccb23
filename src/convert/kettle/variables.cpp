#include "convert/kettle/variables.h"

#include <algorithm>
#include <cstdlib>

#include <pwd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/secrets.h"
#include "convert/foreign_file.h"
#include "convert/java_properties.h"
#include "convert/kettle/encryption.h"
#include "project/variables.h"

namespace dimsmith::kettle {
namespace {

constexpr int kDeepest = 20;
constexpr size_t kMostPieces = 10'000;
constexpr size_t kNowhere = std::string_view::npos;

/// A project reads the environment and Kettle does not, so a shell's own names are avoided.
std::string project_name(std::string name) {
  std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
  const Strings shells = {"HOME", "HOST", "HOSTNAME", "LANG", "LOGNAME", "MAIL",
                          "PATH", "PWD",  "SHELL",    "TZ",   "USER",    "USERNAME"};
  return has(shells, name) ? "KETTLE_" + name : name;
}

/// What stands between `$[` and `]`, if that is bytes.
std::optional<std::string> bytes_of(std::string_view list) {
  std::string bytes;
  for (const std::string& hex : split(list, ',')) {
    unsigned char byte = 0;
    const char* end = hex.data() + hex.size();
    if (hex.empty() || std::from_chars(hex.data(), end, byte, 16).ptr != end) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string without_scheme(std::string path) {
  if (path.starts_with("file:")) path.erase(0, 5);
  while (path.starts_with("//")) path.erase(0, 1);
  if (path.starts_with('/') && path.size() > 2 && path[2] == ':') path.erase(0, 1);
  if (contains(path, "://"))
    fail("{} is not a local file", show_value(path.substr(0, path.find(':'))));
  return path;
}

}  // namespace

bool is_password_name(const std::string& variable) {
  const std::string name = to_lower(variable);
  return contains(name, "passw") ||
         std::ranges::any_of(split(name, '_'), [](const std::string& word) {
           return has({"pass", "pw", "pwd", "secret"}, word);
         });
}

fs::path home_folder() {
  const char* home = std::getenv("KETTLE_HOME");
  if (home == nullptr) home = std::getenv("HOME");
  if (const passwd* user = home == nullptr ? getpwuid(getuid()) : nullptr) home = user->pw_dir;
  return fs::path(home == nullptr ? "/" : home) / ".kettle";
}

Scope::Scope(NewProject& project, Mode mode) : project_(&project), mode_(mode) {
  if (const fs::path file = home_folder() / "kettle.properties"; fs::exists(file)) {
    for (const auto& [name, value] : with_context(
             file.string(), [&] { return parse_java_properties(read_foreign_file(file)); })) {
      values_[name] = {value};
    }
  }
  if (mode == Mode::Paste) return;
  for (const auto& [name, value] : project.options().parameters) values_[name] = {value};
}

void Scope::fix(const std::string& name, const std::string& value) {
  values_[name] = {.pieces = Pieces{{value}}};
}

void Scope::set(const std::string& name, std::string_view text) {
  values_[name] = {.pieces = read(text)};
}

Scope Scope::enter(const fs::path& file, const Xml& root, const Assignments& given) const {
  Scope inner = *this;
  inner.folder_ = fs::absolute(file).lexically_normal().parent_path();
  const bool is_job = !root.child("info").exists();
  const std::string own = is_job ? "Internal.Job." : "Internal.Transformation.";
  inner.fix("Internal.Entry.Current.Directory", inner.folder_);
  inner.fix(own + "Filename.Directory", inner.folder_);
  inner.fix(own + "Filename.Name", file.filename());
  inner.fix(own + "Name", root.text(is_job ? "name" : "info/name"));
  inner.parameters_.clear();
  for (const Xml& parameter : root.child(is_job ? "" : "info").all("parameters/parameter")) {
    const std::string name = parameter.text("name");
    inner.parameters_.push_back(name);
    const Pieces value = given.contains(name) ? read(given.at(name)) : Pieces();
    const bool is_given = std::ranges::any_of(value, [&](const Piece& piece) {
      return !piece.text.empty() || (!piece.variable.empty() && piece.variable != name);
    });
    if (is_given) {
      inner.values_[name] = {.pieces = value};
    } else if (mode_ == Mode::Keep && project_->options().parameters.contains(name)) {
      inner.values_[name] = {project_->options().parameters.at(name)};
    } else {
      inner.values_[name] = {parameter.text("default_value")};
    }
  }
  return inner;
}

Assignments Scope::parameters() const {
  Assignments all;
  for (const std::string& name : parameters_) all[name] = "${" + name + "}";
  return all;
}

Scope::Pieces Scope::read(std::string_view text, int depth) const {
  Pieces pieces(1);
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view open = text.substr(at, 2);
    const std::string_view close = open == "${"   ? "}"
                                   : open == "%%" ? "%%"
                                   : open == "$[" ? "]"
                                                  : "";
    const size_t end = close.empty() ? kNowhere : text.find(close, at + 2);
    const std::string inside(end == kNowhere ? "" : text.substr(at + 2, end - at - 2));
    // Text such as LIKE '%%a%%' is no variable unless one has that name.
    if (inside.empty() || (open == "%%" && !is_set(inside)) ||
        (open == "$[" && !bytes_of(inside))) {
      pieces.back().text += text[at];
      continue;
    }
    const size_t next = end + close.size();
    const Pieces value = open == "$[" ? Pieces{{*bytes_of(inside)}}
                                      : read_variable(inside, text.substr(at, next - at), depth);
    pieces.insert(pieces.end(), value.begin(), value.end());
    pieces.emplace_back();
    if (pieces.size() > kMostPieces) fail("a text holds too many variables");
    at = next - 1;
  }
  std::erase_if(pieces,
                [](const Piece& each) { return each.text.empty() && each.variable.empty(); });
  return pieces;
}

Scope::Pieces Scope::read_variable(const std::string& name, std::string_view written,
                                   int depth) const {
  if (depth == kDeepest) fail("the variable {} is defined by itself", show_value(name));
  const std::string variable = mode_ == Mode::Keep ? name : "";
  const auto found = values_.find(name);
  if (found == values_.end()) return {{std::string(written), variable, mode_ == Mode::Keep}};
  if (found->second.pieces) return *found->second.pieces;
  Pieces value = read(found->second.text, depth + 1);
  // A default cannot hold a variable, so the inner ones are those that stay.
  if (std::ranges::any_of(value, [](const Piece& each) { return !each.variable.empty(); })) {
    return value;
  }
  return {{pasted(value, false), variable}};
}

std::string Scope::pasted(const Pieces& pieces, bool notes) const {
  std::string text;
  for (const Piece& piece : pieces) {
    if (piece.is_unset) {
      fail("its variable {0} is needed now, and is not set; pass --param {0}=VALUE",
           piece.variable);
    }
    if (notes && !piece.variable.empty()) {
      project_->note(fmt::format(
          "the value of {} was pasted in, where a project takes no variable; convert again to "
          "change it",
          piece.variable));
    }
    text += piece.text;
  }
  return text;
}

std::string Scope::paste(std::string_view text) const { return pasted(read(text), true); }

std::string Scope::keep(std::string_view text) const {
  std::string kept;
  std::string plain;
  for (const Piece& piece : read(text)) {
    const std::string name = project_name(piece.variable);
    const bool is_secret =
        piece.text.starts_with("Encrypted ") || (is_password_name(name) && !piece.text.empty());
    if (name.empty() || (!piece.is_unset && !is_secret && contains(piece.text, "}"))) {
      plain += pasted({piece}, true);
      continue;
    }
    if (name != piece.variable) {
      project_->note(fmt::format("the variable {} is now called {}", piece.variable, name));
    }
    if (piece.is_unset) project_->note(fmt::format("the variable {} has no default: set it", name));
    kept += literally(std::exchange(plain, ""));
    kept += piece.is_unset ? "${" + name + "}"
            : is_secret    ? project_->variable_for(name, piece.text)
                           : fmt::format("${{{}:-{}}}", name, piece.text);
  }
  return kept + literally(plain);
}

std::string Scope::password(std::string_view text) const {
  // Kettle may have encrypted the variable's name, and the variable may hold encrypted text.
  const Pieces pieces = read(decrypted(text));
  if (pieces.size() != 1 || pieces[0].variable.empty()) return decrypted(pasted(pieces, false));
  const std::string name = project_name(pieces[0].variable);
  if (pieces[0].is_unset) {
    project_->note(fmt::format("the variable {} has no default: set it", name));
    return "${" + name + "}";
  }
  const std::string secret = decrypted(pieces[0].text);
  return secret.empty() ? "${" + name + ":-}" : project_->variable_for(name, secret);
}

fs::path Scope::locate(std::string_view text) const {
  const std::string path = paste(text);
  const bool is_mapped = std::ranges::any_of(
      project_->options().path_map, [&](const auto& each) { return path.starts_with(each.first); });
  return project_->locate(is_mapped ? path : without_scheme(path), fs::current_path());
}

std::string Scope::path(std::string_view text) const {
  const Pieces pieces = read(text);
  const auto is_variable = [](const Piece& piece) { return !piece.variable.empty(); };
  if (std::ranges::any_of(pieces, &Piece::is_unset) ||
      (std::ranges::any_of(pieces, is_variable) && pieces[0].text.starts_with('/') &&
       project_->locate(pasted(pieces, false), "/") ==
           fs::path(pasted(pieces, false)).lexically_normal())) {
    return keep(text);
  }
  const fs::path file = locate(text);
  const fs::path inside =
      file.lexically_relative(fs::absolute(project_->options().folder).lexically_normal());
  // A path of Windows is one long name here.
  const fs::path folder = fs::path(replace_all(file.string(), "\\", "/")).parent_path();
  if (!fs::exists(folder)) {
    project_->note(fmt::format("there is no folder {}; --map FROM=TO changes the start of a path",
                               folder.string()));
  }
  const bool is_inside = mode_ == Mode::Keep && !inside.empty() && *inside.begin() != "..";
  return literally((is_inside ? inside : file).string());
}

}  // namespace dimsmith::kettle
