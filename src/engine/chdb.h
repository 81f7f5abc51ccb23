#pragma once

#include <cstddef>
#include <cstdint>

namespace dimsmith {

/// The functions of chDB's C API that we call. The library is 566 MB and takes 0.1 s to start, so
/// it is loaded on first use and not linked.
struct Chdb {
  struct Connection;
  struct Result;

  /// Thread-safe. Throws an Error if libchdb.so cannot be loaded.
  static const Chdb& api();

  Connection** (*connect)(int argc, char** argv);
  void (*close_conn)(Connection**);
  Result* (*query_n)(Connection*, const char* sql, size_t, const char* format, size_t);
  Result* (*query_cmdline)(int argc, char** argv);
  Result* (*stream_query_n)(Connection*, const char* sql, size_t, const char* format, size_t);
  Result* (*stream_fetch_result)(Connection*, Result* stream);
  void (*stream_cancel_query)(Connection*, Result* stream);
  void (*destroy_query_result)(Result*);
  const char* (*result_error)(Result*);
  char* (*result_buffer)(Result*);
  size_t (*result_length)(Result*);
  uint64_t (*result_rows_read)(Result*);
  uint64_t (*result_rows_written)(Result*);
};

}  // namespace dimsmith
