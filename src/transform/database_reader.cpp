#include "transform/database_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "connectors/registry.h"
#include "data/flow.h"
#include "data/function_stream.h"
#include "data/metered_stream.h"
#include "data/numbered_rows.h"

namespace dimsmith {
namespace {

using Reading = DatabaseReader::Reading;

/// Conditions that each row meets exactly one of. None if the rows cannot be split.
Strings ranges_of(Database& database, const Reading& reading, uint64_t count) {
  const Column& column = *find_named(reading.columns, reading.source->split_by);
  if (!column.type.is_exact_number()) {
    log::warn("{}: '{}' is not a number, so the read is not split", reading.source->origin,
              column.name);
    return {};
  }
  const std::string name = database.name(column.name);
  const Type type = column.type.with_nullable(true);
  const TextRow ends =
      read_as_text(
          *database.read({{"low", type}, {"high", type}},
                         fmt::format("(SELECT min({0}) AS {1}, max({0}) AS {2} FROM {3}) b", name,
                                     database.name("low"), database.name("high"), reading.from()),
                         {}))
          .at(0);
  if (!ends[0] || !ends[1]) return {};
  // The bounds need not be exact, only the same on both sides.
  const double low = std::stod(*ends[0]);
  const double step = (std::stod(*ends[1]) + 1 - low) / static_cast<double>(count);
  const auto bound = [&](uint64_t i) {
    return fmt::format("{:.0f}", low + step * static_cast<double>(i));
  };
  Strings ranges = {fmt::format("{0} < {1} OR {0} IS NULL", name, bound(1))};
  for (uint64_t i = 1; i + 1 < count; ++i)
    ranges.push_back(fmt::format("{0} >= {1} AND {0} < {2}", name, bound(i), bound(i + 1)));
  ranges.push_back(fmt::format("{} >= {}", name, bound(count - 1)));
  return ranges;
}

}  // namespace

/// A user may be allowed only some columns, and `*` leaves out MySQL's invisible ones.
Schema describe_source(Database& database, const std::string& relation, const Strings& named) {
  try {
    Schema all = database.describe(relation);
    if (std::ranges::all_of(named,
                            [&](const auto& name) { return find_named(all, name) != nullptr; }))
      return all;
  } catch (const Error&) {
    if (named.empty()) throw;
  }
  return database.describe(fmt::format("(SELECT {} FROM {}) q", database.names(named), relation));
}

std::string Reading::from(const std::string& also) const {
  return filtered(relation, {condition, also});
}

DatabaseReader::DatabaseReader(const Connection& connection, Keeping keeping)
    : connection_(connection), keeping_(std::move(keeping)) {
  try {
    connections_->push_back(open_source(connection));
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
}

Database& DatabaseReader::database() const {
  if (failure_) std::rethrow_exception(failure_);
  return *connections_->front();
}

std::shared_ptr<Reading> DatabaseReader::reading_of(const Source& source, bool is_streamed) {
  Database& db = database();
  const auto literal = [&](std::string_view value) { return db.text(value); };
  auto reading = std::make_shared<Reading>(Reading{
      .source = &source,
      .relation = source.query.empty() ? db.name(source.table)
                                       : fmt::format("({}\n) q", source.query.render(literal)),
      .condition = source.where.render(literal),
      .is_streamed = is_streamed,
      .connections = connections_});
  const std::string way =
      fmt::format("{}\n{} {} {}", reading->from(), source.incremental,
                  source.lookback ? std::to_string(*source.lookback) : "", join(source.key));
  for (auto [at, end] = shareable_.equal_range(way); at != end && !is_streamed; ++at) {
    const Source& other = *at->second->source;
    const bool keeps_order = source.row_number.empty() || other.parallel == 1;
    if (keeps_order && (other.columns.empty() || other.columns == source.columns))
      return at->second;
  }
  reading->columns = describe_source(db, reading->relation, source.columns);
  if (!source.where.empty()) {
    db.describe(fmt::format("(SELECT {} FROM {}) q", db.name(reading->columns.at(0).name),
                            reading->from()));
  }
  if (!source.split_by.empty() && find_named(reading->columns, source.split_by) == nullptr) {
    fail("it has no column '{}' to split by{}", source.split_by,
         did_you_mean(source.split_by, names_of(reading->columns)));
  }
  if (!source.incremental.empty())
    reading->incremental =
        std::make_unique<IncrementalRead>(db, connection_, source, reading->columns);
  if (!is_streamed) shareable_.emplace(way, reading);
  return readings_.emplace_back(reading);
}

void DatabaseReader::start(const Engine& engine) {
  is_on_engines_server_ = connection_.account() == engine.server();
  if (readings_.empty()) return connections_.reset();
  shareable_.clear();
  std::vector<std::packaged_task<void()>> steps;
  for (const auto& reading : readings_) {
    if (reading->is_streamed) continue;
    // Its rows go as soon as the last transform that reads them has ended.
    reading->staged = steps
                          .emplace_back([this, &engine, held = reading]() mutable {
                            stage(engine, *std::exchange(held, {}));
                          })
                          .get_future();
  }
  done_ = std::async(std::launch::async, [this, steps = std::move(steps)]() mutable {
    try {
      begin_snapshot(*std::exchange(connections_, {}));
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    readings_.clear();
    for (auto& step : steps) step();
  });
}

void DatabaseReader::wait_for_staged() const {
  if (done_.valid()) done_.wait();
}

void DatabaseReader::begin_snapshot(Connections& connections) const {
  uint64_t parallel = 1;
  Strings relations;
  for (const auto& reading : readings_) {
    parallel = std::max(parallel, reading->source->parallel);
    if (reading->source->parallel > 1 && !has(relations, reading->relation))
      relations.push_back(reading->relation);
  }
  for (auto& other : connections.front()->begin_shared_snapshot(parallel - 1, relations)) {
    connections.push_back(std::move(other));
  }
  if (connections.size() < parallel) {
    log::info("several connections cannot share a snapshot here, so {} is read on one",
              join(relations));
  }
}

void DatabaseReader::stage(const Engine& engine, Reading& reading) {
  // The connection must not outlast a failure either.
  const std::shared_ptr<Connections> connections = std::move(reading.connections);
  if (failure_) std::rethrow_exception(failure_);
  if (reading.needed.empty() || abandoned_) return;
  if (reading.incremental) {
    reading.table = read_incrementally(engine, reading, connections);
    return;
  }
  const RowStreamPtr rows = abandonable(open(reading, connections));
  FunctionStream counted = numbered(*rows);
  reading.table = reading.is_numbered ? engine.stage(counted)
                  : reading.uses == 1 ? engine.stage_for_one_read(*rows)
                                      : engine.stage(*rows);
  log::debug("read {} of {}", count_of(reading.table.rows, "row"), show_value(reading.from()));
}

Table DatabaseReader::read_incrementally(const Engine& engine, const Reading& reading,
                                         const std::shared_ptr<Connections>& connections) {
  if (!scratch_) scratch_ = std::make_shared<ScratchFolder>(engine.scratch_parent());
  const auto open_part = [&](const Schema& columns, const std::string& from, bool is_of_all) {
    Source pace = *reading.source;
    if (!is_of_all) pace.parallel = 1;
    const Strings names = names_of(columns);
    return abandonable(open({.source = &pace,
                             .relation = from,
                             .columns = columns,
                             .needed = {names.begin(), names.end()}},
                            connections));
  };
  const std::unique_ptr<Engine> session = engine.new_session();
  Engine& local = session->local();
  Table rows = reading.incremental->run(local, keeping_, scratch_, reading.columns, reading.needed,
                                        open_part);
  if (engine.server().empty()) return rows;
  return engine.stage(*local.stream("SELECT * FROM " + rows.from, rows.schema));
}

RowStreamPtr DatabaseReader::abandonable(RowStreamPtr rows) const {
  const std::shared_ptr<RowStream> held = std::move(rows);
  return std::make_unique<FunctionStream>(watched(*held, [this, held](const Batch&) {
    if (abandoned_) fail("the read was abandoned");
  }));
}

RowStreamPtr DatabaseReader::stream(Reading& reading) const {
  wait_for_staged();
  if (failure_) std::rethrow_exception(failure_);
  return open(reading, std::exchange(reading.connections, {}));
}

RowStreamPtr DatabaseReader::open(const Reading& reading,
                                  const std::shared_ptr<Connections>& connections) const {
  Schema wanted = reading.columns;
  std::erase_if(wanted,
                [&](const Column& column) { return !reading.needed.contains(column.name); });
  const Source& source = *reading.source;
  const auto paced = [&](RowStreamPtr rows) {
    return std::make_unique<MeteredStream>(
        throttled(std::move(rows), source.max_rate.rows, source.max_rate.bytes),
        "reading " + show_value(source.name));
  };
  if (is_on_engines_server_) {
    return paced(connections->front()->read(wanted, reading.from(), connection_.zone));
  }
  const size_t readers = std::min<size_t>(connections->size(), source.parallel);
  // More ranges than readers even out a column whose values are not spread evenly.
  const Strings ranges =
      readers > 1 ? ranges_of(*connections->front(), reading, readers * 4) : Strings();
  const Strings froms =
      ranges.empty() ? Strings{reading.from()}
                     : spell_each(ranges, [&](const auto& range) { return reading.from(range); });
  const auto taken = std::make_shared<std::atomic<size_t>>(0);
  std::vector<StreamSupply> supplies;
  for (size_t i = 0; i < readers; ++i) {
    supplies.emplace_back([=, zone = connection_.zone]() -> RowStreamPtr {
      const size_t next = (*taken)++;
      return next < froms.size() ? (*connections)[i]->read(wanted, froms[next], zone) : nullptr;
    });
  }
  return paced(read_ahead(wanted, std::move(supplies)));
}

}  // namespace dimsmith
