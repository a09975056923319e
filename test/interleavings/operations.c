/* What the explored code calls: the compiler's hooks, and libc functions that the linker diverts.
 */
#include "world.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

/* Freed memory is filled with this, and never given out again. */
#define FREED 0xdededededededede

static void require_live(const volatile void *address) {
  uint64_t word;
  memcpy(&word, (const void *)((uintptr_t)address & -sizeof word), sizeof word);
  if (word == FREED)
    explore_fail("freed memory is used");
}

static void fence(void) {
  if (self->buffered)
    explore_yield();
  drain();
}

static void access_plainly(const void *address, size_t bytes) {
  if (!self || !bytes)
    return;
  require_live(address);
  for (size_t i = 0; i < self->buffered; i++)
    if ((uintptr_t)self->buffer[i].address - (uintptr_t)address < bytes)
      fence();
}

static void begin_locked_instruction(const volatile void *address) {
  explore_yield();
  drain();
  require_live(address);
}

static uint64_t load(const volatile void *address, size_t bytes) {
  if ((uintptr_t)address >= (uintptr_t)__data_start) /* else it is a constant */
    explore_yield();
  require_live(address);
  for (size_t i = self->buffered; i-- > 0;)
    if (self->buffer[i].address == address)
      return self->buffer[i].value;
  uint64_t value = 0;
  memcpy(&value, (const void *)address, bytes);
  return value;
}

/* Nobody can notice a store until the search writes it out. */
static void store(buffered_store stored, int order) {
  require_live(stored.address);
  REQUIRE(self->buffered < MOST_BUFFERED);
  self->buffer[self->buffered++] = stored;
  if (order == memory_order_seq_cst)
    fence();
}

/* NOLINTBEGIN(bugprone-macro-parentheses,misc-unused-parameters) */
#define UPDATE(bits, name, result)                                                                 \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *address, uint##bits##_t operand) {   \
    begin_locked_instruction(address);                                                             \
    uint##bits##_t old = *address;                                                                 \
    *address = result;                                                                             \
    return old;                                                                                    \
  }

/* Arguments that give an order are left out where x86-64 makes no difference. */
#define ATOMICS(bits, type)                                                                        \
  type __tsan_atomic##bits##_load(const type *address) {                                           \
    return load(address, sizeof *address);                                                         \
  }                                                                                                \
  void __tsan_atomic##bits##_store(type *address, type value, int order) {                         \
    store((buffered_store){address, value, sizeof value}, order);                                  \
  }                                                                                                \
  type __tsan_atomic##bits##_compare_exchange_val(type *address, type expected, type value) {      \
    begin_locked_instruction(address);                                                             \
    type old = *address;                                                                           \
    *address = old == expected ? value : old;                                                      \
    return old;                                                                                    \
  }                                                                                                \
  int __tsan_atomic##bits##_compare_exchange_strong(type *address, type *expected, type value) {   \
    type wanted = *expected;                                                                       \
    *expected = __tsan_atomic##bits##_compare_exchange_val(address, wanted, value);                \
    return *expected == wanted;                                                                    \
  }                                                                                                \
  int __tsan_atomic##bits##_compare_exchange_weak(type *address, type *expected, type value) {     \
    return __tsan_atomic##bits##_compare_exchange_strong(address, expected, value);                \
  }                                                                                                \
  UPDATE(bits, exchange, operand)                                                                  \
  UPDATE(bits, fetch_add, old + operand)                                                           \
  UPDATE(bits, fetch_sub, old - operand)                                                           \
  UPDATE(bits, fetch_and, old &operand)                                                            \
  UPDATE(bits, fetch_or, old | operand)

ATOMICS(8, uint8_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)

#define ACCESS(name, bytes)                                                                        \
  void __tsan_##name##bytes(void *address) {                                                       \
    access_plainly(address, bytes);                                                                \
  }
#define ACCESSES(name)                                                                             \
  ACCESS(name, 1) ACCESS(name, 2) ACCESS(name, 4) ACCESS(name, 8) ACCESS(name, 16)

ACCESSES(read)
ACCESSES(write)
ACCESSES(unaligned_read)
ACCESSES(unaligned_write)
/* NOLINTEND(bugprone-macro-parentheses,misc-unused-parameters) */

void __tsan_read_range(void *address, size_t bytes) {
  access_plainly(address, bytes);
}

void __tsan_write_range(void *address, size_t bytes) {
  access_plainly(address, bytes);
}

void *__tsan_memcpy(void *to, const void *from, size_t bytes) {
  access_plainly(to, bytes);
  access_plainly(from, bytes);
  return memmove(to, from, bytes);
}

void *__tsan_memmove(void *to, const void *from, size_t bytes) {
  return __tsan_memcpy(to, from, bytes);
}

void *__tsan_memset(void *to, int value, size_t bytes) {
  access_plainly(to, bytes);
  return memset(to, value, bytes);
}

void __tsan_atomic_thread_fence(int order) {
  if (order == memory_order_seq_cst)
    fence();
}

void __tsan_init(void) {}
void __tsan_func_entry(void) {}
void __tsan_func_exit(void) {}

/* A mutex's first word is -1 while it is held. */
int __wrap_pthread_mutex_lock(int32_t *mutex) {
  require_live(mutex);
  explore_await(mutex, 0);
  drain();
  *mutex = -1;
  return 0;
}

int __wrap_pthread_mutex_unlock(int32_t *mutex) {
  fence();
  require_live(mutex);
  REQUIRE(*mutex == -1);
  *mutex = 0;
  return 0;
}

int __wrap_pthread_join(pthread_t joined) {
  explore_await(&threads[joined].ended, 1);
  drain();
  return 0;
}

long __wrap_syscall(long number, const uint32_t *word, int operation, uint32_t value) {
  REQUIRE(number == SYS_futex);
  begin_locked_instruction(word);
  if (operation == FUTEX_WAIT_PRIVATE && *word == value) {
    self->futex = word;
    explore_await(&self->awake, 1);
    self->awake = 0;
  }
  for (int i = 0; operation == FUTEX_WAKE_PRIVATE && value && i < thread_count; i++) {
    if (threads[i].futex == word) {
      threads[i].futex = NULL;
      threads[i].awake = 1;
      value--;
    }
  }
  return 0;
}

/* A loop that polls comes back to a state that the search has seen. */
int __wrap_sched_yield(void) {
  return 0;
}

int __wrap_usleep(void) {
  return 0;
}

/* A heap for each thread, so that addresses do not depend on who allocates first. */
void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  size_t start = roundup(self->heap_used + sizeof bytes, alignment);
  char *heap = heap_of(self);
  bytes = roundup(bytes, sizeof(uint64_t));
  REQUIRE(start + bytes <= HEAP_BYTES);
  memset(heap + self->heap_used, 0, start + bytes - self->heap_used);
  memcpy(heap + start - sizeof bytes, &bytes, sizeof bytes);
  self->heap_used = start + bytes;
  return heap + start;
}

void *__wrap_malloc(size_t bytes) {
  return __wrap_aligned_alloc(_Alignof(max_align_t), bytes);
}

void *__wrap_calloc(size_t count, size_t bytes) {
  return __wrap_malloc(count * bytes);
}

static size_t size_of(const void *memory) {
  return memory ? ((const size_t *)memory)[-1] : 0;
}

void __wrap_free(void *memory) {
  access_plainly(memory, size_of(memory));
  if (memory)
    memset(memory, (uint8_t)FREED, size_of(memory));
}

void *__wrap_realloc(void *memory, size_t bytes) {
  void *moved = __wrap_malloc(bytes);
  if (memory)
    memcpy(moved, memory, MIN(bytes, size_of(memory)));
  __wrap_free(memory);
  return moved;
}

void heap_exhausted(void) {
  explore_fail("out of memory");
}
