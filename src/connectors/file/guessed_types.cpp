#include "connectors/file/guessed_types.h"

#include <nlohmann/json.hpp>

#include "connectors/http/client.h"

namespace dimsmith {

GuessedTypes::GuessedTypes(const fs::path& state_folder, const std::string& transform,
                           const std::string& source)
    : file_(state_folder / "guessed" / http::escape(transform) / (http::escape(source) + ".json")) {
}

Schema GuessedTypes::read() const {
  Schema columns;
  if (std::error_code ignored; !fs::exists(file_, ignored)) return columns;
  const auto stored = nlohmann::ordered_json::parse(read_file(file_), nullptr, false);
  if (!stored.is_object()) return columns;
  for (const auto& item : stored.items()) {
    if (!item.value().is_string()) return {};
    columns.push_back({item.key(), Type::parse(item.value().get<std::string>())});
    columns.back().type.guessed = true;
  }
  return columns;
}

void GuessedTypes::write(const Schema& columns) const {
  const auto spell = [](const Schema& schema) {
    auto stored = nlohmann::ordered_json::object();
    for (const auto& [name, type] : schema) {
      if (type.guessed) stored[name] = type.sql();
    }
    return stored.dump(2) + "\n";
  };
  if (spell(columns) == spell(read())) return;
  make_folder(file_.parent_path());
  write_atomically(file_, spell(columns));
}

}  // namespace dimsmith
