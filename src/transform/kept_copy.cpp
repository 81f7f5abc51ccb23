#include "transform/kept_copy.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <fcntl.h>

#include "base/error.h"
#include "data/function_stream.h"
#include "data/native.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

constexpr std::array<std::array<const char*, 2>, 2> kLayers = {
    {{"base", "base index"}, {"overlay", "overlay index"}}};
constexpr const auto& kBase = kLayers[0];
constexpr const auto& kOverlay = kLayers[1];
constexpr const char* kDropped = "dropped";
constexpr uint64_t kChunkRows = 4096;

Column number_column() { return {"dimsmith_row", Type::integer(64, false)}; }

template <typename Item>
std::string_view bytes_of_items(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

template <typename Item>
std::vector<Item> read_items(const File& file, uint64_t first, uint64_t count) {
  const std::string bytes = file.read_at(first * sizeof(Item), count * sizeof(Item));
  std::vector<Item> items(bytes.size() / sizeof(Item));
  std::copy_n(bytes.data(), items.size() * sizeof(Item), reinterpret_cast<char*>(items.data()));
  return items;
}

std::string block_header(size_t columns, uint64_t rows) {
  std::string header;
  native::append_length(columns, header);
  native::append_length(rows, header);
  return header;
}

/// Writes the block with one more column, which numbers its rows.
void write_numbered(File& file, const Batch& batch, size_t columns, uint64_t first) {
  const std::string header = block_header(columns, batch.rows);
  if (!batch.native.starts_with(header)) fail("a batch of rows is not one block");
  file.write(block_header(columns + 1, batch.rows));
  file.write(std::string_view(batch.native).substr(header.size()));
  std::string column;
  for (const std::string& text : {number_column().name, number_column().type.name}) {
    native::append_length(text.size(), column);
    column += text;
  }
  std::vector<uint64_t> numbers(batch.rows);
  std::iota(numbers.begin(), numbers.end(), first);
  file.write(column.append(bytes_of_items(numbers)));
}

void write_index(File& file, std::vector<KeptRow>& rows, uint64_t at_least) {
  if (rows.size() < at_least) return;
  file.write(bytes_of_items(rows));
  rows.clear();
}

}  // namespace

KeptCopy::KeptCopy(const KeptFolder& folder, Schema columns, KeptFiles kept)
    : folder_(folder), columns_(std::move(columns)), kept_(std::move(kept)) {
  for (const auto& [rows, index] : kLayers) {
    if (rows_in(index) == 0) continue;
    const File file(kept_.files.at(index)->path(), O_RDONLY);
    next_number_ = read_items<KeptRow>(file, rows_in(index) - 1, 1).at(0).number + 1;
  }
  if (!kept_.files.contains(kDropped)) return;
  const File file(kept_.files.at(kDropped)->path(), O_RDONLY);
  dropped_ = read_items<uint64_t>(file, 0, file.size() / sizeof(uint64_t));
}

uint64_t KeptCopy::rows_in(const std::string& role) const {
  const auto found = kept_.files.find(role);
  return found == kept_.files.end() ? 0 : fs::file_size(found->second->path()) / sizeof(KeptRow);
}

uint64_t KeptCopy::rows() const {
  return rows_in(kBase[1]) + rows_in(kOverlay[1]) - dropped_.size();
}

File KeptCopy::extend(const std::string& role) {
  const auto earlier = std::exchange(kept_.files[role], folder_.new_file());
  const fs::path& path = kept_.files[role]->path();
  if (earlier) fs::copy_file(earlier->path(), path);
  return {path, O_WRONLY | O_CREAT | O_APPEND};
}

uint64_t KeptCopy::add(RowStream& rows, const Describe& describe) {
  settle();
  const bool is_first = !kept_.files.contains(kBase[0]);
  std::optional<Batch> first = rows.next();
  if (!first && !is_first) return 0;
  File data = extend((is_first ? kBase : kOverlay)[0]);
  File index = extend((is_first ? kBase : kOverlay)[1]);
  FunctionStream written(rows.schema(), [&] {
    std::optional<Batch> batch = first ? std::exchange(first, {}) : rows.next();
    if (batch) write_numbered(data, *batch, rows.schema().size(), next_number_);
    return batch;
  });
  added_from_ = next_number_;
  std::vector<KeptRow> entries;
  for (RowCursor row(written); row.next();) {
    entries.emplace_back(describe(row)).number = next_number_++;
    if (!is_first) added_keys_.push_back(entries.back().key);
    write_index(index, entries, kChunkRows);
  }
  write_index(index, entries, 0);
  std::ranges::sort(added_keys_);
  return next_number_ - added_from_;
}

void KeptCopy::scan(const std::function<bool(const KeptRow&)>& keep) {
  // It spares nearly all rows the search.
  constexpr size_t kFilterBits = size_t{1} << 20U;
  std::vector<bool> may_be_added(kFilterBits);
  for (const uint64_t key : added_keys_) may_be_added[key % kFilterBits] = true;
  const auto is_replaced = [&](const KeptRow& row) {
    return may_be_added[row.key % kFilterBits] && row.number < added_from_ &&
           std::ranges::binary_search(added_keys_, row.key);
  };
  std::vector<uint64_t> dropped;
  auto earlier = dropped_.begin();
  for (const auto& [data, index] : kLayers) {
    for (uint64_t at = 0, count = rows_in(index); at < count; at += kChunkRows) {
      for (const KeptRow& row :
           read_items<KeptRow>(File(kept_.files.at(index)->path(), O_RDONLY), at, kChunkRows)) {
        const bool was_dropped = earlier != dropped_.end() && *earlier == row.number;
        if (was_dropped) ++earlier;
        if (was_dropped || is_replaced(row) || !keep(row)) dropped.push_back(row.number);
      }
    }
  }
  if (dropped.size() > dropped_.size()) dropped_are_written_ = false;
  dropped_ = std::move(dropped);
  added_keys_.clear();
}

std::vector<uint64_t> KeptCopy::sample_of_places(uint64_t step) const {
  std::vector<uint64_t> places;
  for (const auto& [data, index] : kLayers) {
    for (uint64_t at = step, count = rows_in(index); at < count; at += step)
      places.push_back(
          read_items<KeptRow>(File(kept_.files.at(index)->path(), O_RDONLY), at, 1).at(0).place);
  }
  return places;
}

void KeptCopy::settle() {
  if (!added_keys_.empty()) scan([](const KeptRow&) { return true; });
  if (std::exchange(dropped_are_written_, true)) return;
  kept_.files.erase(kDropped);
  extend(kDropped).write(bytes_of_items(dropped_));
}

void KeptCopy::compact(Engine& engine) {
  constexpr uint64_t kAlwaysAllowed = 1000;
  settle();
  const uint64_t waste = std::max<uint64_t>(dropped_.size(), rows_in(kOverlay[1]));
  if (waste <= kAlwaysAllowed + rows_in(kBase[1]) / 8) return;
  KeptFiles folded{{{kBase[0], folder_.new_file()}, {kBase[1], folder_.new_file()}}};
  Schema numbered = columns_;
  numbered.push_back(number_column());
  engine.write_file(select(engine, numbered), "Native", folded.files[kBase[0]]->path());
  File index(folded.files[kBase[1]]->path(), O_WRONLY | O_CREAT);
  std::vector<KeptRow> entries;
  scan([&](const KeptRow& row) {
    entries.push_back(row);
    write_index(index, entries, kChunkRows);
    return true;
  });
  write_index(index, entries, 0);
  kept_ = std::move(folded);
  dropped_.clear();
}

std::string KeptCopy::select(Engine& engine, const Schema& columns) const {
  const std::string number = sql::structure({number_column()});
  const std::string filter =
      dropped_.empty()
          ? ""
          : fmt::format(" WHERE {} NOT IN (SELECT * FROM {})", number_column().name,
                        engine.read_file(kept_.files.at(kDropped)->path(), "RowBinary", number));
  Strings layers;
  for (const auto& [data, index] : kLayers) {
    if (!kept_.files.contains(data)) continue;
    layers.push_back(fmt::format("SELECT {} FROM {}{}", sql::names(names_of(columns)),
                                 engine.read_file(kept_.files.at(data)->path(), "Native",
                                                  sql::structure(columns_) + ", " + number),
                                 filter));
  }
  return join(layers, " UNION ALL ");
}

Table KeptCopy::table(Engine& engine) {
  settle();
  return {columns_, rows(), sql::subquery(select(engine, columns_)),
          std::make_shared<KeptFiles>(kept_)};
}

KeptFiles KeptCopy::files(std::string note) {
  settle();
  return {kept_.files, std::move(note)};
}

}  // namespace dimsmith
