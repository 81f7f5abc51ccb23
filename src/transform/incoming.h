#pragma once

#include <string>

#include "engine/engine.h"
#include "transform/layout.h"

namespace dimsmith {

/// The rows of a transform's SELECT, in the table's types.
class Incoming {
 public:
  /// Throws if a steering column has a type that cannot serve.
  Incoming(const Layout& layout, Table result);

  uint64_t rows() const { return result_.rows; }

  /// Gives each field, `time` in microseconds or NULL, `gone`, `sequence`, and `suspect`, which
  /// is 1 if the key has a NULL or a value changed on its way. A delete has NULL for its values.
  /// The fields with the aliases in `as_they_are` are not converted.
  std::string select(const Strings& as_they_are = {}) const;

  /// A SELECT of the rows, as they came, whose key is among those that the SELECT `keys` gives.
  std::string with_keys(const std::string& keys) const;

  /// Throws, naming the column and some keys, if there is a value that the table cannot hold.
  void check_values(Engine& engine, bool are_events) const;
  /// Throws, naming some, if a key has several rows.
  void check_keys_unique(Engine& engine) const;

 private:
  struct Fault {
    std::string condition;
    size_t position;
    std::string reason;
  };

  std::string gone() const;
  std::vector<Fault> faults(bool are_events) const;

  const Layout& layout_;
  Table result_;
};

}  // namespace dimsmith
