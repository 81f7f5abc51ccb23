#include "transform/fitting.h"

#include <algorithm>

#include "data/function_stream.h"
#include "data/server_query.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "transform/limits.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

std::vector<Limit> limits_for(const Fit& fit, size_t position, StoredColumn column) {
  column.type.nullable = column.type.nullable || fit.fills_null;
  return limits_of(raw_column(position), fit.from.type, column, fit.is_key);
}

std::string breaks_a_limit(const Fit& fit, size_t position, const StoredColumn& column) {
  const Strings conditions = spell_each(limits_for(fit, position, column),
                                        [](const Limit& limit) { return limit.condition; });
  return conditions.empty() ? "0" : fmt::format("ifNull({}, 0)", sql::any_of(conditions));
}

std::string fitted_value(const Fit& fit, size_t position) {
  const Type& to = fit.to.type;
  const std::string value = convert(raw_column(position), fit.from.type, to).value;
  if (fit.fills_null) {
    return fmt::format("ifNull({}, defaultValueOfTypeName({})) AS w{}", value, sql::text(to.name),
                       position);
  }
  return fmt::format("{}({}) AS w{}", to.nullable ? "identity" : "assumeNotNull", value, position);
}

}  // namespace

Fitting::Fitting(const Engine& engine, RowStream& rows, ValueChange change, std::vector<Fit> fits,
                 Rejects& rejects)
    : session_(engine.new_session()),
      rows_(rows),
      change_(std::move(change)),
      fits_(std::move(fits)),
      rejects_(rejects) {
  is_in_server_ = rows.server_query() != nullptr && rows.server_query()->server == engine.server();
  prepare();
}

void Fitting::prepare() {
  schema_.clear();
  faults_.clear();
  for (const Fit& fit : fits_) {
    for (const auto& [condition, reason] : limits_for(fit, schema_.size(), fit.to)) {
      faults_.push_back({condition, schema_.size(), reason});
    }
    schema_.push_back(fit.to.column());
  }
  may_widen_ = std::ranges::any_of(fits_, [](const Fit& fit) { return fit.wider.has_value(); });
  passes_through_ = !is_in_server_ && !change_.apply && chunks_.empty() && faults_.empty() &&
                    std::ranges::all_of(fits_, [](const Fit& fit) {
                      return fit.to.holds_whole_type && fit.from.name == fit.to.name &&
                             fit.from.type.sql() == fit.to.type.sql();
                    });
}

std::optional<Batch> Fitting::next() {
  if (passes_through_) {
    std::optional<Batch> batch = rows_.next();
    if (batch) rows_read_ += batch->rows;
    return batch;
  }
  while (true) {
    if (std::optional<Batch> batch = fitted_ ? fitted_->next() : std::nullopt) return batch;
    if (!fit_next_chunk()) return std::nullopt;
  }
}

RowStream* Fitting::in_server() {
  return is_in_server_ && fit_next_chunk() ? fitted_.get() : nullptr;
}

bool Fitting::fit_next_chunk() {
  fitted_.reset();
  const std::optional<Table> chunk = next_chunk();
  if (!chunk) return false;
  chunk_ = *chunk;
  const bool all_fit =
      faults_.empty() || session_
                             ->texts(fmt::format("SELECT 1 FROM {} WHERE {} > 0 LIMIT 1",
                                                 by_position(chunk_), fault_number()))
                             .empty();
  if (!all_fit && may_widen_ && std::ranges::count(too_narrow(chunk_), true) > 0) throw TooNarrow();
  if (!all_fit) reject_misfits(chunk_);
  Strings values;
  for (const Fit& fit : fits_) values.push_back(fitted_value(fit, values.size()));
  const std::string select =
      fmt::format("SELECT {} FROM {}{}", join(values), by_position(chunk_),
                  all_fit ? "" : fmt::format(" WHERE {} = 0", fault_number()));
  fitted_ = session_->stream(sql::renamed(select, names_of(schema_)), schema_);
  return true;
}

std::optional<Table> Fitting::stage_chunk() {
  constexpr size_t kChunkBytes = size_t{24} << 20U;
  size_t bytes = 0;
  FunctionStream some(rows_.schema(), [&] {
    std::optional<Batch> batch = bytes < kChunkBytes ? rows_.next() : std::nullopt;
    if (batch) bytes += batch->native.size();
    return batch;
  });
  if (is_in_server_ && std::exchange(is_taken_, true)) return std::nullopt;
  Table chunk = session_->stage(is_in_server_ ? rows_ : some);
  rows_read_ += chunk.rows;
  if (chunk.rows == 0) return std::nullopt;
  return change_.apply ? change_.apply(*session_, chunk) : chunk;
}

std::optional<Table> Fitting::next_chunk() {
  if (next_chunk_ < chunks_.size()) return std::exchange(chunks_[next_chunk_++], {});
  std::optional<Table> chunk = stage_chunk();
  if (chunk && may_widen_) {
    chunks_.push_back(*chunk);
    ++next_chunk_;
  }
  return chunk;
}

void Fitting::widen() {
  while (const std::optional<Table> chunk = stage_chunk()) chunks_.push_back(*chunk);
  for (const Table& chunk : chunks_) {
    const std::vector<bool> narrow = too_narrow(chunk);
    for (size_t i = 0; i < fits_.size(); ++i) {
      if (narrow[i]) fits_[i].to = std::exchange(fits_[i].wider, {}).value();
    }
  }
  for (Fit& fit : fits_) fit.wider.reset();
  next_chunk_ = 0;
  prepare();
}

std::vector<bool> Fitting::too_narrow(const Table& chunk) const {
  Strings tests;
  for (const Fit& fit : fits_) {
    const size_t i = tests.size();
    tests.push_back(fit.wider ? fmt::format("max({} AND NOT {})", breaks_a_limit(fit, i, fit.to),
                                            breaks_a_limit(fit, i, *fit.wider))
                              : "max(0)");
  }
  std::vector<bool> narrow;
  const auto found =
      session_->texts(fmt::format("SELECT {} FROM {}", join(tests), by_position(chunk)));
  for (const auto& value : found.at(0)) narrow.push_back(value == "1" || value == "true");
  return narrow;
}

/// 0 for a row that fits, or else its first fault's position plus 1.
std::string Fitting::fault_number() const {
  Strings branches;
  for (const Fault& fault : faults_) {
    branches.push_back(fmt::format("ifNull({}, 0), {}", fault.condition, branches.size() + 1));
  }
  return fmt::format("toInt64(multiIf({}, 0))", join(branches));
}

void Fitting::reject_misfits(const Table& chunk) const {
  const Strings names = names_of(rows_.schema());
  const Type text = Type::text().with_nullable(true);
  Strings values;
  Schema schema;
  for (const Fit& fit : fits_) {
    values.push_back(fmt::format(
        "{} AS w{}", convert(raw_column(values.size()), fit.from.type, text).value, values.size()));
    schema.push_back({fit.from.name, text});
  }
  schema.push_back({"fault", Type::integer(64)});
  const RowStreamPtr misfits =
      session_->stream(fmt::format("SELECT {}, {} AS fault FROM {} WHERE fault > 0", join(values),
                                   fault_number(), by_position(chunk)),
                       schema);
  for (RowCursor cursor(*misfits); cursor.next();) {
    TextRow row(names.size());
    for (size_t i = 0; i < row.size(); ++i) {
      if (!cursor.is_null(i)) row[i] = cursor.text(i);
    }
    const Fault& fault = faults_.at(cursor.integer(row.size()) - 1);
    rejects_.add(fmt::format("column '{}' holds {}, {} (at {} = {})", names[fault.column],
                             show_value_or_null(row[fault.column]), fault.reason, names.front(),
                             show_value_or_null(row.front())),
                 names, row);
  }
}

}  // namespace dimsmith
