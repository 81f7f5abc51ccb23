#include "transform/queried_variables.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "connectors/registry.h"
#include "project/sql_text.h"

namespace dimsmith {
namespace {

using Role = SqlToken::Role;

struct Answer {
  Schema columns;
  std::vector<TextRow> rows;
};

Answer ask(Database& database, const std::string& query, const Zone& zone) {
  const StatementResult result = database.run(query, zone);
  if (!result.rows) fail("its query is no SELECT");
  Answer answer{result.rows->schema()};
  for (RowCursor cursor(*result.rows); answer.rows.size() < 2 && cursor.next();) {
    TextRow& row = answer.rows.emplace_back(answer.columns.size());
    for (size_t i = 0; i < row.size(); ++i) {
      if (!cursor.is_null(i)) row[i] = cursor.text(i);
    }
  }
  return answer;
}

/// `query`, in which `table` has no rows, and a column for each word that might be one.
std::string over_no_rows(const std::string& query, const std::string& table,
                         const std::string& scheme) {
  Strings parts;
  std::set<std::string> columns;
  for (const SqlToken& token : tokens_of(query, scheme)) {
    const bool is_table = token.is_name() && equals_ignoring_case(token.name(), table);
    if (is_table && parts.size() > 2 && parts.back() == ".") parts.resize(parts.size() - 2);
    const bool is_plain = token.is_name() && is_variable_name(token.name());
    if (is_plain) columns.insert(to_lower(token.name()));
    parts.push_back(is_plain && token.role == Role::Quoted ? token.name() : token.text);
  }
  const auto column = [&](const std::string& name) {
    return "NULL AS " + enclose(name, scheme == "mysql" ? '`' : '"');
  };
  return fmt::format("WITH {} AS (SELECT {} LIMIT 0) SELECT * FROM ({}\n) q", table,
                     join(spell_each(columns, column)), join(parts, ""));
}

Answer answer_of(Engine& engine, const Connection& connection, const QueriedVariable& variable,
                 const std::string& own_table) {
  const std::unique_ptr<Database> database = open_source(connection);
  const std::string query =
      variable.query.render([&](std::string_view value) { return database->text(value); });
  const auto is_own = [&](const ListedTable& each) {
    return equals_ignoring_case(each.name, own_table);
  };
  if (own_table.empty() || find_word(query, own_table) == std::string::npos ||
      std::ranges::any_of(database->tables(), is_own)) {
    database->begin_snapshot();
    return ask(*database, query, connection.zone);
  }
  const std::string stand_in = over_no_rows(query, own_table, connection.scheme);
  try {
    database->begin_snapshot();
    return ask(*database, stand_in, connection.zone);
  } catch (const Error&) {
    // PostgreSQL takes those NULLs for text, and MySQL 5 has no WITH.
    return {engine.describe(stand_in), engine.texts(stand_in)};
  }
}

/// MySQL reads a literal as UTC beside a TIMESTAMP, and as it stands beside a DATETIME.
bool is_beside_instant(const std::string& before, const Schema& columns) {
  std::vector<SqlToken> tokens = tokens_of(before, "mysql");
  std::erase_if(tokens, [](const SqlToken& each) { return !each.is_name(); });
  for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) {
    const Column* column = find_named(columns, token->name());
    if (column != nullptr && column->type.is_time()) return column->type.has_zone;
    if (!has({"between", "and"}, to_lower(token->text))) break;
  }
  fail(
      "in a zone other than UTC, a variable's time must follow a column that the source gives, "
      "as in `updated > ${{since}}`");
}

std::string offset_of(Micros difference) {
  const Micros minutes = std::abs(difference) / (60 * kSecond);
  return fmt::format("{}{:02}:{:02}", difference < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

}  // namespace

QueriedValues::QueriedValues(Engine& engine, const Project& project, const Transform& transform) {
  const std::string own_table = transform.dimension ? transform.dimension->table
                                : transform.table   ? transform.table->name
                                                    : "";
  for (const QueriedVariable& variable : transform.variables) {
    with_context(fmt::format("variable '{}' ({})", join(variable.names), variable.origin), [&] {
      const auto [columns, rows] =
          answer_of(engine, project.connection(variable.connection), variable, own_table);
      if (rows.size() != 1) fail("its query gives {}", rows.empty() ? "no row" : "several rows");
      if (columns.size() != variable.names.size()) {
        fail("its query gives {}", count_of(columns.size(), "column"));
      }
      for (size_t i = 0; i < columns.size(); ++i) {
        values_[variable.names[i]] = {rows[0][i], columns[i].type};
        if (rows[0][i]) continue;
        log::warn("{}: '{}' is NULL, and no comparison with it is true", variable.origin,
                  variable.names[i]);
      }
    });
  }
}

Source QueriedValues::filled(Source source, Database& database,
                             const Connection& connection) const {
  const auto literal = [&](std::string_view value) { return database.text(value); };
  const Zone& zone = connection.zone;
  SqlText& sql = source.query.empty() ? source.where : source.query;
  std::map<size_t, Micros> instants;
  for (size_t i = 0; i < sql.pieces.size(); ++i) {
    SqlText::Piece& piece = sql.pieces[i];
    if (piece.variable.empty()) continue;
    const auto& [text, type] = values_.at(piece.variable);
    const bool is_number =
        (type.is_exact_number() && type.kind != Kind::Bool) || type.kind == Kind::Float;
    piece.is_value = text && !is_number;
    piece.text = text.value_or("NULL");
    if (is_number && piece.text.starts_with('-')) piece.text = "(" + piece.text + ")";
    // COALESCE(max(time), '1970-01-01') is text in MySQL, and then a reading of the clock.
    const std::optional<Micros> time =
        parse_time(piece.text, type.kind == Kind::DateTime ? Zone() : zone);
    if (!time || !contains(piece.text, ":") || zone.is_utc()) continue;
    instants[i] = *time;
    if (type.kind == Kind::DateTime) piece.text = format_time(zone.to_local(*time));
  }
  for (const auto& [i, instant] : instants) {
    if (connection.scheme == "postgresql") {
      // A `timestamp` ignores the offset, and a `timestamptz` needs it.
      const Micros reading = zone.to_local(instant);
      sql.pieces[i].text = format_time(reading) + offset_of(reading - instant);
    } else if (connection.scheme == "mysql") {
      const Schema columns = database.describe(
          source.query.empty() ? database.name(source.table)
                               : fmt::format("({}\n) q", source.query.render(literal)));
      const SqlText before{{sql.pieces.begin(), sql.pieces.begin() + static_cast<ptrdiff_t>(i)}};
      if (is_beside_instant(before.render(literal), columns))
        sql.pieces[i].text = format_time(instant);
    }
  }
  return source;
}

}  // namespace dimsmith
