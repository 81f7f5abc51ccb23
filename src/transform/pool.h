#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transform/row_sql.h"
#include "transform/timeline.h"

namespace dimsmith {

/// All rows of the keys that a load touches, numbered, in the engine. The timeline gets their times
/// and hashes, and names rows by number; values never leave the engine until they are written.
class Pool {
 public:
  struct Inputs {
    std::string incoming;    ///< From Incoming::select().
    std::string stored;      ///< From read_versions().
    std::string remembered;  ///< From EventLog::read(); empty for a snapshot.
    std::string keys;  ///< Stored and remembered rows of other keys are left out; empty for none.
    int64_t load = 0;  ///< This load's number.
    /// Columns added by this load or a later one are unknown in rows older than they are.
    int64_t first_unknown = 0;
    /// Unless such a row has a value: then the column has come back, and the value is history.
    bool values_are_known = false;
  };

  /// One key's rows, in the timeline's order.
  struct Key {
    uint64_t any_row = 0;
    timeline::Versions stored;
    std::vector<int> flags;               ///< flag_state() of each stored version.
    std::vector<timeline::Event> events;  ///< A row without a time has kOpen.
  };

  /// Gives the keys in order. It occupies the engine's session while it lives.
  class Reader {
   public:
    explicit Reader(const Pool& pool);
    bool next(Key& key);

   private:
    void add_row(Key& key);

    const Pool& pool_;
    RowStreamPtr rows_;
    RowCursor row_;
    bool more_;
  };

  Pool(Engine& engine, const Layout& layout, const Inputs& inputs);

  /// What each group of columns does on a change. The first group has the key too.
  std::vector<OnChange> groups() const;
  std::vector<Slot> columns_of(size_t group) const;
  /// A join that brings in, under their aliases, the group's columns of the row numbered `row`.
  std::string join_group(size_t group, const std::string& row) const;
  /// The same for `sequence` and `load`.
  std::string join_event(const std::string& row) const;

  std::string shown_key_of(uint64_t row) const;
  /// The fields of a row, as text.
  TextRow values_of(uint64_t row) const;

 private:
  struct Group {
    OnChange on_change;
    int64_t since;
    std::vector<Slot> columns;
  };

  RowStreamPtr outlines() const;

  Engine& engine_;
  const Layout& layout_;
  Micros open_from_;
  bool values_are_known_;
  std::vector<Group> groups_;
  Table rows_;
};

}  // namespace dimsmith
