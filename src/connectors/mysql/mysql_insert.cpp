#include "connectors/mysql/mysql_insert.h"

#include <algorithm>

#include <cppconn/connection.h>
#include <cppconn/datatype.h>
#include <cppconn/prepared_statement.h>
#include <fmt/core.h>

#include "data/row_cursor.h"

namespace dimsmith {
namespace {

class Inserter {
 public:
  Inserter(::sql::Connection& connection, std::string head, const Schema& schema)
      : connection_(connection),
        head_(std::move(head)),
        schema_(schema),
        values_(std::max<size_t>(1, kValuesPerStatement / schema.size()) * schema.size()) {}

  void add_row(RowCursor& row) {
    for (size_t i = 0; i < schema_.size(); ++i) {
      Value& value = values_[used_++];
      value.is_null = row.is_null(i);
      if (value.is_null) continue;
      if (is_whole(schema_[i].type)) {
        value.number = row.integer(i);
      } else {
        value.text->assign(row.text(i));
        bytes_ += value.text.length();
      }
    }
    if (used_ == values_.size() || bytes_ >= kBytesPerStatement) flush();
  }

  void flush() {
    if (used_ == 0) return;
    if (used_ != prepared_for_) prepare();
    for (unsigned i = 0; i < used_; ++i) bind(i + 1, values_[i], schema_[i % schema_.size()].type);
    statement_->executeUpdate();
    // Else every slot would come to keep room for the longest value that it ever held.
    if (bytes_ >= kBytesPerStatement) values_ = std::vector<Value>(values_.size());
    used_ = 0;
    bytes_ = 0;
  }

 private:
  static constexpr size_t kValuesPerStatement = 8192;
  /// Well under the smallest default of max_allowed_packet, 4 MB.
  static constexpr size_t kBytesPerStatement = size_t{1} << 20U;

  struct Value {
    bool is_null = false;
    int64_t number = 0;
    ::sql::SQLString text;
  };

  static bool is_whole(const Type& type) { return type.kind == Kind::Integer; }

  void prepare() {
    const std::string row = "(" + join(Strings(schema_.size(), "?"), ",") + ")";
    const std::string rows = join(Strings(used_ / schema_.size(), row), ",");
    statement_.reset(connection_.prepareStatement(fmt::format("{} VALUES {}", head_, rows)));
    prepared_for_ = used_;
  }

  void bind(unsigned position, const Value& value, const Type& type) {
    if (value.is_null) {
      statement_->setNull(position, ::sql::DataType::SQLNULL);
    } else if (!is_whole(type)) {
      statement_->setString(position, value.text);
    } else if (type.is_signed) {
      statement_->setInt64(position, value.number);
    } else {
      statement_->setUInt64(position, static_cast<uint64_t>(value.number));
    }
  }

  ::sql::Connection& connection_;
  std::string head_;
  const Schema& schema_;
  std::vector<Value> values_;
  size_t used_ = 0;
  size_t bytes_ = 0;
  std::unique_ptr<::sql::PreparedStatement> statement_;
  size_t prepared_for_ = 0;
};

}  // namespace

void mysql_insert(::sql::Connection& connection, const std::string& head, RowStream& rows,
                  const Zone& zone) {
  Inserter inserter(connection, head, rows.schema());
  for (RowCursor cursor(rows, zone); cursor.next();) inserter.add_row(cursor);
  inserter.flush();
}

}  // namespace dimsmith
