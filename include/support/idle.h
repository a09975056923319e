/* Shows pools to the sanitizers. Memory that lies idle in a pool is as good as freed: using it is
 * an error to AddressSanitizer, and ThreadSanitizer takes its return for a write. In other builds
 * these functions do nothing. */
#ifndef SUPPORT_IDLE_H
#define SUPPORT_IDLE_H

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define IDLE_FOR_ADDRESS_SANITIZER
#elif defined(__SANITIZE_THREAD__)
#define IDLE_FOR_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define IDLE_FOR_ADDRESS_SANITIZER
#elif __has_feature(thread_sanitizer)
#define IDLE_FOR_THREAD_SANITIZER
#endif
#endif

void __asan_poison_memory_region(const volatile void *memory, size_t bytes);
void __asan_unpoison_memory_region(const volatile void *memory, size_t bytes);
void __tsan_write_range(void *memory, long bytes);

/* Comes after the last write to a link that lies in the memory. */
static inline void idle_begin(void *memory, size_t bytes) {
#if defined(IDLE_FOR_ADDRESS_SANITIZER)
  __asan_poison_memory_region(memory, bytes);
#elif defined(IDLE_FOR_THREAD_SANITIZER)
  enum { MOST_CHECKED = 1 << 20 }; /* each byte takes two of shadow */
  __tsan_write_range(memory, bytes < MOST_CHECKED ? bytes : MOST_CHECKED);
#endif
  (void)memory, (void)bytes;
}

/* Returns `memory`, which may be null. */
static inline void *idle_end(void *memory, size_t bytes) {
#if defined(IDLE_FOR_ADDRESS_SANITIZER)
  if (memory)
    __asan_unpoison_memory_region(memory, bytes);
#endif
  (void)bytes;
  return memory;
}

#endif
