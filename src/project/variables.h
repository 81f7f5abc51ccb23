#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "project/model.h"

namespace dimsmith {

/// Text from a project file, with entities resolved, that can still point at its place there.
struct LocatedText {
  std::string text;
  /// An error at an index into `text`.
  std::function<Error(size_t index, std::string_view message)> error;
};

bool is_word_character(char c);
bool is_variable_name(std::string_view name);

/// Fills in `${NAME}` and `${NAME:-default}` from parameters, then from the environment.
class Variables {
 public:
  explicit Variables(std::map<std::string, std::string> parameters, bool reads_environment = true)
      : parameters_(std::move(parameters)), reads_environment_(reads_environment) {}

  /// The text from `from` up to `to`, with each variable as a piece of its own and `$${` as `${`.
  /// Throws for bad syntax. For a variable that is not set, it defers an error and gives nothing.
  std::optional<std::vector<SqlText::Piece>> expand(const LocatedText& source, size_t from,
                                                    size_t to);

  /// Keeps the first problem that matters only to those who use what is being read.
  void defer(const Error& error);
  std::optional<Error> take_deferred();

 private:
  std::optional<std::string> find(const std::string& name) const;

  std::map<std::string, std::string> parameters_;
  bool reads_environment_;
  std::optional<Error> deferred_;
};

}  // namespace dimsmith
