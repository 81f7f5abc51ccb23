// chDB calls two old names that g++ 12's AddressSanitizer intercepts, but cannot find in glibc.

#include <pthread.h>

extern "C" {
int __pthread_mutex_lock(pthread_mutex_t* mutex) { return pthread_mutex_lock(mutex); }
int __pthread_mutex_unlock(pthread_mutex_t* mutex) { return pthread_mutex_unlock(mutex); }
}
