#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "pipeline/load.h"
#include "transform/increment.h"
#include "transform/sources.h"

namespace dimsmith {

/// A transform with a <table>, on its way through a run. A source's `tables` makes it many copies.
class CopyJob {
 public:
  /// Gives a transform's rows: all of them, or for a check none.
  using Compute = std::function<Table(const Transform&)>;

  /// `may_stream` is false if reading while this run writes could block either.
  CopyJob(const Workspace& workspace, const Transform& transform, const RunOptions& options,
          Sources& sources, bool may_stream);

  /// Calls `add` for each transform whose sources must be staged, and adds the others itself.
  void add_sources(const std::function<void(const Transform&, Rejects&)>& add);
  /// Whether it reads straight from its source's connection, which can serve one such job at a
  /// time.
  bool streams() const { return !parts_.empty() && parts_.front().streamed; }
  /// One table's failure does not stop the others; it throws for all at the end. `workspace` is
  /// the calling thread's, and must last until confirm(). `feed` is null without topics.
  void run(Workspace& workspace, const Compute& compute, Feed* feed, TransformReport& report,
           const std::function<void()>& last_moment);
  /// Call it once the user has been told that it succeeded.
  void confirm();

 private:
  struct Part {
    Part(const Transform& its_transform, const fs::path& its_rejects);

    Transform
        transform;  ///< With one table for a source's `tables`, and with its increment's rows.
    PlainTable table;
    std::optional<Increment> increment;
    Rejects rejects;
    std::optional<Schema> streamed;
    std::optional<Copy> copy;
  };

  void add_part(const Transform& transform, const std::string& file_stem);
  void narrow(Part& part);
  void run_part(Workspace& workspace, Part& part, const Compute& compute, Feed* feed,
                TransformReport& report, const std::function<void()>& last_moment);

  const Workspace& workspace_;
  const Transform& transform_;
  const RunOptions& options_;
  Sources& sources_;
  bool may_stream_;
  bool has_many_ = false;
  std::deque<Part> parts_;
};

/// Where a run keeps the rows that a transform, or one table of it, leaves out.
fs::path rejects_file(const Workspace& workspace, const RunOptions& options,
                      const std::string& stem);

/// For a file that goes straight into a table, turns what was guessed of the table's text columns
/// into text, so that `1.10` does not arrive as `1.1`.
void keep_text_for_table(Workspace& workspace, const Transform& transform, Schema& guesses);

}  // namespace dimsmith
