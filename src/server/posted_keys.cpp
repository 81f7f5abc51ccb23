#include "server/posted_keys.h"

#include "base/error.h"
#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

/// The engine's parsers turn 300 into the UInt8 44, and would so find another key's row.
Schema as_sent(Schema key, const ServedFormat& format) {
  if (!format.is_text() || contains(format.name, "AndTypes")) return key;
  for (Column& column : key) {
    if (column.type.kind != Kind::Nested) column.type = Type::text();
  }
  return key;
}

/// Each key in RowBinary, and the first of its values that does not fit, or NULL.
std::string select_keys(Engine& engine, const File& body, const ServedFormat& format,
                        const Schema& key) {
  Schema sent = as_sent(key, format);
  const std::string select =
      "SELECT * FROM " + engine.read_file(body.plain_path(), format.name,
                                          format.is_native() ? "" : sql::structure(sent));
  // Native is taken by position: older servers call their columns `id`, or `0` and `1`.
  if (format.is_native()) sent = engine.describe(select);
  if (sent.size() != key.size()) fail("it has {}", count_of(sent.size(), "column"));
  Strings values;
  Strings faults;
  for (size_t i = 0; i < key.size(); ++i) {
    const std::string column = sql::name(key[i].name);
    const Conversion conversion = convert(column, sent[i].type, key[i].type);
    values.push_back(fmt::format("assumeNotNull({})", conversion.value));
    faults.push_back(fmt::format("if({}, ifNull(toString({}), 'NULL'), NULL)",
                                 sql::any_of({"isNull(" + column + ")", conversion.lossy}),
                                 column));
  }
  return fmt::format("SELECT formatRow('RowBinary', {}), coalesce({}) FROM {}", join(values),
                     join(faults), sql::subquery(sql::renamed(select, names_of(key))));
}

}  // namespace

template <typename Read>
auto PostedKeys::refusing(Read read) const {
  try {
    return read();
  } catch (const Error& error) {
    const std::string_view reason = error.what();
    throw HttpRefusal{400, fmt::format("the body must be {}: {}", expected_,
                                       reason.substr(0, reason.find('\n')))};
  }
}

PostedKeys::PostedKeys(Engine& engine, const File& body, const ServedFormat& format,
                       const Schema& key)
    : expected_(fmt::format("keys ({}) in {}", sql::structure(key), format.name)) {
  stream_ = refusing([&] {
    return engine.stream(select_keys(engine, body, format, key),
                         {{"key", Type::bytes()}, {"fault", Type::text().with_nullable(true)}});
  });
  cursor_.emplace(*stream_);
}

bool PostedKeys::next() {
  return refusing([&] {
    if (!cursor_->next()) return false;
    if (!cursor_->is_null(1)) fail("{} does not fit", show_value(cursor_->text(1)));
    return true;
  });
}

}  // namespace dimsmith
