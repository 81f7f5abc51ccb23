#pragma once

#include <nlohmann/json.hpp>

#include "data/schema.h"

/// Columns as a manifest holds them: names and ClickHouse types.
namespace dimsmith {

inline nlohmann::json schema_to_json(const Schema& schema) {
  nlohmann::json columns = nlohmann::json::array();
  for (const Column& column : schema) {
    columns.push_back({{"name", column.name}, {"type", column.type.sql()}});
  }
  return columns;
}

inline Schema schema_from_json(const nlohmann::json& columns) {
  Schema schema;
  for (const nlohmann::json& column : columns) {
    schema.push_back({column.at("name"), Type::parse(column.at("type").get<std::string>())});
  }
  return schema;
}

}  // namespace dimsmith
