#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "engine/engine.h"
#include "project/model.h"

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
class Select {
 public:
  /// Checks the SQL against the sources' columns, by source name.
  Select(const Engine& engine, const Transform& transform, std::map<std::string, Schema> sources);

  /// `c.id` is named `id`, and a source column that passes through keeps its length and the like.
  const Schema& schema() const { return schema_; }

  /// Runs it, and then the transform's checks. Throws for a check that fails.
  Table run(const std::map<std::string, Input>& inputs);
  /// Gives no rows, and only checks the checks' SQL.
  Table rehearse();

 private:
  void explaining_failures(const std::function<void()>& work) const;
  void analyse();
  bool respell_columns();
  void run_check(const Check& check);

  std::unique_ptr<Engine> session_;
  const Transform& transform_;
  std::string sql_;
  std::string origin_;
  std::map<std::string, Schema> sources_;  ///< With the names that the SELECT uses.
  Schema schema_;
};

}  // namespace dimsmith
