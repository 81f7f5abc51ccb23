// chDB has its own allocator, and hands memory that it did not allocate to the next `free` in
// link order. That must be AddressSanitizer's, not the C library's.

extern "C" {
void __interceptor_free(void* memory);
void free(void* memory) { __interceptor_free(memory); }
}
