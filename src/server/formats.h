#pragma once

#include <map>
#include <mutex>
#include <string>

#include "server/http_service.h"
#include "server/session_pool.h"

namespace dimsmith {

struct ServedFormat {
  std::string name = "Native";
  std::string content_type = "application/octet-stream";
  bool takes_keys = true;  ///< Whether a POST may use it.

  bool is_native() const { return name == "Native"; }
  bool is_text() const { return content_type != ServedFormat().content_type; }
};

/// The engine's formats that hold all rows and need nothing else: no template, schema file,
/// registry or expression. Thread-safe.
class ServedFormats {
 public:
  explicit ServedFormats(SessionPool& sessions) : sessions_(sessions) {}

  /// Throws an HttpRefusal for any other. Native does not start the engine.
  ServedFormat find(const std::string& name);

 private:
  SessionPool& sessions_;
  std::mutex mutex_;
  std::map<std::string, ServedFormat> all_;
};

/// A temporary file with the `count` rows of a FROM expression. Throws an Error if it has more or
/// fewer, and an HttpRefusal if the format cannot hold their types.
SharedFile convert_rows(Engine& engine, const std::string& from, uint64_t count,
                        const ServedFormat& format);

}  // namespace dimsmith
