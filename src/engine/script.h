#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

/// Running ClickHouse SQL that a user typed.
namespace dimsmith {

struct Statement {
  std::string text;  ///< Without its semicolon, and for a query without its FORMAT clause.
  std::string format;
  bool is_query = false;  ///< A SELECT whose rows come to us.
  std::string created_dictionary;
};

std::vector<Statement> split_script(std::string_view script);

/// Whether a statement in any dialect starts as a SELECT does.
bool is_query(std::string_view statement);

/// A statement in any dialect, without the semicolons and the white space at its end.
std::string without_last_semicolon(std::string_view statement);

/// Takes the next piece of output, and says whether it wants more.
using OutputSink = std::function<bool(std::string_view)>;

/// Runs a statement in the embedded engine and passes on its output as it comes, in flat memory.
/// If `sink` throws or wants no more, the statement is left hanging and `engine` is of no more use.
void stream_statement(const std::shared_ptr<Engine>& engine, const Statement& statement,
                      const std::string& format, const OutputSink& sink);

}  // namespace dimsmith
