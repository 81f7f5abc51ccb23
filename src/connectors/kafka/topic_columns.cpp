#include "connectors/kafka/topic_columns.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace dimsmith::kafka {
namespace {

constexpr size_t kMostColumns = 2000;

/// What has been only null or empty so far may turn out to be anything.
Type settled(const Type& type) {
  if (!type.guessed || !contains(type.name, "Nothing")) return type;
  Type text = Type::parse(replace_all(type.sql(), "Nothing", "String"));
  text.guessed = true;
  return text;
}

bool would_grow(const Type& stored, const Type& seen) {
  const bool are_akin = (stored.is_exact_number() && seen.is_exact_number()) ||
                        (stored.kind == seen.kind && (seen.kind == Kind::Float || seen.is_time()));
  return are_akin && !seen.guessed && !stored.holds(seen);
}

}  // namespace

TopicColumns::TopicColumns(Schema declared, const DecodingRules& rules)
    : declared_(std::move(declared)),
      of_table_(rules.of_table),
      defaults_(rules.defaults),
      only_(rules.source.columns),
      added_(rules.source.topic.added_columns()),
      may_widen_table_(!rules.source.topic.max_errors.allows_any()) {
  if (rules.memory.empty()) return;
  const auto memory = nlohmann::json::parse(rules.memory);
  for (const nlohmann::json& column : memory.at("columns")) {
    Type type = Type::parse(column.at("type").get<std::string>());
    type.guessed = column.value("guessed", false);
    type.binary = column.value("binary", false);
    seen_.push_back({column.at("name"), type});
  }
}

bool TopicColumns::takes(std::string_view name) const {
  return only_.empty() || std::ranges::any_of(only_, [&](const auto& each) {
           return equals_ignoring_case(each, name);
         });
}

bool TopicColumns::is_stated(std::string_view name) const {
  return find_named(declared_, name) != nullptr || find_named(of_table_, name) != nullptr;
}

bool TopicColumns::is_filled(std::string_view name) const {
  const StoredColumn* stored = find_named(of_table_, name);
  return stored != nullptr && stored->holds_whole_type && !stored->type.nullable &&
         !stored->has_default && !stored->may_become_nullable;
}

bool TopicColumns::refuses_null(std::string_view name) const {
  return is_filled(name) && find_named(of_table_, name)->type.kind != Kind::Nested;
}

Type TopicColumns::seen_as(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(seen_, name, &Column::name);
  return found == seen_.end() ? Type::parse("Nullable(Nothing)") : found->type;
}

Schema TopicColumns::learn(const std::vector<Shape>& fields) {
  const std::lock_guard lock(mutex_);
  const bool is_first = seen_.empty();
  const auto allow_null = [](Type& type) { type.nullable = type.kind != Kind::Nested; };
  for (Column& column : seen_) {
    if (std::ranges::find(fields, column.name, &Shape::name) == fields.end())
      allow_null(column.type);
  }
  for (const Shape& field : fields) {
    if (!takes(field.name)) continue;
    if (field.has_long_integer && !has(with_long_integers_, field.name))
      with_long_integers_.push_back(field.name);
    auto column = std::ranges::find(seen_, field.name, &Column::name);
    if (column != seen_.end()) {
      column->type = settled(common_type(column->type, field.natural_type()));
      continue;
    }
    if (seen_.size() == kMostColumns) {
      fail("its messages have more than the limit of {} fields; name some in 'columns'",
           kMostColumns);
    }
    seen_.push_back({field.name, settled(field.natural_type())});
    if (!is_first) allow_null(seen_.back().type);
  }
  for (Column& column : seen_) {
    if (column.type.kind == Kind::Float && has(with_long_integers_, column.name))
      column.type = common_type(column.type, Type::text());
  }
  return columns();
}

Schema TopicColumns::all() const {
  const std::lock_guard lock(mutex_);
  return columns();
}

Type TopicColumns::type_for(const Column& seen) const {
  if (const Column* declared = find_named(declared_, seen.name)) return declared->type;
  const StoredColumn* stored = find_named(of_table_, seen.name);
  if (stored == nullptr) return seen.type;
  // Then the copy widens the table's column once a value needs that.
  const bool keeps_own =
      (may_widen_table_ && would_grow(stored->type, seen.type)) ||
      (stored->type.kind == Kind::String && !stored->holds_whole_type && !seen.type.guessed);
  const Type& type = keeps_own ? seen.type : stored->type;
  return type.with_nullable(
      type.kind != Kind::Nested &&
      (stored->type.nullable || (seen.type.nullable && stored->may_become_nullable)));
}

Schema TopicColumns::columns() const {
  Schema all;
  for (const Column& column : seen_) {
    if (takes(column.name)) all.push_back({column.name, type_for(column)});
  }
  for (const Column& column : declared_) {
    if (find_named(all, column.name) == nullptr && !has(added_, column.name)) all.push_back(column);
  }
  return all;
}

Column TopicColumns::added(const Shape& field) const {
  return {field.name, type_for({field.name, field.type})};
}

std::string TopicColumns::memory() const {
  const std::lock_guard lock(mutex_);
  nlohmann::json columns = nlohmann::json::array();
  for (const auto& [name, type] : seen_) {
    nlohmann::json& column =
        columns.emplace_back(nlohmann::json{{"name", name}, {"type", type.sql()}});
    if (type.guessed) column["guessed"] = true;
    if (type.binary) column["binary"] = true;
  }
  return nlohmann::json{{"columns", columns}}.dump();
}

}  // namespace dimsmith::kafka
