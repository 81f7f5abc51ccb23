#include "pipeline/guesses.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "connectors/file/column_reader.h"
#include "connectors/http/client.h"
#include "project/file_options.h"
#include "transform/dimension_table.h"

namespace dimsmith {
namespace {

bool has_guesses(const Source& source) {
  return source.is_file() && !is_typed_format(source.format);
}

bool is_in_record(const Transform& transform) {
  return transform.dimension && transform.select.empty();
}

fs::path file_of(const Project& project, const Transform& transform, const Source& source) {
  const bool is_of_dictionary = !has(project.transform_names(), transform.name);
  const fs::path folder =
      project.output_folder() / "guessed" / (is_of_dictionary ? "" : transform.name);
  return folder / (http::escape(source.name) + ".json");
}

Schema recorded_columns(const Project& project, const Dimension& dimension) {
  const DimensionTable table(dimension, project.connection(dimension.connection), Access::Read);
  Schema columns;
  for (const RecordedColumn& column : table.state().columns) {
    columns.push_back({column.name, column.selected});
  }
  return columns;
}

/// A damaged file counts as none.
Schema stored_columns(const fs::path& file) {
  Schema columns;
  if (std::error_code ignored; !fs::exists(file, ignored)) return columns;
  const auto stored = nlohmann::ordered_json::parse(read_file(file), nullptr, false);
  if (!stored.is_object()) return columns;
  for (const auto& item : stored.items()) {
    if (item.value().is_string()) {
      columns.push_back({item.key(), Type::parse(item.value().get<std::string>())});
    }
  }
  return columns;
}

}  // namespace

Schema earlier_guesses(const Project& project, const Transform& transform, const Source& source) {
  Schema guesses;
  if (!has_guesses(source)) return guesses;
  for (const auto& [name, type] : is_in_record(transform)
                                      ? recorded_columns(project, transform.dimension.value())
                                      : stored_columns(file_of(project, transform, source))) {
    guesses.push_back({name, guessed_type(type.kind).with_nullable(type.nullable)});
  }
  return guesses;
}

void keep_guesses(const Project& project, const Transform& transform, const Source& source,
                  const Schema& columns) {
  if (!has_guesses(source) || is_in_record(transform)) return;
  auto stored = nlohmann::ordered_json::object();
  for (const auto& [name, type] : columns) {
    if (type.guessed) stored[name] = type.sql();
  }
  const std::string text = stored.dump(2) + "\n";
  try {
    const fs::path file = file_of(project, transform, source);
    if (std::error_code ignored;
        fs::exists(file, ignored) ? read_file(file) == text : stored.empty())
      return;
    make_folder(file.parent_path());
    write_atomically(file, text);
  } catch (const Error& error) {
    log::warn("source '{}' may get other types in the next load: {}", source.name, error.what());
  }
}

}  // namespace dimsmith
