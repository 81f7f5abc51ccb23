#pragma once

#include <functional>

#include "connectors/file/text_rows.h"

namespace dimsmith {

/// The rows of one file after another, with their columns matched by name. One file is open at a
/// time. Errors and places name the file.
class JoinedRows final : public TextRows {
 public:
  using Open = std::function<std::unique_ptr<TextRows>(const InputFile&)>;

  JoinedRows(std::vector<InputFile> files, uint64_t max_rows, Open open);

  /// The name of the file whose columns the others must have.
  const std::string& first_name() const { return files_[first_].name; }

  void start() override;
  void stop() override;
  bool next() override;
  bool find_late_columns() override;
  std::string locate(uint64_t place) const override;

 private:
  void open(size_t file);
  void match_columns();

  std::vector<InputFile> files_;
  uint64_t max_rows_;
  Open open_;
  bool has_all_columns_ = false;

  size_t first_ = 0;
  size_t file_ = 0;
  std::unique_ptr<TextRows> rows_;
  bool is_started_ = false;
  std::vector<size_t> positions_;  ///< For each of the open file's columns, which of ours it is.
  uint64_t count_ = 0;
};

}  // namespace dimsmith
