/* Threads as coroutines. */
#include "world.h"

#include <stdio.h>
#include <string.h>

thread threads[MOST_THREADS], *self;
int thread_count;
char *thread_memory;

/* Where prelude.h puts thread-local variables. Between turns they hold their initial values. */
extern char __start_thread_locals[] __attribute__((weak)),
    __stop_thread_locals[] __attribute__((weak));

static size_t local_bytes(void) {
  return (uintptr_t)__stop_thread_locals - (uintptr_t)__start_thread_locals;
}

static char initial_locals[MOST_LOCAL_BYTES];
static char *search_stack_pointer;

__attribute__((constructor)) static void note_initial_locals(void) {
  REQUIRE(local_bytes() <= MOST_LOCAL_BYTES);
  for (size_t i = 0; i < local_bytes(); i++)
    initial_locals[i] = __start_thread_locals[i];
}

/* swapcontext would make a system call each time, and keep the registers outside the stack. */
enum { SAVED_REGISTERS = 6 };
void switch_stacks(char **save, char *load);
__asm__(".pushsection .text\n"
        "switch_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".popsection\n");

void explore_yield(void) {
  switch_stacks(&self->stack_pointer, search_stack_pointer);
}

void explore_await(const void *counter, int value) {
  self->awaited = counter;
  self->awaited_value = value;
  explore_yield();
  self->awaited = NULL;
  self->awaited_value = 0;
}

int explore_choose(int count) {
  self->choices = count;
  explore_yield();
  int chosen = self->chosen;
  self->choices = 1;
  self->chosen = 0;
  return chosen;
}

void thread_write_oldest(thread *owner) {
  buffered_store *buffer = owner->buffer;
  memcpy((void *)buffer->address, &buffer->value, buffer->bytes);
  memmove(buffer, buffer + 1, --owner->buffered * sizeof *buffer);
  buffer[owner->buffered] = (buffered_store){0};
}

void drain(void) {
  while (self->buffered)
    thread_write_oldest(self);
}

static void run_thread(void) {
  self->body(self->argument);
  if (self->buffered)
    explore_yield();
  drain();
  self->ended = 1;
  explore_yield();
}

pthread_t explore_start(void (*body)(void *), void *argument) {
  if (self) {
    explore_yield();
    drain();
  }
  REQUIRE(thread_count < MOST_THREADS);
  thread *started = &threads[thread_count];
  void **frame = (void **)stack_top(started) - SAVED_REGISTERS - 2;
  memset((void *)frame, 0, (SAVED_REGISTERS + 2) * sizeof *frame);
  frame[SAVED_REGISTERS] = (void *)run_thread;
  *started =
      (thread){.stack_pointer = (char *)frame, .choices = 1, .body = body, .argument = argument};
  memcpy(started->locals, initial_locals, MOST_LOCAL_BYTES);
  return thread_count++;
}

bool thread_can_run(const thread *asked) {
  return !asked->ended && (!asked->awaited || *asked->awaited >= asked->awaited_value);
}

/* Whatever is left in unused memory would make equal states look different. */
void thread_resume(thread *resumed) {
  enum { DEEPEST_TURN = 2048 };
  memset(resumed->stack_pointer - DEEPEST_TURN, 0, DEEPEST_TURN);
  self = resumed;
  if (local_bytes())
    memcpy(__start_thread_locals, resumed->locals, local_bytes());
  switch_stacks(&search_stack_pointer, resumed->stack_pointer);
  if (local_bytes()) {
    memcpy(resumed->locals, __start_thread_locals, local_bytes());
    memcpy(__start_thread_locals, initial_locals, local_bytes());
  }
  if (resumed->ended)
    *resumed =
        (thread){.stack_pointer = stack_top(resumed), .ended = 1, .heap_used = resumed->heap_used};
  self = NULL;
  search_stack_pointer = NULL;
}

/* Its innermost calls, by the frame pointers. */
void thread_show(const thread *shown) {
  void *const *frame = (void *const *)shown->stack_pointer + SAVED_REGISTERS - 1;
  for (int depth = 0; depth < 4 && !shown->ended && frame; depth++, frame = frame[0])
    printf(" %p", frame[1]);
}
