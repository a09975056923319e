/* A legal order that is hostile to a program that lacks a depend clause or a wait: tasks start
 * late, mostly the newest first, on any stream. */
#include "policy/builtin.h"

enum { GATHER_NS = 20000000, ONE_OUT_OF_LINE_IN = 4 };

/* splitmix64 */
static uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed * 0xd1342543de82ef95 + index * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/* A strict reversal would never put a task between two others that stay in order. */
static int64_t priority(const sluice_task *task) {
  uint64_t bits = random_bits(task->seed, task->number);
  return (int64_t)task->number - (bits % ONE_OUT_OF_LINE_IN ? 0 : (int64_t)(bits >> 60));
}

static unsigned choose_stream(const sluice_choice *choice) {
  return random_bits(~choice->seed, choice->turn) % choice->stream_count;
}

const sluice_policy policy_chaos = {.abi = SLUICE_POLICY_ABI,
                                    .name = "chaos",
                                    .choose_stream = choose_stream,
                                    .priority = priority,
                                    .gather_ns = GATHER_NS};
