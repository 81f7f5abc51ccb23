#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>

#include "transform/baseline.h"
#include "transform/change_stream.h"
#include "transform/event_log.h"
#include "transform/history.h"

namespace dimsmith {

struct LoadOptions {
  Micros time = 0;  ///< In whole seconds.
  bool allow_deletes = false;
  Access access = Access::Write;  ///< Read is enough for all but commit().
  fs::path state_folder;
  bool saves_memory = false;  ///< Then the engine runs one statement at a time.
  /// From this many versions on, it pays to take steps side by side, and to compute
  /// only the rows whose fingerprints differ.
  int64_t large_table = 50'000;
};

/// One load of one dimension, in three steps. Only commit() writes to the target.
class DimensionLoad {
 public:
  /// Locks the table and starts to learn what it holds. That needs only the SELECT's columns, so it
  /// goes on while the sources are being read and joined.
  DimensionLoad(Engine& engine, const Transform& transform, const Connection& connection,
                PendingRows& rows, LoadOptions options);

  /// Works out what to write, and throws if the load must be refused.
  void plan();
  const Changes& changes() const { return changes_; }
  const Layout& layout() const { return layout_; }
  Strings ddl() const;
  /// All versions as they will be after the commit, as read_versions() would give them.
  StoredRows planned_versions() const;

  /// As a TableWriter's.
  const std::string& bookmarks() const { return table_.state().bookmarks; }
  void set_bookmarks(std::string text) { bookmarks_ = std::move(text); }
  /// Call it before plan(), if the events are Debezium's.
  void set_facts(StreamFacts facts) { facts_ = std::move(facts); }

  /// Writes all or nothing. `last_moment` runs just before the step that decides which.
  void commit(const std::function<void()>& last_moment);

 private:
  bool are_events() const { return basis_.are_events; }
  bool overlaps() const { return is_large() && !options_.saves_memory; }
  bool is_large() const { return basis_.last_tk >= options_.large_table; }
  /// Calls `work` with a session: if steps overlap, at once and on a thread of its own, and
  /// otherwise when its result is asked for.
  template <typename Work>
  auto aside(Work work) const {
    return std::async(overlaps() ? std::launch::async : std::launch::deferred, [this, work] {
      return overlaps() ? work(*engine_.new_session()) : work(engine_);
    });
  }
  bool flag_is_new() const;
  /// A snapshot load at the time of the last one replaces it, so that one's new columns are still
  /// new.
  int64_t first_load_at_this_time() const;
  /// Whether a new column must be filled, so that every key has to be looked at.
  bool touches_all() const;
  void settle_basis();
  void refuse_rival_load() const;

  void plan_snapshot();
  void take_all_rows();
  /// Plans from digests, without computing all rows. False if that cannot be done.
  bool plan_from_digests();
  /// Plans the keys whose fingerprints differ. False if digests prove not to serve.
  bool plan_touched();
  /// Nothing if they are not the rows that were fingerprinted, or cannot be computed apart.
  std::optional<Table> rows_with_keys(const std::string& keys);
  /// Starts to read the versions of the keys that the SELECT `keys` gives, or of all if it is
  /// empty.
  std::future<StoredRows> look_up(const std::string& keys) const;
  void plan_keys(const Incoming& incoming, const std::string& keys, std::future<StoredRows> stored,
                 const std::string& looked_up);
  void guard_deletes() const;
  std::optional<Rows> missing_unknown_row() const;
  TableState state_after() const;
  void record_adoption(LoadRecord& record);
  /// The same rows, but computed while the target is busy with those before them.
  Rows ahead_of_time(const RowSet& rows) const;
  TableChange table_change(const std::optional<Rows>& unknown) const;
  TableChange undo_change(UndoPoint& point);
  void check_written() const;
  /// Lets undo notice an edit of the columns that the baseline's checksum leaves out.
  void seal_other_columns(UndoPoint& point) const;
  /// That of the open versions among the rows that it updates or deletes.
  Checksum checksum_of_altered(Engine& session, Target& target) const;
  /// That of the open versions that the load leaves alone; nothing if it is not known.
  std::future<std::optional<Checksum>> checksum_of_untouched() const;
  void save_cache(std::future<std::string>& written, const Checksum& checksum) const;

  Engine& engine_;
  const Connection& connection_;
  LoadOptions options_;
  std::string transform_;
  DimensionTable table_;
  std::unique_ptr<PendingRows> rows_as_stored_;  ///< Null if the values stay as they are.
  PendingRows& rows_;
  Layout layout_;
  Fingerprinter prints_;
  LoadBasis basis_;
  std::optional<EventLog> events_;
  std::optional<std::string> bookmarks_;
  StreamFacts facts_;
  /// None for events, or for a table on the engine's server, which is hashed as fast as checked.
  std::optional<BaselineCache> cache_;
  std::optional<Baseline> baseline_;

  std::optional<Table> all_rows_;
  std::optional<Incoming> incoming_;  ///< Of those.
  Table fingerprints_;
  bool any_touched_ = true;
  StoredRows stored_;
  StoredRows deleted_;
  Changes changes_;
  std::future<Baseline>
      coming_baseline_;  ///< Last, since it waits for a thread that uses the rest.
};

}  // namespace dimsmith
