/* Faults on the device and in the driver, which only a model can stage. */
#include "rig.h"

#include <sys/wait.h>
#include <unistd.h>

static char ruined;

static sluice_status copy_one_cell(void) {
  return plugin->copy(rig[0].streams[0], &(sluice_copy){.direction = SLUICE_TO_HOST,
                                                        .to = pinned,
                                                        .from = rig[0].cells,
                                                        .bytes = sizeof *pinned});
}

TEST(a_child_process_leaves_the_driver_alone) {
  LAUNCH(&rig[0], rig[0].streams[1], APPEND, word(rig[0].cells), 1);
  pid_t child = fork();
  if (child == 0) {
    bool refused = copy_one_cell() == SLUICE_FAILED;
    plugin->stream_destroy(rig[0].streams[1]);
    plugin->module_unload(rig[0].module);
    plugin->device_close(rig[0].device);
    _exit(!refused);
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
}

TEST(a_fault_reaches_everything_that_depends_on_it) {
  *state = &ruined;
  sluice_stream *stream = rig[0].streams[0];
  sluice_stream *followers[] = {rig[0].streams[1], rig[1].streams[0]};
  int follower_count = plugin->waits_across_devices ? 2 : 1;
  hold(&rig[0], stream);
  uint64_t doomed = LAUNCH(&rig[0], stream, DOOMED, word(pinned));
  uint64_t successor = LAUNCH(&rig[0], stream, APPEND, word(&pinned[1]), 1);
  for (int i = 0; i < follower_count; i++) {
    assert_ok(plugin->wait(followers[i], stream, doomed));
    assert_ok(
        plugin->mark(followers[i], LAUNCH(&rig[i], followers[i], APPEND, word(rig[i].cells), 1)));
  }
  let_go();

  for (int i = follower_count - 1; i >= 0; i--) {
    assert_fails(plugin->sync(followers[i], 1, true), SLUICE_FAILED, "failed");
    assert_fails(plugin->poll(followers[i]), SLUICE_FAILED, "failed");
    assert_int_equal(followers[i]->completed, 0);
  }
  assert_fails(plugin->poll(stream), SLUICE_FAILED, "failed");
  assert_fails(plugin->sync(stream, successor, false), SLUICE_FAILED, "failed");
  assert_true(stream->completed < doomed);
  assert_int_equal(pinned[1], 0);
}

TEST(a_driver_that_has_shut_down_takes_no_work_and_owes_no_wait) {
  *state = &ruined;
  sluice_stream *stream = rig[0].streams[1];
  assert_ok(plugin->mark(stream, LAUNCH(&rig[0], stream, APPEND, word(rig[0].cells), 1)));
  LAUNCH(&rig[0], stream, APPEND, word(rig[0].cells), 1);
  ((void (*)(void))model_function("model_shut_down"))();
  assert_ok(plugin->poll(stream));
  drain(stream);
  assert_fails(copy_one_cell(), SLUICE_FAILED, "");
}

TEST_LIST(failure_tests, RIG_TEST(a_child_process_leaves_the_driver_alone),
          RIG_TEST(a_fault_reaches_everything_that_depends_on_it));
TEST_LIST(shutdown_tests, RIG_TEST(a_driver_that_has_shut_down_takes_no_work_and_owes_no_wait));
