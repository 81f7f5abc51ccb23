#include "connectors/file/joined_rows.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/file/declared_columns.h"

namespace dimsmith {
namespace {

/// A place is the file's number, then this many bits of the place in that file.
constexpr unsigned kPlaceBits = 40;

}  // namespace

JoinedRows::JoinedRows(std::vector<InputFile> files, uint64_t max_rows, Open open)
    : files_(std::move(files)), max_rows_(max_rows), open_(std::move(open)) {
  for (this->open(0); rows_->columns().empty() && first_ + 1 < files_.size();) this->open(++first_);
  columns_ = rows_->columns();
}

void JoinedRows::open(size_t file) {
  if (rows_ && file == file_) return;
  rows_.reset();
  file_ = file;
  with_context(files_[file].name, [&] {
    rows_ = open_(files_[file]);
    if (has_all_columns_) rows_->find_late_columns();
  });
}

void JoinedRows::match_columns() {
  const std::vector<TextColumn>& own = rows_->columns();
  positions_ = match_files(names_of(own), names_of(columns_), first_name(), own[0].is_json);
  if (own[0].delimiter != columns_[0].delimiter) {
    // Its numbers and dates may well be written another way too.
    fail("its delimiter is not that of {}; read them as two sources", first_name());
  }
  for (size_t i = 0; i < own.size(); ++i) {
    TextColumn& column = columns_[positions_[i]];
    column.null_is_empty = own[i].null_is_empty;
    column.null_as_text = own[i].null_as_text;
    column.quotes_text = own[i].quotes_text;
  }
  values_.assign(columns_.size(), std::nullopt);
}

void JoinedRows::start() {
  stop();
  open(first_);
  count_ = 0;
}

void JoinedRows::stop() {
  if (rows_) rows_->stop();
  is_started_ = false;
}

bool JoinedRows::next() {
  const auto next_in_file = [&] {
    if (rows_->columns().empty()) return false;
    if (!std::exchange(is_started_, true)) {
      match_columns();
      rows_->start();
    }
    return rows_->next();
  };
  if (count_++ == max_rows_) {
    stop();
    return false;
  }
  while (!with_context(files_[file_].name, next_in_file)) {
    stop();
    if (file_ + 1 == files_.size()) return false;
    open(file_ + 1);
  }
  for (size_t i = 0; i < positions_.size(); ++i) values_[positions_[i]] = rows_->values()[i];
  if (!fault_.empty() || !rows_->fault().empty()) fault_ = rows_->fault();
  place_ = file_ << kPlaceBits | rows_->place();
  return true;
}

bool JoinedRows::find_late_columns() {
  if (!columns_[0].is_json || std::exchange(has_all_columns_, true)) return false;
  stop();
  if (rows_) with_context(files_[file_].name, [&] { rows_->find_late_columns(); });
  const size_t known = columns_.size();
  std::vector<TextColumn> all;
  for (size_t file = first_; file < files_.size(); ++file) {
    open(file);
    const std::vector<TextColumn> before = all;
    for (const TextColumn& column : rows_->columns()) {
      if (find_named(before, column.name) == nullptr) all.push_back(column);
    }
  }
  columns_ = std::move(all);
  return columns_.size() > known;
}

std::string JoinedRows::locate(uint64_t place) const {
  return fmt::format("{}: {}", files_[place >> kPlaceBits].name,
                     rows_->locate(place & ((uint64_t{1} << kPlaceBits) - 1)));
}

}  // namespace dimsmith
