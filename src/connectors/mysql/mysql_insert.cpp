#include "connectors/mysql/mysql_insert.h"

#include <algorithm>
#include <future>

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
    // One statement gets its values while the server runs the other.
    std::swap(statement_, running_);
    if (used_ != statement_.values) prepare();
    for (unsigned i = 0; i < used_; ++i) bind(i + 1, values_[i], schema_[i % schema_.size()].type);
    wait();
    done_ = std::async(std::launch::async,
                       [prepared = statement_.prepared.get()] { prepared->executeUpdate(); });
    // Else every slot would come to keep room for the longest value that it ever held.
    if (bytes_ >= kBytesPerStatement) values_ = std::vector<Value>(values_.size());
    used_ = 0;
    bytes_ = 0;
  }

  void wait() {
    if (done_.valid()) done_.get();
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

  struct Statement {
    std::unique_ptr<::sql::PreparedStatement> prepared;
    size_t values = 0;
  };

  static bool is_whole(const Type& type) { return type.kind == Kind::Integer; }

  void prepare() {
    const std::string row = "(" + join(Strings(schema_.size(), "?"), ",") + ")";
    const std::string rows = join(Strings(used_ / schema_.size(), row), ",");
    wait();
    statement_.prepared.reset(
        connection_.prepareStatement(fmt::format("{} VALUES {}", head_, rows)));
    statement_.values = used_;
  }

  void bind(unsigned position, const Value& value, const Type& type) {
    if (value.is_null) {
      statement_.prepared->setNull(position, ::sql::DataType::SQLNULL);
    } else if (!is_whole(type)) {
      statement_.prepared->setString(position, value.text);
    } else if (type.is_signed) {
      statement_.prepared->setInt64(position, value.number);
    } else {
      statement_.prepared->setUInt64(position, static_cast<uint64_t>(value.number));
    }
  }

  ::sql::Connection& connection_;
  std::string head_;
  const Schema& schema_;
  std::vector<Value> values_;
  size_t used_ = 0;
  size_t bytes_ = 0;
  Statement statement_;
  Statement running_;
  std::future<void> done_;  ///< Last, since it waits for the thread that uses a statement.
};

}  // namespace

void mysql_insert(::sql::Connection& connection, const std::string& head, RowStream& rows,
                  const Zone& zone) {
  Inserter inserter(connection, head, rows.schema());
  for (RowCursor cursor(rows, zone); cursor.next();) inserter.add_row(cursor);
  inserter.flush();
  inserter.wait();
}

}  // namespace dimsmith
