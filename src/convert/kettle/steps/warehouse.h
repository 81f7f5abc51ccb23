#pragma once

#include <string>
#include <vector>

#include "convert/kettle/step.h"

namespace dimsmith::kettle {

/// The table that a step writes or looks up in.
class Warehouse {
 public:
  /// `prefix` is the path of the element that holds `schema` and `table`, with its slash.
  explicit Warehouse(const Step& step, const std::string& prefix = "");

  const Link& link() const { return link_; }
  /// The stored name of a column that the step spells so. Throws if that is empty.
  std::string column(const std::string& spelled) const;
  /// The stream's field, under the name of the column that it goes with.
  Field bind(const Stream& rows, const std::string& field, const std::string& spelled_column) const;
  /// The keys of a step that finds its row by conditions, all of which must be `=`.
  std::vector<Field> keys_of(const Stream& rows, const std::vector<Xml>& keys) const;

  /// Loads a <dimension> or <table> that has those attributes too, and gives the transform's name.
  std::string load(const Stream& rows, const std::vector<Field>& columns, Tag target) const;
  /// The same for an upsert by `keys`, which come first among the columns.
  std::string upsert(const Stream& rows, const std::vector<Field>& keys,
                     const std::vector<Field>& updated, const std::vector<Field>& insert_only,
                     const std::string& technical_key = "") const;

  /// How to find a row of the table.
  struct Search {
    std::vector<Field> keys;  ///< From bind().
    bool nulls_match = false;
    Stream::Condition also;  ///< May be null.
    Tag loaded;  ///< The <source> of what load() wrote; else it is the table before the run.
  };
  /// Gives each row those columns of a row of the table, or NULL if there is none. The first
  /// column must hold no NULL. On MySQL a key that differs only in letter case may be found.
  std::vector<Value> look_up(Stream& rows, const Search& search, const Strings& columns) const;

 private:
  Stream loosely_compared_rows(const Search& search) const;

  const Step& step_;
  Link link_;
  std::string table_;
};

/// Adds a column to load, unless it is there. Throws if another field goes into it.
void add_column(std::vector<Field>& columns, const Field& column);
/// `value`, which is a number, in a form that fails the run where `condition` holds.
std::string failing_if(const Step& step, const std::string& value, const std::string& condition,
                       const std::string& reason);

}  // namespace dimsmith::kettle
