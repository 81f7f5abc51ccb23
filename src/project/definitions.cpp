#include "project/definitions.h"

#include <algorithm>

#include "project/attributes.h"
#include "project/project_file.h"

namespace dimsmith {

Definitions::Definitions(const fs::path& folder, const std::string& environment)
    : environment_name(environment),
      output_folder(environment.empty() ? folder : folder / "environments" / environment) {
  embedded.name = "warehouse.db";
  embedded.scheme = "sqlite";
  embedded.database = output_folder / embedded.name;
  serve.item.url = serve.item.local_url();
  serve.item.data_dir = output_folder / "published";
}

std::optional<WrittenSql> read_sql_of(Element& element, std::vector<Attribute> attributes) {
  fs::path file;
  attributes.push_back(attribute::path("file", file));
  const LocatedText inside = element.read_text(attributes);
  if (!element.has("file")) return WrittenSql{inside, element.origin()};

  if (!trim(inside.text).empty()) element.forbid({"file"}, "cannot go with SQL inside the element");
  if (!element.knows("file")) return std::nullopt;
  std::shared_ptr<ProjectFile> source;
  try {
    source = std::make_shared<ProjectFile>(element.folder(), file);
  } catch (const Error& problem) {
    throw element.error("file", problem.what());
  }
  source->set_well_formed();
  return WrittenSql{{source->text(), std::bind_front(&ProjectFile::error, source)},
                    source->origin(0)};
}

std::string database_of(const std::string& name, const Definitions& definitions) {
  const Connection& connection =
      name.empty() ? definitions.embedded : definitions.connections.at(name).item;
  if (connection.scheme.empty()) return connection.name;
  return fmt::format("{}:{}/{}", to_lower(connection.host), connection.port, connection.database);
}

void settle_name(std::string& name, const Element& root) {
  constexpr size_t kLongest = 100;
  if (!root.has("name")) name = root.path().stem();
  // ClickHouse's XML may have a database before a dictionary's name.
  const bool takes_dots = root.has("name") &&
                          root.path().parent_path().filename() == "dictionaries" &&
                          !name.starts_with('.') && !name.ends_with('.');
  const auto is_safe = [&](char c) {
    return is_word_character(c) || c == '-' || (c == '.' && takes_dots);
  };
  if (name.size() <= kLongest && !name.starts_with('-') && std::ranges::all_of(name, is_safe))
    return;
  throw root.error("name",
                   fmt::format("{} cannot be a name: use up to {} of A-Z, a-z, 0-9, _ and -, with "
                               "no - first{}",
                               show_value(name), kLongest,
                               root.has("name") ? "" : "; rename the file or add name=\"...\""));
}

}  // namespace dimsmith
