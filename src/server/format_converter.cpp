#include "server/format_converter.h"

#include <fcntl.h>

#include "engine/embedded_engine.h"
#include "engine/sql.h"

namespace dimsmith {

FormatConverter::FormatConverter() : engine_(open_embedded_engine(fs::temp_directory_path())) {}

const std::map<std::string, std::string>& FormatConverter::formats() {
  const std::lock_guard lock(mutex_);
  if (!formats_.empty()) return formats_;
  for (const TextRow& row : engine_->texts(
           "SELECT name, content_type FROM system.formats WHERE is_output AND name != 'Null'")) {
    formats_[row.at(0).value_or("")] = row.at(1).value_or("");
  }
  return formats_;
}

std::shared_ptr<const File> FormatConverter::convert(const OpenSnapshot& open,
                                                     const std::string& format) {
  constexpr size_t kKept = 8;
  const std::lock_guard lock(mutex_);
  for (const Converted& converted : recent_) {
    if (converted.snapshot == open.snapshot.file && converted.format == format) {
      return converted.file;
    }
  }
  // Having no name, the file goes with its last reader, however the process ends.
  const auto file = std::make_shared<const File>(fs::temp_directory_path(), O_RDWR | O_TMPFILE);
  const std::string rows =
      engine_->read_file(open.file.plain_path(), "Native", sql::structure(open.snapshot.schema));
  engine_->write_file("SELECT * FROM " + rows, format, file->plain_path());
  if (recent_.size() == kKept) recent_.pop_front();
  recent_.push_back({open.snapshot.file, format, file});
  return file;
}

}  // namespace dimsmith
