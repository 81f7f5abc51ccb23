#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "engine/engine.h"
#include "snapshot/store.h"

namespace dimsmith {

/// Gives snapshots in ClickHouse's other formats. The engine starts on first use. Thread-safe.
class FormatConverter {
 public:
  /// Make it before any other thread runs.
  FormatConverter();

  /// The Content-Type of each output format, by its name.
  const std::map<std::string, std::string>& formats();
  /// A file that holds all of the rows. The last few are kept for the next reader.
  std::shared_ptr<const File> convert(const OpenSnapshot& open, const std::string& format);

 private:
  struct Converted {
    std::string snapshot;
    std::string format;
    std::shared_ptr<const File> file;
  };

  std::mutex mutex_;
  std::unique_ptr<Engine> engine_;
  std::map<std::string, std::string> formats_;
  std::deque<Converted> recent_;
};

}  // namespace dimsmith
