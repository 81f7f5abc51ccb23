#include "transform/undo_log.h"

#include "base/error.h"
#include "data/batch_builder.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

const TableName kUndo{.name = "dimsmith_undo", .owner_column = "table_name"};

/// A batch is cut into pieces; its last one says how many rows it has, the others say 0.
enum UndoColumn : size_t { kTable, kLoadNumber, kPart, kPiece, kRows, kData };

Schema undo_schema() {
  const Type number = Type::integer(64);
  return {
      {"table_name", Type::text(255)}, {"load_number", number}, {"part", number}, {"piece", number},
      {"row_count", number},           {"data", Type::bytes()}};
}

/// The names under which a part's columns are stored.
Schema part_schema(const std::vector<Slot>& slots) {
  Schema schema;
  for (const Slot& slot : slots)
    schema.push_back({raw_column(schema.size()), slot.after.type.with_nullable(true)});
  return schema;
}

class Cutter : public RowByRowStream {
 public:
  Cutter(RowStreamPtr rows, std::string table, int64_t load, size_t part)
      : RowByRowStream(undo_schema()),
        rows_(std::move(rows)),
        table_(std::move(table)),
        load_(load),
        part_(part) {}

 private:
  bool add_row() override {
    if (unsent_.empty()) {
      batch_ = rows_->next();
      if (!batch_) return false;
      unsent_ = batch_->native;
    }
    constexpr size_t kPieceBytes = size_t{200} << 10U;
    const std::string_view piece = unsent_.substr(0, kPieceBytes);
    unsent_.remove_prefix(piece.size());
    builder().add_text(kTable, table_);
    builder().add_integer(kLoadNumber, load_);
    builder().add_integer(kPart, static_cast<int64_t>(part_));
    builder().add_integer(kPiece, pieces_++);
    builder().add_integer(kRows, unsent_.empty() ? static_cast<int64_t>(batch_->rows) : 0);
    builder().add_text(kData, piece);
    return true;
  }

  RowStreamPtr rows_;
  std::string table_;
  int64_t load_;
  size_t part_;
  int64_t pieces_ = 0;
  std::optional<Batch> batch_;
  std::string_view unsent_;
};

class Joiner : public RowStream {
 public:
  Joiner(RowStreamPtr pieces, Schema schema)
      : pieces_(std::move(pieces)), piece_(*pieces_), schema_(std::move(schema)) {}

  const Schema& schema() const override { return schema_; }

  std::optional<Batch> next() override {
    Batch batch;
    while (batch.rows == 0 && piece_.next()) {
      batch.native += piece_.text(kData);
      batch.rows = static_cast<uint64_t>(piece_.integer(kRows));
    }
    if (batch.native.empty()) return std::nullopt;
    return batch;
  }

 private:
  RowStreamPtr pieces_;
  RowCursor piece_;
  Schema schema_;
};

}  // namespace

UndoLog::UndoLog(const DimensionTable& table)
    : target_(table.target()),
      table_(table.name().name),
      exists_(target_.describe(kUndo.name).has_value()) {}

Filter UndoLog::loads(Condition::Test test, int64_t load) const {
  const Schema schema = undo_schema();
  return {{{schema[kTable], Condition::Test::Equal, table_},
           {schema[kLoadNumber], test, std::to_string(load)}}};
}

TableChange UndoLog::addition(Engine& engine, int64_t load,
                              const std::vector<RowSet>& parts) const {
  TableChange change{kUndo};
  if (exists_) {
    change.deletes = {loads(Condition::Test::Below, load - kDepth + 1),
                      loads(Condition::Test::Above, load - 1)};
  } else if (!parts.empty()) {
    change.evolution = {.creation = Evolution::Creation::IfMissing,
                        .added = target_.columns_for(undo_schema()),
                        .primary_key = {"table_name", "load_number", "part", "piece"}};
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    const Schema schema = part_schema(parts[i].slots);
    change.inserts.emplace_back(
        [&engine, schema, select = sql::renamed(parts[i].select, names_of(schema)), table = table_,
         load,
         i] { return std::make_unique<Cutter>(engine.stream(select, schema), table, load, i); });
  }
  return change;
}

TableChange UndoLog::removal_after(int64_t load) const {
  if (!exists_) return {kUndo};
  return {.table = kUndo, .deletes = {loads(Condition::Test::Above, load)}};
}

std::optional<StoredRows> UndoLog::read(Engine& engine, int64_t load, size_t part,
                                        const std::vector<Slot>& slots) const {
  if (!exists_) return std::nullopt;
  Filter filter = loads(Condition::Test::Equal, load);
  filter.conditions.push_back({undo_schema()[kPart], Condition::Test::Equal, std::to_string(part)});
  const Table pieces = engine.stage(*target_.read(kUndo, undo_schema(), filter));
  if (pieces.rows == 0) return std::nullopt;
  Joiner rows(
      engine.stream(fmt::format("SELECT * FROM {} ORDER BY piece", pieces.from), undo_schema()),
      part_schema(slots));
  const Table table = engine.stage(rows);
  return StoredRows{table, sql::renamed("SELECT * FROM " + table.from, aliases_of(slots))};
}

}  // namespace dimsmith
