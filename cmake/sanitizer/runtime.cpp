// Part of every sanitized program, where it takes precedence over AddressSanitizer's runtime.

#include <pthread.h>

extern "C" {
// chDB calls these old names, which g++ 12's runtime intercepts but cannot find in glibc.
int __pthread_mutex_lock(pthread_mutex_t* mutex) { return pthread_mutex_lock(mutex); }
int __pthread_mutex_unlock(pthread_mutex_t* mutex) { return pthread_mutex_unlock(mutex); }

// chDB gives threads a signal stack from its own heap, which the runtime would unmap as they end.
const char* __asan_default_options() { return "use_sigaltstack=0"; }
}
