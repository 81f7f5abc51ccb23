#include "convert/new_project.h"

#include <algorithm>
#include <cctype>
#include <functional>

#include <pugixml.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "project/project.h"
#include "project/project_file.h"
#include "project/project_folder.h"
#include "project/variables.h"

namespace dimsmith {
namespace {

/// `wish`, or the first of `wish_2`, `wish_3`... that serves.
template <typename Serves>
std::string numbered(const std::string& wish, Serves serves) {
  std::string name = wish;
  for (int number = 2; !serves(name); ++number) name = fmt::format("{}_{}", wish, number);
  return name;
}

bool is_one_variable(std::string_view text) {
  return text.starts_with("${") && text.ends_with("}") &&
         is_variable_name(text.substr(2, text.size() - (text.ends_with(":-}") ? 5 : 3)));
}

/// What tells two connections apart.
std::map<std::string, std::string> settings_of(const Tag& connection) {
  std::map<std::string, std::string> settings;
  for (const auto& [name, value] : connection.attributes) {
    if (!value.empty() && !has({"name", "password", "password-file"}, name)) settings[name] = value;
  }
  return settings;
}

std::vector<Tag> connections_in(const std::string& xml) {
  pugi::xml_document document;
  document.load_string(xml.c_str());
  std::vector<Tag> connections;
  for (const pugi::xml_node node : document.child("project").children("connection")) {
    Tag& tag = connections.emplace_back(Tag{.name = node.name()});
    for (const pugi::xml_attribute each : node.attributes()) tag.set(each.name(), each.value());
  }
  return connections;
}

}  // namespace

std::string plain_name(std::string_view text, std::string_view fallback) {
  constexpr size_t kLongest = 60;
  std::string name;
  for (const char c : to_lower(text)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  name.resize(std::min(name.size(), kLongest));
  if (name.ends_with('_')) name.pop_back();
  if (name.empty()) return std::string(fallback);
  return std::isdigit(name.front()) != 0 ? fmt::format("{}_{}", fallback, name) : name;
}

std::string variable_name(std::string_view text) {
  std::string name = plain_name(text, "secret");
  for (char& c : name) c = static_cast<char>(std::toupper(c));
  return name;
}

NewProject::NewProject(ConvertOptions options)
    : options_(std::move(options)), settings_file_(settings_file_of(options_.folder)) {
  if (fs::exists(settings_file_)) {
    stored_settings_ = ProjectFile(options_.folder, settings_file_).text();
    connections_ = connections_in(stored_settings_);
  }
  stored_connections_ = connections_.size();
}

std::string NewProject::connect(Tag connection, const std::string& password) {
  const std::string wish = plain_name(connection.get("name"), "database");
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(connections_, [&](const Tag& each) {
      return equals_ignoring_case(each.get("name"), name);
    });
  };
  const auto with_password = [&](const std::string& name) {
    const bool stays = password.empty() || is_one_variable(password);
    return connection.set("password",
                          stays ? password : variable_for(name + "_password", password));
  };
  for (const Tag& known : connections_) {
    // The project already says how that user logs in there.
    const bool is_stored = &known < connections_.data() + stored_connections_;
    const std::string variable = known.get("password");
    const bool same_password =
        variable == password || std::ranges::any_of(secrets_, [&](const auto& secret) {
          return variable == "${" + secret.first + "}" && secret.second == password;
        });
    if ((is_stored || same_password) && known.children == connection.children &&
        settings_of(known) == settings_of(connection)) {
      return known.get("name");
    }
  }
  std::string name = numbered(wish, std::not_fn(is_taken));
  connections_.push_back(with_password(name).set("name", name));
  return name;
}

std::string NewProject::variable_for(std::string_view wish, const std::string& secret) {
  const std::string name = numbered(variable_name(wish), [&](const std::string& each) {
    return find_word(stored_settings_, "${" + each) == std::string::npos &&
           secrets_.try_emplace(each, secret).first->second == secret;
  });
  return "${" + name + "}";
}

std::string NewProject::claim(const std::string& subfolder, std::string_view wish) {
  return numbered(plain_name(wish, "converted"), [&](const std::string& name) {
    return claimed_.insert(subfolder + "/" + name).second;
  });
}

void NewProject::add_file(const std::string& subfolder, const std::string& name, const Tag& root) {
  files_[fmt::format("{}/{}.xml", subfolder, name)] = to_xml(root);
}

Strings NewProject::once(const std::string& key, const std::function<Strings()>& add) {
  if (!added_.contains(key)) added_.emplace(key, add());
  return added_.at(key);
}

std::string NewProject::digest() const {
  std::string text = join(refusals_);
  for (const Tag& connection : connections_) text += to_xml(connection);
  for (const auto& [name, file] : files_) text += name + file;
  for (const auto& [name, secret] : secrets_) text += name + sha256_hex(secret);
  return sha256_hex(text);
}

fs::path NewProject::locate(std::string_view path, const fs::path& base) const {
  std::string found(path);
  for (const auto& [from, to] : options_.path_map) {
    if (!path.starts_with(from)) continue;
    found = to + "/" + replace_all(path.substr(from.size()), "\\", "/");
    break;
  }
  return (base / found).lexically_normal();
}

void NewProject::refuse(std::string_view where, std::string_view why) {
  std::string refusal = fmt::format("{}: {}", where, why);
  if (!has(refusals_, refusal)) refusals_.push_back(std::move(refusal));
}

void NewProject::note(const std::string& text) {
  if (!has(notes_, text)) notes_.push_back(text);
}

std::string NewProject::settings_text() const {
  std::string text = stored_settings_.empty() ? "<project>\n</project>\n" : stored_settings_;
  size_t end = text.rfind("</project");
  if (end == std::string::npos) {
    end = text.rfind("/>");
    if (end == std::string::npos) fail_usage("{} has no <project>", settings_file_.string());
    text.replace(end, 2, ">\n</project>");
    end += 2;
  }
  std::string added;
  for (size_t i = stored_connections_; i < connections_.size(); ++i) {
    added += to_xml(connections_[i], 1);
  }
  return text.insert(end, added);
}

std::string NewProject::problem_of_project() const {
  try {
    const Project project(options_.folder, options_.parameters);
    return "";
  } catch (const Error& problem) {
    return problem.what();
  }
}

Strings NewProject::write() const {
  if (!refusals_.empty()) {
    fail("nothing was converted, because this cannot be translated faithfully:\n  {}",
         join(refusals_, "\n  "));
  }
  Strings written = spell_each(files_, [](const auto& file) { return file.first; });
  const bool had_settings = fs::exists(settings_file_);
  // A folder of scripts alone would be no project.
  const bool has_definitions =
      had_settings ||
      std::ranges::any_of(written, [](const std::string& file) { return file.ends_with(".xml"); });
  const bool adds_settings = connections_.size() > stored_connections_ || !has_definitions;
  const std::string earlier = had_settings ? read_file(settings_file_) : "";
  const auto set_settings = [&](const std::string& text) {
    // A link must stay one.
    const fs::path file = fs::weakly_canonical(settings_file_);
    write_atomically(file, text,
                     had_settings ? static_cast<mode_t>(fs::status(file).permissions()) : 0644);
  };
  const bool was_broken = (had_settings || !xml_files(options_.folder / "transforms").empty() ||
                           !xml_files(options_.folder / "dictionaries").empty()) &&
                          !problem_of_project().empty();
  make_folder(options_.folder);
  write_new_files(options_.folder, files_, [&] {
    if (adds_settings) set_settings(settings_text());
    const std::string problem = was_broken ? "" : problem_of_project();
    if (problem.empty()) return;
    if (!had_settings) fs::remove(settings_file_);
    if (had_settings && adds_settings) set_settings(earlier);
    fail("nothing was converted, because the project would not open: {}", problem);
  });
  if (adds_settings) written.insert(written.begin(), settings_file_.filename());
  return written;
}

}  // namespace dimsmith
