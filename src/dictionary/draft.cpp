#include "dictionary/draft.h"

#include "base/digest.h"
#include "base/error.h"
#include "dictionary/column_types.h"
#include "dictionary/layout.h"
#include "engine/sql.h"

namespace dimsmith {

Draft draft_dictionary(const Dictionary& dictionary, const DictionaryRows& rows,
                       const Profile& profile, const Capabilities& server,
                       const Precedent& precedent) {
  Definition definition{
      .name = dictionary.name,
      .layout = choose_layout(dictionary.layout, rows, profile, server, precedent.complex_key),
      .lifetime_min = dictionary.lifetime_min,
      .lifetime_max = dictionary.lifetime_max};
  const auto type_of = [&](const Column& column) {
    return dictionary_type(column, profile, server, precedent.columns);
  };
  for (const std::string& name : rows.key) {
    definition.key.push_back(
        {name, definition.layout.has_complex_key()
                   ? type_of(*find_named(rows.schema, name)).with_nullable(false)
                   : Type::integer(64, false)});
  }
  for (const Column& column : rows.schema) {
    if (!has(rows.key, column.name))
      definition.attributes.push_back({column.name, type_of(column)});
  }

  const std::string values = join(spell_each(definition.columns(), [&](const Column& column) {
    return fmt::format("{} AS {}",
                       as_dictionary_type(*find_named(rows.schema, column.name), column.type),
                       sql::name(column.name));
  }));
  return {.definition = definition,
          .select = fmt::format("SELECT {} FROM {}", values, sql::subquery(rows.select)),
          .content = sha256_hex(fmt::format("{}\n{}\n{}\n{}", sql::structure(rows.schema), values,
                                            profile.rows, profile.digest))};
}

}  // namespace dimsmith
