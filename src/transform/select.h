#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <string>

#include "engine/engine.h"
#include "project/model.h"
#include "transform/pending_rows.h"
#include "transform/query_tree.h"

namespace dimsmith {

/// A source's rows as a SELECT of the engine.
struct Input {
  Schema schema;
  std::string select;
  Table storage;
};

/// Whether the transform's SQL might use a column of that name. It judges by the text alone, so
/// reading can start before the engine has, and a wrong "no" could only make the SELECT fail.
bool may_use_column(const Transform& transform, const std::string& column);

/// A transform's SELECT, in a session of its own.
class Select : public PendingRows {
 public:
  using Inputs = std::map<std::string, Input>;

  /// Checks the SQL against the sources' columns, by source name. `inputs` is called once, when
  /// their rows are first needed.
  Select(const Engine& engine, const Transform& transform, std::map<std::string, Schema> sources,
         std::function<Inputs()> inputs);

  /// `c.id` is named `id`, and a source column that passes through keeps its length and the like.
  const Schema& schema() const override { return schema_; }

  /// Runs it, and then the transform's checks. Throws for a check that fails.
  Table all() override;
  bool is_cheap_in_parts() const override {
    return tracing_.only_joins && transform_.checks.empty();
  }
  Strings carriers() const override;
  /// Whether it does nothing with a source's column but perhaps pass it on.
  bool only_carries(const std::string& source, const std::string& column) const;
  Table digested(const std::vector<Digest>& digests, const Query& query,
                 const Schema& its_columns) override;
  Table few(const Query& query) override;
  /// Gives no rows, and only checks the checks' SQL.
  Table rehearse();

 private:
  void explaining_failures(const std::function<void()>& work) const;
  void analyse();
  bool respell_columns();
  /// Makes each source's name stand for its rows, with those digests in them.
  void define_sources(const std::vector<Digest>& digests);
  Table unstored() const;
  void run_check(const Check& check);

  std::unique_ptr<Engine> session_;
  const Transform& transform_;
  std::string sql_;
  std::string origin_;
  std::map<std::string, Schema> sources_;  ///< With the names that the SELECT uses.
  std::shared_future<Inputs> inputs_;
  Schema schema_;
  Tracing tracing_;
};

}  // namespace dimsmith
