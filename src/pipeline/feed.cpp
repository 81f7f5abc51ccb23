#include "pipeline/feed.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "engine/sql.h"
#include "pipeline/claims.h"
#include "transform/copy.h"
#include "transform/dimension_table.h"
#include "transform/nested_columns.h"
#include "transform/sources.h"

namespace dimsmith {
namespace {

using Depth = RunOptions::Depth;

const Strings kPlace = {"_partition", "_offset", "_timestamp"};

/// Whether the topic's rows are upserted as they come, so that a key may well repeat.
bool upserts_messages(const Transform& transform) {
  return transform.select.empty() && transform.table &&
         transform.table->mode == PlainTable::Mode::Upsert;
}

/// The columns that the transform's target names itself.
Strings named_by_target(const Transform& transform) {
  if (transform.table) return transform.table->key;
  const Dimension& dimension = transform.dimension.value();
  Strings names = dimension.key;
  names.insert(names.end(), {dimension.effective, dimension.deleted, dimension.sequence});
  return names;
}

/// A dimension's bookmarks are in its load records, but it has none of those before it is made.
class Shelf {
 public:
  Shelf(Engine& engine, const Transform& transform, const Connection& connection, Access access,
        bool full)
      : engine_(engine),
        connection_(connection),
        table_(transform.table ? *transform.table
                               : PlainTable{.name = transform.dimension->table,
                                            .mode = PlainTable::Mode::Append}),
        access_(access) {
    // A dimension's unfinished loads are its own target's to finish.
    Copy copy = open(transform.table ? access : Access::Read);
    copy.finish_earlier();
    has_table = copy.columns().has_value();
    if (transform.table) columns = copy.columns().value_or(StoredColumns());
    beside_table = Bookmarks::parse(copy.bookmarks());
    copy.close();
    if (!beside_table.precede_table && !beside_table.by_topic.empty()) forget_if_void(full);
    const auto is_computed = [](const StoredColumn& column) {
      return column.has_default && column.holds_whole_type;
    };
    if (std::ranges::any_of(columns, is_computed))
      defaults = clickhouse::column_defaults(connection, table_.name);
    with_rows = beside_table;
    if (!transform.dimension) return;
    with_rows = Bookmarks::parse(
        DimensionTable(*transform.dimension, connection, Access::Read).state().bookmarks);
  }

  std::optional<Bookmark> find(const std::string& topic) const {
    const std::optional<Bookmark> found = with_rows.find(topic);
    return found ? found : beside_table.find(topic);
  }

  /// Stores where a topic's reading begins, unless another run just has.
  void keep_start(const std::string& topic, Bookmark start) {
    start.memory.clear();
    if (access_ == Access::Read) return;
    Copy copy = open(access_);
    beside_table = Bookmarks::parse(copy.bookmarks());
    if (!beside_table.by_topic.emplace(topic, start).second)
      fail("another run has just begun to read topic '{}' into this table", topic);
    beside_table.precede_table = !has_table;
    copy.store_bookmarks(beside_table.text());
  }

  bool has_table = false;
  StoredColumns columns;  ///< Of a plain table.
  clickhouse::ColumnDefaults defaults;
  Bookmarks beside_table;
  Bookmarks with_rows;

 private:
  /// A dropped table's bookmarks must not come to count once a new one is made. An empty table may
  /// be such a new one, or one whose rows are taken away as they come; only the user knows.
  void forget_if_void(bool full) {
    const bool is_untouched = std::ranges::all_of(
        beside_table.by_topic, [](const auto& each) { return each.second.memory.empty(); });
    if (has_table && (is_untouched || !is_empty())) return;
    if (has_table && !full) {
      return log::warn(
          "table '{}' is empty, and gets only the messages after its stored offsets; to start it "
          "over, run it with --full",
          table_.name);
    }
    const Bookmarks found = std::exchange(beside_table, {});
    if (access_ == Access::Read) return;
    Copy locked = open(access_);
    if (Bookmarks::parse(locked.bookmarks()).by_topic == found.by_topic) locked.store_bookmarks("");
  }

  bool is_empty() const {
    const std::unique_ptr<Database> database = open_source(connection_);
    bool found = false;
    // A user who may only insert cannot look.
    Attempted().attempt([&] {
      const RowStreamPtr rows =
          database
              ->run(fmt::format("SELECT 1 FROM {} LIMIT 1", database->name(table_.name)),
                    connection_.zone)
              .rows;
      const std::optional<Batch> first = rows->next();
      found = !first || first->rows == 0;
    });
    return found;
  }

  Copy open(Access access) const { return {engine_, table_, connection_, {.access = access}}; }

  Engine& engine_;
  const Connection& connection_;
  PlainTable table_;
  Access access_;
};

}  // namespace

Feed::Feed(Workspace& workspace, const Transform& transform, const RunOptions& options,
           bool follows)
    : transform_(transform), options_(options), follows_(follows) {
  Shelf shelf(*workspace.engine, transform, target_of(workspace.project, transform),
              options.depth == Depth::Load ? Access::Write : Access::Read, options.full);
  has_table_ = shelf.has_table;
  if (!transform.select.empty()) {
    shelf.columns.clear();
    shelf.defaults.clear();
  }
  nested_ = nested_columns(shelf.columns);
  shelf.columns.insert(shelf.columns.end(), nested_.begin(), nested_.end());
  for (const Source& source : transform.sources) {
    if (!source.is_topic()) continue;
    with_context(context_of(source), [&] {
      const std::optional<Bookmark> from = shelf.find(source.topic.name);
      const Topic& topic = topics_.emplace_back(
          source, *workspace.engine,
          kafka::DecodingRules{source, workspace.project.connection(source.connection),
                               shelf.columns, shelf.defaults, added_columns(source)},
          from, TopicReader::Options{follows, options.allow_gaps});
      if (!from && source.topic.from_latest)
        shelf.keep_start(source.topic.name, topic.reader.bookmark());
    });
  }
  stored_ = transform.dimension ? shelf.with_rows : shelf.beside_table;
}

Strings Feed::added_columns(const Source& source) const {
  Strings named = named_by_target(transform_);
  if (upserts_messages(transform_)) named.insert(named.end(), kPlace.begin(), kPlace.end());
  // Without it, a delete would pass for a row.
  if (transform_.table && !transform_.mentions("_op")) named.emplace_back("_deleted");
  Strings columns = source.topic.added_columns();
  std::erase_if(columns, [&](const std::string& column) {
    return !has(named, column) && !transform_.mentions(column) &&
           find_named(source.declared, column) == nullptr;
  });
  return columns;
}

size_t Feed::gathered() const {
  size_t count = 0;
  for (const Topic& topic : topics_) count += topic.reader.gathered();
  return count;
}

bool Feed::gather(int milliseconds) {
  return std::ranges::all_of(topics_, [&](Topic& topic) {
    return with_context(context_of(topic.source), [&] {
      return topic.reader.gather(topic.source.topic.batch_rows,
                                 milliseconds / static_cast<int>(topics_.size()));
    });
  });
}

bool Feed::wait(std::optional<Micros> deadline) {
  constexpr int kStepMilliseconds = 50;
  bool has_room = gather(0);
  // What came while the last batch was being loaded has been waiting since then.
  Micros first = gathered() > 0 && last_batch_ > 0 ? last_batch_ : now();
  for (; gathered() == 0; first = now()) {
    if (deadline && now() >= *deadline) return false;
    has_room = gather(kStepMilliseconds);
  }
  Micros wait = kDay;
  for (const Topic& topic : topics_) wait = std::min(wait, topic.source.topic.batch_wait);
  while (has_room && now() >= first && now() < first + wait) has_room = gather(kStepMilliseconds);
  last_batch_ = now();
  return true;
}

std::optional<Select::Inputs> Feed::read(Engine& engine, Rejects& rejects) {
  constexpr size_t kSample = 1000;
  Select::Inputs inputs;
  for (Topic& topic : topics_) {
    with_context(context_of(topic.source), [&] {
      const bool samples = options_.depth == Depth::Check;
      for (const Stopwatch waited;
           samples && topic.reader.gather(kSample, 100) && waited.seconds() < 10;) {
      }
      if (std::optional<Input> input = topic.reader.read(engine, rejects, !follows_ && !samples))
        inputs[topic.source.name] = with_flat_arrays(
            upserts_messages(transform_) ? last_of_each_key(*input) : *input, nested_);
      if (!samples) judge(topic.reader.facts());
    });
  }
  if (inputs.size() == topics_.size()) return inputs;
  for (const Topic& topic : topics_) {
    const bool is_unknown = !inputs.contains(topic.source.name);
    if (!is_unknown || inputs.empty()) continue;
    fail("{}: no message has shown its columns yet; declare them with <column>",
         context_of(topic.source));
  }
  return std::nullopt;
}

void Feed::judge(const StreamFacts& facts) const {
  if (!facts.new_truncate.empty()) {
    const std::string finding =
        fmt::format("the event at {} says that its table was truncated", facts.new_truncate);
    if (transform_.table && !options_.allow_gaps)
      fail("{}, which no row can show; to pass over it, run it with --allow-gaps", finding);
    if (transform_.dimension && topics_.size() > 1 && !options_.allow_gaps)
      fail(
          "{}, but which keys came from there is not known; to pass over it, run it with "
          "--allow-gaps",
          finding);
    if (transform_.dimension && topics_.size() == 1 && !options_.allow_deletes)
      fail("{}, which would close every open key; if that is right, run it with --allow-deletes",
           finding);
  }
  for (const std::string& column : facts.incomplete_columns) {
    if (!transform_.table || !may_use_column(transform_, column)) continue;
    fail(
        "an event leaves out '{}' as unchanged, and only a dimension can look up its last value; "
        "leave that column out, or set REPLICA IDENTITY FULL on its table",
        column);
  }
}

StreamFacts Feed::facts(const Select& select) const {
  StreamFacts all = topics_.size() == 1 ? topics_.front().reader.facts() : StreamFacts();
  for (const Topic& topic : topics_) {
    for (const std::string& column : topic.reader.facts().incomplete_columns) {
      all.incomplete_columns.push_back(column);
      if (select.only_carries(topic.source.name, column)) continue;
      fail(
          "{}: an event leaves out '{}' as unchanged, so the SELECT can only pass that column on, "
          "outside of any subquery; or set REPLICA IDENTITY FULL on its table",
          context_of(topic.source), column);
    }
  }
  return all;
}

Input Feed::last_of_each_key(Input input) const {
  Strings key;
  for (const std::string& name : transform_.table->key) {
    const Column* column = find_named(input.schema, name);
    if (column == nullptr) {
      fail("its messages have no field '{}' for the key{}", name,
           did_you_mean(name, names_of(input.schema)));
    }
    key.push_back(column->name);
  }
  std::erase_if(input.schema, [&](const Column& column) {
    return has(kPlace, column.name) && !has(key, column.name) &&
           find_named(transform_.sources.front().declared, column.name) == nullptr;
  });
  // Offsets say nothing of the order between partitions.
  input.select = fmt::format(
      "SELECT {0} FROM (SELECT * FROM ({1}) ORDER BY _offset DESC LIMIT 1 BY _partition, {2}) "
      "ORDER BY _timestamp DESC, _partition LIMIT 1 BY {2}",
      sql::names(names_of(input.schema)), input.select, sql::names(key));
  input.storage.schema = input.schema;
  input.storage.from = sql::subquery(input.select);
  return input;
}

std::string Feed::advance(const std::string& stored) {
  Bookmarks bookmarks = Bookmarks::parse(stored);
  for (const Topic& topic : topics_) {
    const std::string& name = topic.source.topic.name;
    if (options_.depth == Depth::Load && bookmarks.find(name) != stored_.find(name))
      fail("another run has loaded messages of topic '{}' into this table meanwhile", name);
    bookmarks.by_topic[name] = topic.reader.bookmark();
  }
  bookmarks.precede_table = false;
  stored_ = bookmarks;
  has_table_ = true;
  return bookmarks.text();
}

}  // namespace dimsmith
