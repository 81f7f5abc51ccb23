#include "transform/copy.h"

#include <algorithm>

#include "base/log.h"
#include "base/meter.h"
#include "connectors/clickhouse/native_rows.h"
#include "data/flow.h"
#include "data/function_stream.h"
#include "transform/evolution.h"
#include "transform/transaction_writer.h"
#include "transform/upsert_rows.h"

namespace dimsmith {

namespace {

using Mode = PlainTable::Mode;

/// A flag, a FixedString or a type with rules of its own was chosen for more than its range.
bool can_grow(const StoredColumn& stored, const Type& from) {
  const Type& type = stored.type;
  if (from.guessed || stored.may_alter || type.kind == Kind::Bool) return false;
  if (type.kind == Kind::String) return type.is_plain() && from.kind == Kind::String;
  return type.plain().kind == type.kind && same_family(type, from);
}

/// A ClickHouse date-time's zone decides how it prints and on which day it falls.
Type in_zone_of(const Type& wider, const Type& earlier) {
  if (wider.kind != Kind::DateTime || wider.name == earlier.name) return wider;
  const size_t zone = earlier.name.find('\'');
  return Type::parse(
      fmt::format("DateTime64({}{}", wider.scale,
                  zone == std::string::npos ? ")" : ", " + earlier.name.substr(zone)));
}

/// Only the server can work out a DEFAULT, so there the NULL is sent.
void default_nulls(Fit& fit) {
  if (fit.is_key || !fit.from.type.nullable || fit.to.type.nullable) return;
  fit.fills_null = !fit.to.has_default || fit.to.type.kind == Kind::Nested;
  if (fit.fills_null) return;
  fit.to.type.nullable = true;
  if (fit.wider) fit.wider->type.nullable = true;
}

/// The same rows under the names of the table's columns, in order.
RowStreamPtr named_as(RowStreamPtr rows, StoredColumns stored, const PlainTable& table) {
  std::erase_if(stored, std::mem_fn(&StoredColumn::generated));
  Schema schema = rows->schema();
  if (schema.size() != stored.size()) {
    fail("the rows have {} and table '{}' has {}, so they cannot be matched by position",
         count_of(schema.size(), "column"), table.name, stored.size());
  }
  for (size_t i = 0; i < schema.size(); ++i) schema[i].name = stored[i].name;
  if (schema == rows->schema()) return rows;
  if (table.batch_rows > 0) rows->limit_batches(table.batch_rows);
  const auto renamed = std::make_shared<FunctionStream>(
      schema, [held = std::shared_ptr<RowStream>(std::move(rows))] { return held->next(); });
  return std::make_unique<FunctionStream>(
      schema, [renamed] { return clickhouse::next_with_names(*renamed); });
}

}  // namespace

Copy::Copy(Engine& engine, PlainTable table, Connection connection, CopyOptions options)
    : engine_(engine),
      table_(std::move(table)),
      connection_(std::move(connection)),
      options_(std::move(options)) {
  open(options_.access);
  if ((options_.fixed_columns || table_.by_position) && !columns())
    fail("{} has no table '{}'", label_of(connection_), table_.name);
}

void Copy::open(Access access) {
  writer_.reset();
  writer_ = open_table_writer(connection_, table_, options_.sender, access);
  if (!writer_)
    writer_ = open_transaction_writer(engine_, connection_, table_, options_.sender, access);
}

void Copy::confirm() {
  if (table_.mode != Mode::Append || options_.access == Access::Read || bookmarks_) return;
  open(Access::Read);
  writer_->drop_receipts();
  close();
}

Counts Copy::write(RowStreamPtr rows, Rejects& rejects, const std::function<void()>& last_moment) {
  rejected_earlier_ = rejects.count();
  if (table_.by_position) rows = named_as(std::move(rows), *columns(), table_);
  uint64_t unchanged = 0;
  std::unique_ptr<Engine> session;
  Table prepared;
  const bool compares = compares_first(table_);
  if (compares) {
    session = engine_.new_session();
    prepared = prepare(*session, *std::exchange(rows, {}), unchanged);
    rows = session->stream("SELECT * FROM " + prepared.from, prepared.schema);
  }
  const RowStreamPtr ahead = read_ahead(std::move(rows));
  if (table_.batch_rows > 0) ahead->limit_batches(table_.batch_rows);
  // Whoever sets max-errors wants the table's types to decide.
  const bool may_widen =
      !options_.fixed_columns && !rejects.are_allowed() && !table_.storing.converts;
  const ValueChange change =
      compares ? ValueChange{ahead->schema()} : value_change(destination(), ahead->schema());
  Fitting fitting(engine_, *ahead, change, match(change.schema, may_widen), rejects);
  TableWriter::Outcome outcome;
  try {
    outcome = write_fitted(fitting, rejects, last_moment);
  } catch (const Fitting::TooNarrow&) {
    const std::string before = bookmarks_ ? bookmarks() : "";
    open(options_.access);
    finish_earlier();
    if (bookmarks_ && bookmarks() != before)
      fail("another run has loaded messages into this table meanwhile");
    fitting.widen();
    outcome = write_fitted(fitting, rejects, last_moment);
  }
  Counts counts{.read = fitting.rows_read() + rejected_earlier_, .overwritten = outcome.matched};
  const uint64_t accepted = counts.read - rejects.count();
  if (outcome.was_retry) {
    log::info(
        "table '{}' has these rows from a run that did not end, so they are not appended again",
        table_.name);
    counts.unchanged = accepted;
  } else {
    counts.inserted = accepted - outcome.matched;
  }
  counts += {.read = unchanged, .unchanged = unchanged};
  return counts;
}

Destination Copy::destination() const {
  return {.storing = table_.storing,
          .connection = connection_,
          .table = {table_.name, connection_.zone},
          .columns = columns().value_or(StoredColumns()),
          .key = compares_first(table_) ? table_.key : Strings(),
          .abbreviates_flags = table_.storing.empty_is_null};
}

Table Copy::prepare(Engine& session, RowStream& rows, uint64_t& unchanged) {
  const Destination keyed = destination();
  Table stored = as_stored(session, keyed, session.stage(rows));
  stored = rows_to_upsert(session, table_, keyed, stored, unchanged);
  if (!table_.technical_key.empty()) table_.key = {table_.technical_key};
  return stored;
}

TableWriter::Outcome Copy::write_fitted(Fitting& rows, Rejects& rejects,
                                        const std::function<void()>& last_moment) {
  Meter meter((options_.access == Access::Write ? "writing " : "planning ") +
              show_value(table_.name));
  const Evolution evolution = evolution_for(rows.fits());
  ddl_ = writer_->ddl(evolution);
  for (const auto& [from, to] : evolution.changed) {
    log::info("a value needs column '{}' of table '{}' to grow from {} to {}", to.name, table_.name,
              from.declared, to.declared);
  }
  const bool guarded = table_.mode == Mode::Replace && !options_.allow_deletes && columns();
  RowStream* in_server = rows.in_server();
  std::optional<Batch> first = in_server != nullptr ? std::nullopt : rows.next();
  const uint64_t read = rows.rows_read() + rejected_earlier_;
  if (!first) rejects.conclude(read);
  if (!first && read == rejects.count() && guarded && writer_->has_rows()) {
    fail(
        "there are no rows to write, so this would empty table '{}'; if that is right, run it with "
        "--allow-deletes",
        table_.name);
  }
  FunctionStream judged(rows.schema(), [&] {
    std::optional<Batch> batch = first ? std::exchange(first, {}) : rows.next();
    if (!batch) rejects.conclude(rows.rows_read() + rejected_earlier_);
    if (batch) meter.add(batch->rows);
    return batch;
  });
  if (position_) writer_->set_position(*position_);
  if (bookmarks_) writer_->set_bookmarks(*bookmarks_);
  if (options_.access == Access::Write)
    return writer_->write(evolution, in_server != nullptr ? *in_server : judged, last_moment);
  while (in_server == nullptr && judged.next()) {
  }
  return {};
}

std::vector<Fit> Copy::match(const Schema& selected, bool may_widen) {
  Schema wanted = selected;
  for (auto& [name, type] : wanted) {
    // Tomorrow's file may have gaps, and the rows that are there have no value for a new column.
    type.nullable = type.nullable || type.guessed || (columns() && table_.mode != Mode::Replace);
    type.has_zone = false;
  }
  for (const std::string& name : table_.key) {
    Column* column = find_named(wanted, name);
    if (column == nullptr) {
      fail_usage("{}: the key '{}' is not in the SELECT{}", table_.origin, name,
                 did_you_mean(name, names_of(selected)));
    }
    if (columns() && find_named(*columns(), name) == nullptr)
      fail("table '{}' has no column '{}' for the key", table_.name, name);
    column->type.nullable = false;
  }
  const StoredColumns made = writer_->columns_for(wanted);
  std::vector<Fit> fits;
  for (const Column& from : selected) {
    const StoredColumn* stored = columns() ? find_named(*columns(), from.name) : nullptr;
    // On ClickHouse and PostgreSQL, `a` and `A` may be two columns.
    if (stored != nullptr && find_named(selected, stored->name) != &from) stored = nullptr;
    if (stored == nullptr && options_.fixed_columns) {
      fail("table '{}' has no column '{}'{}", table_.name, from.name,
           did_you_mean(from.name, names_of(*columns())));
    }
    fits.push_back(stored == nullptr ? Fit{from, made[fits.size()]}
                                     : match_stored(from, *stored, may_widen));
    // In a SQL database that costs nothing, and lets the source drop the column or send NULL.
    if (stored == nullptr && !fits.back().to.holds_whole_type) fits.back().to.type.nullable = true;
  }
  for (std::string& name : table_.key) {
    Fit& fit = fits.at(static_cast<size_t>(find_named(selected, name) - selected.data()));
    fit.is_key = true;
    if (!columns()) fit.to.type.nullable = false;
    name = fit.to.name;
  }
  if (table_.storing.null_is_default) std::ranges::for_each(fits, default_nulls);
  return fits;
}

Fit Copy::match_stored(const Column& from, const StoredColumn& stored, bool may_widen) const {
  if (stored.generated) fail("column '{}' is computed by the database; leave it out", stored.name);
  Fit fit{from, stored};
  const Type& type = stored.type;
  if (!may_widen) return fit;
  StoredColumn wider =
      can_grow(stored, from.type) ? widened_column(*writer_, stored, from.type) : stored;
  if (stored.holds_whole_type) {
    Type grown = in_zone_of(wider.type, type);
    grown.nullable = type.nullable || (from.type.nullable && stored.may_become_nullable &&
                                       !table_.storing.null_is_default);
    wider = writer_->columns_for({{stored.name, grown}}).front();
  }
  if (wider.declared != stored.declared) fit.wider = wider;
  return fit;
}

Evolution Copy::evolution_for(const std::vector<Fit>& fits) const {
  Evolution evolution;
  const StoredColumns stored = columns().value_or(StoredColumns());
  for (const Fit& fit : fits) {
    const StoredColumn* before = find_named(stored, fit.to.name);
    if (before == nullptr || before->name != fit.to.name) {
      evolution.added.push_back(fit.to);
    } else if (fit.to.type.holds(before->type) &&
               (!before->type.holds(fit.to.type) ||
                (fit.to.type.nullable && !before->type.nullable &&
                 fit.to.declared != before->declared))) {
      evolution.changed.push_back({*before, fit.to});
    }
  }
  if (!columns()) {
    evolution.creation = Evolution::Creation::Atomic;
    evolution.primary_key = table_.key;
  }
  return evolution;
}

}  // namespace dimsmith
