#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "data/batch_builder.h"
#include "transform/history.h"

namespace dimsmith {

/// Runs the timeline over each key of a pool, compares its versions with the stored ones, and gives
/// a row for each thing to do. Columns: `action`, `d_id` (a tk, or an event's id), `d_number`,
/// `d_start` and `d_end` (microseconds; NULL if there is none or it is open), `d_mark` (open, or
/// for an event gone), and for each group of columns the pool's row that has the values: `d_row0`,
/// ...
class Decisions : public RowByRowStream {
 public:
  static constexpr std::string_view kInsert = "insert";
  static constexpr std::string_view kDelete = "delete";
  static constexpr std::string_view kRemember = "remember";
  /// An update's action has a '0' or a '1' for each of these, then one for each group.
  enum Updated : size_t { kNumber, kStart, kEnd, kFlag, kFirstGroup };

  /// Fills in the counts, the last ids and the examples of `changes` as it goes.
  Decisions(const Pool& pool, const Layout& layout, const LoadBasis& basis, Changes& changes);

  const std::set<std::string>& actions() const { return actions_; }
  /// A row of the key that it was working on.
  uint64_t current_row() const { return key_.any_row; }

 private:
  struct Decision {
    std::string action;
    timeline::Version version;
    bool mark = false;
  };

  bool add_row() override;
  void decide_key();
  timeline::Versions run_timeline();
  std::string update_action(size_t stored_index, const timeline::Version& wanted) const;
  void count(const timeline::Versions& wanted, bool reshaped);

  const Layout& layout_;
  const LoadBasis& basis_;
  Changes& changes_;
  timeline::Rules rules_;
  Pool::Reader reader_;
  Pool::Key key_;
  std::deque<Decision> pending_;
  std::set<std::string> actions_;
};

}  // namespace dimsmith
