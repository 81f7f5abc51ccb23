#include "dictionary/draft.h"

#include <span>

#include "base/digest.h"
#include "base/error.h"
#include "dictionary/column_types.h"
#include "dictionary/layout.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// An old server would read a DateTime's text in its own zone.
std::string portable_text(const std::string& value, const Type& type) {
  const bool as_number = type.kind == Kind::DateTime && type.bits == 32;
  return fmt::format(
      fmt::runtime(as_number ? "leftPad(toString(toUInt32({})), 10, '0')" : "toString({})"), value);
}

/// Some old servers read a default as an escaped field of TabSeparated, and others as it is.
std::string portable_default(std::string text, const Column& column, const Capabilities& server) {
  if (!server.modern_types && text.find_first_of("\\\t\n") != std::string::npos) {
    fail("the default of '{}' has a backslash, tab or line break, which ClickHouse {} may misread",
         column.name, server.version);
  }
  return text;
}

bool is_narrow_time(const Type& type) {
  return type.name == "Date" || (type.kind == Kind::DateTime && type.bits == 32);
}

std::string sample_key(Engine& engine, const Draft& draft) {
  const Schema& key = draft.definition.key;
  const Strings texts = spell_each(key, [](const Column& column) {
    return portable_text(fmt::format("min({})", sql::name(column.name)), column.type);
  });
  const TextRow found = engine
                            .texts(fmt::format("SELECT {} FROM (SELECT * FROM {} LIMIT 1)",
                                               join(texts), sql::subquery(draft.select)))
                            .at(0);
  Strings values;
  for (const Column& column : key) {
    values.push_back(sql::cast(sql::text(found.at(values.size()).value_or("")), column.type));
  }
  return draft.definition.layout.complex_key ? "tuple(" + join(values) + ")" : values.front();
}

}  // namespace

Draft draft_dictionary(Engine& engine, const Dictionary& dictionary, const DictionaryRows& rows,
                       const Profile& profile, const Capabilities& server,
                       const Precedent& precedent) {
  Definition definition{
      .name = dictionary.name,
      .server_version = server.version,
      .traits = rows.traits,
      .layout = choose_layout(dictionary, rows, profile, server, precedent.complex_key),
      .lifetime_min = dictionary.lifetime_min,
      .lifetime_max = dictionary.lifetime_max};
  const auto type_of = [&](const Column& column) {
    // Every server has these two, and the values were checked against a stated type.
    const AttributeRule* rule = find_named(dictionary.attributes, column.name);
    if (lists_its_columns(dictionary) && rule != nullptr && !rule->type.empty() &&
        !server.modern_types && is_narrow_time(column.type))
      return Type::parse(column.type.name);
    return dictionary_type(column, profile, server, precedent.columns);
  };
  Strings values;
  for (const Column& column : std::span(rows.schema).first(rows.key.size())) {
    const Type type = definition.layout.complex_key ? type_of(column).with_nullable(false)
                                                    : Type::integer(64, false);
    definition.key.push_back({column.name, type});
    values.push_back(as_dictionary_type(sql::name(column.name), column.type, type, ""));
  }
  std::string from = sql::subquery(rows.select);
  uint64_t row_count = profile.rows;
  if (rows.range) {
    const PublishedRange range = publish_range(*rows.range, server);
    definition.range = {{rows.range->first, range.type}, {rows.range->last, range.type}};
    values.insert(values.end(), {range.first, range.last});
    from += " WHERE " + range.has_points;
    row_count = std::stoull(engine.run("SELECT count() FROM " + from, "TabSeparated"));
  }
  for (const Column& column : std::span(rows.schema).subspan(values.size())) {
    Type type = type_of(column);
    // There NULL reads as the default.
    if (definition.layout.name == "ip_trie") type.nullable = false;
    const std::string stated = definition.traits_of(column).default_value;
    definition.attributes.push_back({column.name, type});
    values.push_back(as_dictionary_type(sql::name(column.name), column.type, type, stated));
    if (stated.empty()) continue;
    const std::string text = portable_text(default_as(stated, column.type, type), type);
    definition.traits[column.name].default_value =
        portable_default(engine.texts("SELECT " + text).at(0).at(0).value_or(""), column, server);
  }

  Draft draft{.definition = definition,
              .columns = definition.columns(),
              .select = select_as(values, names_of(definition.columns()), from),
              .content = sha256_hex(fmt::format("{}\n{}\n{}\n{}\n{}", sql::structure(rows.schema),
                                                join(values), rows.key.size(), profile.rows,
                                                profile.digest)),
              .rows = row_count};
  if (definition.layout.is_lazy()) draft.sample_key = sample_key(engine, draft);
  return draft;
}

}  // namespace dimsmith
