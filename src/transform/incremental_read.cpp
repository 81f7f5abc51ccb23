#include "transform/incremental_read.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"

namespace dimsmith {

IncrementalRead::Note IncrementalRead::Note::parse(const std::string& text) {
  const nlohmann::json note = nlohmann::json::parse(text);
  return {note.at("definition"),
          note.at("columns"),
          note.at("mark").is_null() ? std::nullopt
                                    : std::optional<int64_t>(note.at("mark").get<int64_t>()),
          note.at("marked_at"),
          note.at("read_at"),
          note.at("differed")};
}

std::string IncrementalRead::Note::text() const {
  return nlohmann::json{{"definition", definition},
                        {"columns", columns},
                        {"mark", mark ? nlohmann::json(*mark) : nlohmann::json()},
                        {"marked_at", marked_at},
                        {"read_at", read_at},
                        {"differed", differed}}
      .dump();
}

IncrementalRead::IncrementalRead(Database& database, const Connection& connection,
                                 const Source& source, const Schema& columns)
    : database_(database),
      connection_(connection),
      source_(source),
      condition_(
          source.where.render([&](std::string_view value) { return database.text(value); })) {
  if (database.row_hash(columns).empty()) {
    fail_usage(
        "a copy is kept only of MySQL, MariaDB, PostgreSQL and SQLite tables, so 'incremental' "
        "cannot go with a connection to {}",
        connection.scheme);
  }
  if (source.incremental != "*") changes_.emplace(database, connection, source, columns, 0);
  key_ = key_of_source(database, source, columns);
  const Strings primary = source.key.empty() ? names_of(key_) : database.primary_key(source.table);
  key_is_indexed_ = !primary.empty() && primary.front() == key_.front().name;
}

/// Names its folder. A parameter's value is left out, or a new one each night would fill the disk.
std::string IncrementalRead::identity() const {
  return join({connection_.name, source_.name, source_.table,
               source_.where.render([](std::string_view) { return "?"; }), source_.incremental,
               join(source_.key), join(source_.columns)},
              "\n");
}

void IncrementalRead::choose_columns(const Schema& columns, const std::set<std::string>& names) {
  columns_ = columns;
  std::erase_if(columns_, [&](const Column& column) { return !names.contains(column.name); });
  for (Column& column : key_) column = *find_named(columns, column.name);
  Schema hashed = changes_ ? key_ : columns_;
  if (changes_) hashed.push_back(*find_named(columns, changes_->column().name));
  digest_.emplace(database_, database_.name(source_.table), condition_, key_, hashed,
                  key_is_indexed_, connection_.zone);
}

/// All that the kept rows and their hashes depend on, but for the table's contents.
std::string IncrementalRead::definition() const {
  std::string text =
      join({connection_.scheme, connection_.account(), connection_.database, connection_.schema,
            connection_.zone.name(), digest_->from(columns_, {}), key_is_indexed_ ? "indexed" : ""},
           "\n");
  for (const auto& [name, type] : columns_)
    text += fmt::format("\n{} {} {} {}", type.sql(), type.length, type.binary, type.has_zone);
  return sha256_hex(text);
}

Table IncrementalRead::run(Engine& embedded, const Keeping& keeping,
                           std::shared_ptr<const ScratchFolder> scratch, const Schema& columns,
                           std::set<std::string> needed, const Open& open) {
  const Micros started = now();
  KeptFolder folder(keeping.state_folder, identity(), std::move(scratch));
  std::optional<KeptFiles> kept = folder.open();
  Note note = kept ? Note::parse(kept->note) : Note();
  // Another run's transforms may need other columns of this copy.
  needed.insert(note.columns.begin(), note.columns.end());
  for (const Column& column : key_) needed.insert(column.name);
  if (!source_.split_by.empty()) needed.insert(find_named(columns, source_.split_by)->name);
  choose_columns(columns, needed);
  if (note.definition != definition()) {
    kept.reset();
    note = {definition(), names_of(columns_)};
  }
  const std::optional<int64_t> mark =
      changes_ ? changes_->highest(database_.name(source_.table)) : std::nullopt;

  std::optional<KeptCopy> copy;
  if (kept && !refresh(copy.emplace(folder, columns_, std::move(*kept)), note, open)) copy.reset();
  if (!copy || keeping.full) {
    const std::optional<Table> refreshed =
        copy ? std::optional(copy->table(embedded)) : std::nullopt;
    const uint64_t count = fetch(copy.emplace(folder, columns_), {}, open);
    log::debug("table '{}': read whole, {}", source_.table, count_of(count, "row"));
    if (refreshed) report_misses(embedded, *refreshed, copy->table(embedded));
  }
  if (keeping.may_write) {
    copy->compact(embedded);
    if (std::exchange(note.mark, mark) != mark) note.marked_at = now();
    note.read_at = started;
    folder.save(copy->files(note.text()));
  }
  return copy->table(embedded);
}

uint64_t IncrementalRead::fetch(KeptCopy& copy, const std::string& condition, const Open& open) {
  return copy.add(
      *open(digest_->with_hash(columns_), digest_->from(columns_, condition), condition.empty()),
      [&](RowCursor& row) { return digest_->describe(row); });
}

/// Gives false if the copy cannot be brought up to date.
bool IncrementalRead::refresh(KeptCopy& copy, Note& note, const Open& open) {
  uint64_t fetched = 0;
  if (changes_ && !note.mark) return false;
  if (changes_)
    fetched = fetch(copy, changes_->since(*note.mark, note.read_at - note.marked_at), open);
  const TableDigest::Difference difference = digest_->reconcile(copy, note.differed);
  note.differed = difference.any;
  if (difference.is_too_large) return false;
  if (!difference.missing.empty()) fetched += fetch(copy, difference.missing, open);
  if (difference.any && !digest_->matches(copy)) return false;
  log::debug("table '{}': fetched {} for its kept copy of {}", source_.table,
             count_of(fetched, "row"), copy.rows());
  return true;
}

void IncrementalRead::report_misses(Engine& engine, const Table& kept, const Table& all) const {
  constexpr int kKeysShown = 5;
  const Strings key = names_of(key_.empty() ? columns_ : key_);
  const std::vector<TextRow> found = engine.texts(
      fmt::format("SELECT count() OVER (), {0} FROM {1} WHERE {2} NOT IN (SELECT {2} FROM {3}) "
                  "ORDER BY {0} LIMIT {4}",
                  sql::names(key), all.from,
                  fmt::format("sipHash128(toString(tuple({})))", sql::names(names_of(columns_))),
                  kept.from, kKeysShown));
  if (found.empty()) return;
  const Strings keys = spell_each(found, [](const TextRow& row) {
    return join(spell_each(TextRow(row.begin() + 1, row.end()), show_value_or_null));
  });
  log::warn("{}: {} of table '{}' changed while '{}' did not, so only --full sees that: {} = {}",
            source_.origin, count_of(std::stoull(found[0][0].value()), "row"), source_.table,
            source_.incremental, join(key), join(keys, "; "));
}

}  // namespace dimsmith
