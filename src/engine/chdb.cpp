#include "engine/chdb.h"

#include <dlfcn.h>

#include "base/error.h"

namespace dimsmith {
namespace {

template <typename Function>
void bind_symbol(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) fail("libchdb.so lacks {}: dimsmith needs chDB 26.7 or later", name);
}

Chdb load_chdb() {
  void* library = dlopen("libchdb.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) fail("cannot load the engine: {}", dlerror());
  Chdb api{};
  bind_symbol(library, "chdb_connect", api.connect);
  bind_symbol(library, "chdb_close_conn", api.close_conn);
  bind_symbol(library, "chdb_query_n", api.query_n);
  bind_symbol(library, "chdb_query_cmdline", api.query_cmdline);
  bind_symbol(library, "chdb_stream_query_n", api.stream_query_n);
  bind_symbol(library, "chdb_stream_fetch_result", api.stream_fetch_result);
  bind_symbol(library, "chdb_stream_cancel_query", api.stream_cancel_query);
  bind_symbol(library, "chdb_destroy_query_result", api.destroy_query_result);
  bind_symbol(library, "chdb_result_error", api.result_error);
  bind_symbol(library, "chdb_result_buffer", api.result_buffer);
  bind_symbol(library, "chdb_result_length", api.result_length);
  bind_symbol(library, "chdb_result_rows_read", api.result_rows_read);
  bind_symbol(library, "chdb_result_rows_written", api.result_rows_written);

  void (*set_signal_handlers_enabled)(int) = nullptr;
  bind_symbol(library, "chdb_set_signal_handlers_enabled", set_signal_handlers_enabled);
  set_signal_handlers_enabled(0);
  return api;
}

}  // namespace

const Chdb& Chdb::api() {
  static const Chdb loaded = load_chdb();
  return loaded;
}

}  // namespace dimsmith
