#include "data/numbered_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "data/batch_builder.h"
#include "data/native.h"
#include "data/row_cursor.h"

namespace dimsmith {
namespace {

std::string block_start(size_t columns, uint64_t rows) {
  std::string start;
  native::append_length(columns, start);
  native::append_length(rows, start);
  return start;
}

Batch as_one_block(const Schema& schema, Batch batch) {
  if (batch.native.starts_with(block_start(schema.size(), batch.rows))) return batch;
  for (const Column& column : schema) {
    if (!column.type.is_plain()) fail("'row-number' needs column '{}' cast to text", column.name);
  }
  std::optional<Batch> only = std::move(batch);
  FunctionStream blocks(schema, [&] { return std::exchange(only, std::nullopt); });
  BatchBuilder builder(schema);
  for (RowCursor cursor(blocks); cursor.next(); builder.end_row()) {
    for (size_t i = 0; i < schema.size(); ++i) {
      cursor.is_null(i) ? builder.add_null(i) : builder.add_text(i, cursor.text(i));
    }
  }
  return builder.take();
}

}  // namespace

Column row_number_column() { return {"dimsmith_row_number", Type::integer(64)}; }

FunctionStream numbered(RowStream& rows) {
  Schema schema = rows.schema();
  schema.push_back(row_number_column());
  return {schema, [&rows, count = int64_t{0}]() mutable -> std::optional<Batch> {
            std::optional<Batch> batch = rows.next();
            while (batch && batch->rows == 0) batch = rows.next();
            if (!batch) return batch;
            BatchBuilder numbers({row_number_column()});
            for (uint64_t row = 0; row < batch->rows; ++row, numbers.end_row()) {
              numbers.add_integer(0, ++count);
            }
            const size_t columns = rows.schema().size();
            Batch block = as_one_block(rows.schema(), std::move(*batch));
            block.native.replace(0, block_start(columns, block.rows).size(),
                                 block_start(columns + 1, block.rows));
            block.native.append(numbers.take().native, block_start(1, block.rows).size());
            return block;
          }};
}

}  // namespace dimsmith
