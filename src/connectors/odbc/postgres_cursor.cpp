#include "connectors/odbc/postgres_cursor.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "connectors/odbc/fetched_rows.h"
#include "connectors/odbc/result_columns.h"

namespace dimsmith::odbc {
namespace {

std::string with_exact_values(const Session& session, const std::string& select) {
  Strings names;
  Strings values;
  for (const ResultColumn& found : result_columns(session, session.prepare(select))) {
    const char* cast = found.type_name == "money" ? "::numeric" : "";
    values.push_back(names.emplace_back(fmt::format("c{}", names.size())) +
                     (found.column.type.is_time() ? "::text" : cast));
  }
  return fmt::format("SELECT {} FROM ({}\n) q ({})", join(values), select, join(names));
}

class CursorRows : public RowStream {
 public:
  CursorRows(const Session& session, const std::string& select, Schema columns, Zone zone)
      : session_(session), schema_(std::move(columns)), zone_(std::move(zone)) {
    session_.execute(fmt::format("DECLARE {} NO SCROLL CURSOR WITH HOLD FOR {}", cursor_,
                                 with_exact_values(session, select)));
  }

  const Schema& schema() const override { return schema_; }
  void limit_batches(uint64_t rows) override {
    most_rows_ = std::clamp<uint64_t>(rows, 1, most_rows_);
  }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = fetched_ ? fetched_->next() : std::nullopt;
    if (batch || ended_) return batch;
    fetched_.reset();
    fetched_ = fetched_rows(session_,
                            session_.execute(fmt::format("FETCH {} FROM {}", most_rows_, cursor_)),
                            schema_, zone_);
    batch = fetched_->next();
    ended_ = !batch;
    if (ended_) session_.execute("CLOSE " + cursor_);
    return batch;
  }

 private:
  const Session& session_;
  Schema schema_;
  Zone zone_;
  std::string cursor_ = "dimsmith_" + random_hex(4);
  uint64_t most_rows_ = 8192;
  RowStreamPtr fetched_;
  bool ended_ = false;
};

}  // namespace

RowStreamPtr postgres_cursor_rows(const Session& session, const std::string& select,
                                  const Schema& columns, const Zone& zone) {
  return std::make_unique<CursorRows>(session, select, columns, zone);
}

}  // namespace dimsmith::odbc
