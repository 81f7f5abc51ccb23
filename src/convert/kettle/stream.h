#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "convert/kettle/plan.h"
#include "convert/kettle/select_writer.h"
#include "convert/kettle/values.h"

namespace dimsmith::kettle {

struct SortKey {
  Field field;
  bool descending = false;
};

/// The rows on a hop. It is a value: changing a copy leaves the original alone.
///
/// A step builds SQL from the `sql` of fields, and hands it back here. That `sql` stays valid
/// through every call but group() and Stream::append(), also after its field is removed. What no
/// target uses costs nothing: it is not written, nor is a lookup or row number that only it needs.
class Stream {
 public:
  enum class Keep { First, Last };

  /// The rows of a <source>, in the order in which they are read. With `is_open` it may have more
  /// than those fields, and then any name is taken to be one. Only the fields' `sql` is ignored.
  static Stream read(Plan& plan, Plan::Node source, std::vector<Field> fields, bool is_open);
  /// Stands in for the rows of a refused step: it has any field, and fits with any other stream.
  static Stream refused(Plan& plan);
  /// So many rows without fields.
  static Stream generate(Plan& plan, uint64_t count);
  /// One after the other. Fields pair by position, and take the first one's names.
  static Stream append(const std::vector<Stream>& streams);

  /// Those that are known by name: all, unless is_open().
  const std::vector<Field>& fields() const { return fields_; }
  bool is_open() const { return open_.has_value(); }
  bool knows(const std::string& name) const;
  /// Whether it is one literal, and not NULL, in every row.
  bool is_constant(const Field& field) const;
  /// Whether a step has computed it by just that SQL.
  bool is_defined_as(const Field& field, const std::string& sql) const;
  /// A bound on the number of rows.
  uint64_t most_rows() const { return most_rows_; }
  /// If it is one row of constants, their SQL; else nothing.
  Strings only_row() const;
  /// In any letter case. Throws if there is none.
  Field field(const std::string& name) const;

  /// Computes a value once for each row, without making it a field. `name` is only a wish.
  Field define(const std::string& name, Value value);
  /// Adds a field. As in Kettle, it is called `name_1` if that name is taken.
  Field add(const std::string& name, Value value);
  /// Replaces the field of that name, which `value.name` renames unless it is empty.
  Field replace(const std::string& name, Value value);
  /// Keeps what has been learned about a field, such as its type. Its `sql` and name are as they
  /// were.
  void restate(const Field& field);
  void remove(const std::string& name);
  /// Puts those fields before the others, in place of any of their names.
  void put_first(const std::vector<Field>& fields);
  /// Leaves only those fields, in that order.
  void select(std::vector<Field> fields);

  /// Keeps the rows for which the condition is true, and not NULL.
  void filter(const std::string& condition);
  /// Keeps the first so many.
  void limit(int64_t count);
  /// Rows that tie keep their order. NULL is the least value.
  void sort(const std::vector<SortKey>& keys);
  /// The rows' order, for an ORDER BY; empty if they have none.
  std::string order(bool reversed = false) const;
  /// A value from a window function, which may name order().
  Field window(const std::string& name, Value value);
  /// Counts the rows in their order.
  Field row_number(const std::string& name, int64_t first = 1);
  /// How many rows agree with this one in `keys`.
  Field count_by(const std::string& name, const std::vector<Field>& keys);
  /// `keys`, and if need be one more, so that only neighbouring rows agree in them.
  std::vector<Field> runs_of(std::vector<Field> keys);
  /// Keeps one row of those that agree in `keys`, where NULL equals NULL.
  void keep_one(const std::vector<Field>& keys, Keep keep);
  /// States that no two rows agree in those, which spares a keep_one().
  void set_unique(const std::vector<Field>& keys);
  bool is_unique(const std::vector<Field>& keys) const;
  /// Whether the rows are known to be sorted so that those which agree in `keys` are neighbours.
  bool is_grouped_by(const std::vector<Field>& keys) const;
  /// One row for each value of `keys`, with those and the named aggregates as its fields.
  void group(const std::vector<Field>& keys, const std::vector<Field>& aggregates);

  /// Gets the right stream, with fields that can stand beside this one's, and gives the ON.
  using Condition = std::function<std::string(const Stream& right)>;
  /// Joins, and adds no field. It gives the right stream, only to take fields from for this one.
  /// They are NULL for a row without a match.
  Stream join(Plan::Join kind, const Stream& right, const Condition& on);
  /// Adds all fields of what join() gave.
  void add_all(const Stream& joined);

  /// The <variable>s, <source>s and <select> that give those named values.
  std::vector<Tag> write(const std::vector<Field>& columns) const;
  /// The same for all fields, also unknown ones.
  std::vector<Tag> write() const;

 private:
  /// Where fields come from that are not known by name.
  struct Open {
    size_t node = 0;            ///< A source, or a join of two open streams.
    std::vector<size_t> joins;  ///< Those that it has passed on their right side.
    Strings hidden;             ///< Names that it has, and the stream no longer.
  };

  explicit Stream(Plan& plan) : plan_(&plan) {}

  void push(Plan::Node node);
  Field compute(Plan::Node::Kind kind, const std::string& name, Value value);
  Field unknown(const std::string& name) const;
  Field carried(Field field, size_t join) const;

  bool is_of_open(const Field& field) const;

  Plan* plan_;
  size_t node_ = 0;
  uint64_t most_rows_ = UINT64_MAX;
  std::vector<Field> fields_;
  std::optional<Open> open_;
  std::vector<SortKey> order_;   ///< A key without a name is a count of rows.
  std::vector<Strings> unique_;  ///< Each is the SQL of fields in which no two rows agree.
};

}  // namespace dimsmith::kettle
