#pragma once

#include <list>
#include <optional>
#include <string>

#include "pipeline/load.h"
#include "transform/topic_reader.h"

namespace dimsmith {

/// The topic sources of one transform, read from the bookmarks in its target. For one thread at a
/// time. After a failure, also of the load that it feeds, destroy it.
class Feed {
 public:
  /// For a load, it also finishes what a killed one left half done in the table.
  Feed(Workspace& workspace, const Transform& transform, const RunOptions& options, bool follows);

  /// Whether the table has been made.
  bool has_table() const { return has_table_; }

  /// For one that follows: gathers messages, and gives true once they make a batch, or false at
  /// `deadline` if none has come.
  bool wait(std::optional<Micros> deadline);
  /// The rows of that batch, or else of all new messages, by source name. Nothing if a topic's
  /// columns are not known yet.
  std::optional<Select::Inputs> read(Engine& engine, Rejects& rejects);

  /// What a dimension must know of those rows. Throws if `select` would compute with a stand-in
  /// for a value.
  StreamFacts facts(const Select& select) const;

  /// What the table must store with those rows, in place of `stored`, which it has now that it is
  /// locked. Throws if another run has loaded from these topics meanwhile.
  std::string advance(const std::string& stored);

 private:
  struct Topic {
    Topic(const Source& its_source, Engine& engine, const kafka::DecodingRules& rules,
          const std::optional<Bookmark>& from, TopicReader::Options options)
        : source(its_source), reader(engine, rules, from, options) {}

    const Source& source;
    TopicReader reader;
  };

  Strings added_columns(const Source& source) const;
  Input last_of_each_key(Input input) const;
  void judge(const StreamFacts& facts) const;
  /// Gives whether all have room for more.
  bool gather(int milliseconds);
  size_t gathered() const;

  const Transform& transform_;
  RunOptions options_;
  bool follows_;
  bool has_table_ = false;
  StoredColumns nested_;
  Bookmarks stored_;
  std::list<Topic> topics_;
  Micros last_batch_ = 0;
};

}  // namespace dimsmith
