#include "transform/topic_reader.h"

#include <algorithm>
#include <deque>
#include <future>

#include "base/error.h"
#include "base/log.h"
#include "connectors/registry.h"
#include "data/function_stream.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

constexpr size_t kChunkBytes = size_t{8} << 20U;
constexpr size_t kChunkMessages = 65'536;
constexpr size_t kMostGatheredBytes = size_t{64} << 20U;
constexpr double kSecondsBetweenLooks = 30;

/// A SELECT of `columns`, which hold all of the table's values. Those that it lacks have their
/// default, or are NULL or empty.
std::string widened(const Table& table, const Schema& columns,
                    const clickhouse::ColumnDefaults& defaults) {
  if (sql::structure(table.schema) == sql::structure(columns)) return "SELECT * FROM " + table.from;
  Strings defaulted;
  const Strings values = spell_each(columns, [&](const Column& column) {
    const auto found = std::ranges::find(table.schema, column.name, &Column::name);
    if (found == table.schema.end()) {
      if (const auto* stated = find_named(defaults, column.name))
        defaulted.push_back(sql::cast(stated->expression, column.type) + " AS " +
                            sql::name(column.name));
      return fmt::format("defaultValueOfTypeName({})", sql::text(column.type.sql()));
    }
    const Conversion wider = convert(raw_column(static_cast<size_t>(found - table.schema.begin())),
                                     found->type, column.type);
    return sql::cast(wider.value, column.type);
  });
  std::string select = sql::renamed(
      fmt::format("SELECT {} FROM {}", join(values), by_position(table)), names_of(columns));
  if (defaulted.empty()) return select;
  return fmt::format("SELECT * REPLACE ({}) FROM ({})", join(defaulted), select);
}

}  // namespace

/// Decodes chunks of messages side by side, and gives their rows in order.
class TopicReader::Decoding {
 public:
  Decoding(TopicReader& reader, const Engine& engine, Rejects& rejects, bool to_ends)
      : reader_(reader), engine_(engine), rejects_(rejects), to_ends_(to_ends) {}

  /// Null at the end.
  kafka::Decoded::Rows* front() {
    while (ready_.empty() && advance()) {
    }
    return ready_.empty() ? nullptr : &ready_.front();
  }

  /// The next batch, if it has those columns.
  std::optional<Batch> next_of(const Schema& schema) {
    for (kafka::Decoded::Rows* rows = nullptr; (rows = front()) != nullptr; next_batch_ = 0) {
      if (rows->schema != schema) break;
      if (next_batch_ < rows->batches.size()) return std::move(rows->batches[next_batch_++]);
      ready_.pop_front();
    }
    return std::nullopt;
  }

 private:
  struct Chunk {
    std::unique_ptr<Engine> session;
    kafka::Messages messages;
    std::future<kafka::Decoded> decoded;  ///< Last, since it waits for the thread.
  };

  bool advance() {
    kafka::Messages messages = reader_.next_chunk(to_ends_);
    const bool is_over = messages.items.empty();
    if (is_over && chunks_.empty()) return false;
    std::optional<Chunk> done;
    if (is_over || chunks_.size() >= reader_.source_.parallel) {
      chunks_.front().decoded.wait();
      done.emplace(std::move(chunks_.front()));
      chunks_.pop_front();
    }
    if (!is_over) {
      Chunk& chunk = chunks_.emplace_back(
          Chunk{done ? std::move(done->session) : engine_.new_session(), std::move(messages)});
      chunk.decoded = std::async(std::launch::async, [this, &chunk] {
        return reader_.decoder_->decode(*chunk.session, chunk.messages.items);
      });
    }
    if (done) take(done->decoded.get(), done->messages);
    return true;
  }

  void take(kafka::Decoded decoded, const kafka::Messages& messages) {
    for (const auto& [index, reason] : decoded.misfits) {
      const kafka::Message& message = messages.items.at(index);
      rejects_.add(
          fmt::format("topic '{}', partition {}, offset {}: {}", reader_.source_.topic.name,
                      message.partition, message.offset, reason),
          {"partition", "offset", "key", "value"},
          {std::to_string(message.partition), std::to_string(message.offset),
           std::optional<std::string>(message.key), std::optional<std::string>(message.value)});
    }
    std::ranges::move(decoded.rows, std::back_inserter(ready_));
  }

  TopicReader& reader_;
  const Engine& engine_;
  Rejects& rejects_;
  bool to_ends_;
  std::deque<kafka::Decoded::Rows> ready_;
  size_t next_batch_ = 0;
  std::deque<Chunk> chunks_;
};

TopicReader::TopicReader(Engine& engine, kafka::DecodingRules rules,
                         const std::optional<Bookmark>& from, Options options)
    : source_(rules.source),
      connection_(rules.connection),
      options_(options),
      defaults_(rules.defaults),
      consumer_(connection_, source_.topic.name) {
  const kafka::Offsets next = first_offsets(from);
  const kafka::Offsets ends = options.follows ? kafka::Offsets() : consumer_.ends();
  consumer_.start(next);
  if (!options.follows) consumer_.stop_at(ends);
  bookmark_ = from.value_or(Bookmark());
  rules.memory = bookmark_.memory;
  for (const std::string& name : source_.topic.is_debezium ? kChangeColumns : Strings()) {
    if (has(rules.added_columns, name)) continue;
    rules.added_columns.push_back(name);
    unwanted_.push_back(name);
  }
  decoder_ = std::make_unique<kafka::Decoder>(engine.local(), rules);
}

kafka::Offsets TopicReader::first_offsets(const std::optional<Bookmark>& from) const {
  if (!from) return source_.topic.from_latest ? consumer_.ends() : consumer_.beginnings();
  if (from->cluster == consumer_.cluster_id()) return without_gaps(from->next);
  const std::string finding = fmt::format(
      "the table's offsets are those of the cluster {}, but {} is the cluster {}",
      show_value(from->cluster), label_of(connection_), show_value(consumer_.cluster_id()));
  if (!options_.allows_gaps)
    fail("{}; to read this one from its oldest messages, run it with --allow-gaps", finding);
  log::warn("{}", finding);
  return consumer_.beginnings();
}

kafka::Offsets TopicReader::without_gaps(kafka::Offsets next) const {
  const kafka::Offsets beginnings = consumer_.beginnings();
  const kafka::Offsets ends = consumer_.ends();
  Strings findings;
  for (const auto& [partition, oldest] : beginnings) {
    int64_t& offset = next[partition];
    if (offset >= oldest && offset <= ends.at(partition)) continue;
    findings.push_back(
        offset < oldest
            ? fmt::format("in partition {}, retention has deleted offsets {} to {}, which were "
                          "never loaded",
                          partition, offset, oldest - 1)
            : fmt::format("partition {} ends at offset {}, before the {} that was reached, so it "
                          "was cut or made anew",
                          partition, ends.at(partition), offset));
    offset = oldest;
  }
  std::erase_if(next, [&](const auto& each) {
    if (beginnings.contains(each.first)) return false;
    findings.push_back(fmt::format("partition {} is gone, so it was made anew", each.first));
    return true;
  });
  if (findings.empty()) return next;
  const std::string all = fmt::format("topic '{}': {}", source_.topic.name, join(findings, "; "));
  if (!options_.allows_gaps)
    fail("{}. To go on from the oldest messages there, run it with --allow-gaps", all);
  log::warn("{}", all);
  return next;
}

/// The client reconnects by itself, so an outage is only told of.
void TopicReader::look_after_brokers() {
  if (since_look_.seconds() < kSecondsBetweenLooks) return;
  since_look_ = {};
  if (const std::string trouble = consumer_.client().take_trouble(); !trouble.empty()) {
    log::warn("{}: {}", label_of(connection_), trouble);
  } else if (consumer_.has_grown()) {
    consumer_.start(without_gaps(consumer_.reached()));
  }
}

bool TopicReader::gather(size_t most, int milliseconds) {
  if (options_.follows && gathered() == 0) look_after_brokers();
  consumer_.fetch(gathered_, most, kMostGatheredBytes, milliseconds);
  return gathered() < most && gathered_.bytes < kMostGatheredBytes && !consumer_.has_ended();
}

kafka::Messages TopicReader::next_chunk(bool to_ends) {
  constexpr int kPollMilliseconds = 100;
  kafka::Messages chunk;
  if (gathered() > 0) {
    std::vector<kafka::Message>& items = gathered_.items;
    const size_t count = (items.size() - 1) / (1 + gathered_.bytes / kChunkBytes) + 1;
    const size_t bytes = gathered_.bytes / items.size() * count;
    chunk = {{items.begin(), items.begin() + std::ptrdiff_t(count)}, bytes, gathered_.storage};
    items.erase(items.begin(), items.begin() + std::ptrdiff_t(count));
    gathered_.bytes -= bytes;
    if (items.empty()) gathered_ = {};
    return chunk;
  }
  for (Stopwatch silence; to_ends && !consumer_.has_ended() &&
                          chunk.items.size() < kChunkMessages && chunk.bytes < kChunkBytes;) {
    if (consumer_.fetch(chunk, kChunkMessages, kChunkBytes, kPollMilliseconds)) silence = {};
    if (silence.seconds() < connection_.timeout_seconds) continue;
    consumer_.client().refuse(fmt::format("no message came within the connection's timeout of {} s",
                                          connection_.timeout_seconds));
  }
  return chunk;
}

std::optional<Input> TopicReader::read(Engine& engine, Rejects& rejects, bool to_ends) {
  const auto tables = std::make_shared<std::vector<Table>>();
  Decoding decoding(*this, engine.local(), rejects, to_ends);
  while (const kafka::Decoded::Rows* rows = decoding.front()) {
    const Schema schema = rows->schema;
    FunctionStream alike(schema, [&] { return decoding.next_of(schema); });
    tables->push_back(engine.stage(alike));
  }
  const Schema columns = decoder_->columns();
  if (columns.empty()) return std::nullopt;
  if (tables->empty()) {
    FunctionStream none(columns, [] { return std::nullopt; });
    tables->push_back(engine.stage(none));
  }
  const std::string select = join(
      spell_each(*tables, [&](const Table& table) { return widened(table, columns, defaults_); }),
      " UNION ALL ");
  Input input{columns, select};
  if (source_.topic.is_debezium) {
    facts_ = as_changes(engine, input, bookmark_);
    std::erase_if(input.schema, [&](const Column& column) { return has(unwanted_, column.name); });
    input.select =
        fmt::format("SELECT {} FROM ({})", sql::names(names_of(input.schema)), input.select);
  }
  input.storage = {.schema = input.schema, .from = sql::subquery(input.select), .storage = tables};
  for (const Table& table : *tables) input.storage.rows += table.rows;
  return input;
}

Bookmark TopicReader::bookmark() const {
  return {consumer_.cluster_id(), consumer_.reached(), decoder_->memory(), bookmark_.snapshots,
          bookmark_.truncates};
}

}  // namespace dimsmith
