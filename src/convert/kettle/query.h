#pragma once

#include <string>
#include <vector>

#include "convert/kettle/step.h"
#include "project/sql_text.h"

namespace dimsmith::kettle {

/// The SQL of a Table input step, as a project takes it.
class Query {
 public:
  /// `step` is a TableInput. Throws unless its SQL is one SELECT.
  Query(const Xml& step, const Link& link, const Scope& scope);

  size_t parameter_count() const;
  /// Puts SQL in the place of each `?`.
  void bind(const Strings& values);

  /// The fields that it is known to give, in their order.
  const std::vector<Field>& fields() const { return fields_; }
  /// Whether it gives others too.
  bool is_open() const { return is_open_; }
  std::string text() const;
  /// The table, if it only takes columns and rows from one; else nothing.
  const std::string& table() const { return table_; }
  /// A <source> without a name.
  Tag source() const;

 private:
  /// A range of tokens_.
  struct Item {
    size_t start = 0;
    size_t end = 0;
  };

  std::vector<SqlToken> words_of(Item item) const;
  std::string text_of(Item item) const;
  std::string name_of(const SqlToken& token) const;
  std::string name_of(Item item) const;
  std::vector<Item> select_list();
  void find_fields(const std::vector<Item>& items, const std::vector<Field>& cached);
  void find_table(const std::vector<Item>& items);

  Link link_;
  std::vector<SqlToken> tokens_;
  size_t from_ = 0;   ///< The token after the select list.
  size_t where_ = 0;  ///< With a table, the first token of its condition.
  std::vector<Field> fields_;
  bool is_open_ = false;
  std::string table_;
};

}  // namespace dimsmith::kettle
