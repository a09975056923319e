# Each takes one guard out, to show that the scenarios depend on it.
set(hangs "every thread is asleep|it spins for ever")
set(wrong "not true")
set(freed "freed memory")

set(file include/support/wakeup.h)
add_mutant(notify_without_fence wakeup two_sleepers_and_two_wakers "${hangs}" ${file}
  "/void wakeup_notify/,/^}/{/atomic_thread_fence/d}")
add_mutant(wake_only_one wakeup two_sleepers_and_two_wakers "${hangs}" ${file} "s/INT_MAX/1/")
add_mutant(wake_ups_not_counted wakeup two_sleepers_and_two_wakers "${hangs}" ${file}
  "s/word \\+ 1/word - 1/")

set(file plugins/cpu/stream.c)
add_mutant(complete_without_fence cpu_stream the_thread_restarts_after_a_pause "${hangs}" ${file}
  "/void complete\\(/,/^}/{/atomic_thread_fence/d}")
add_mutant(latest_sleeper_wins cpu_stream two_threads_wait_for_different_positions "${hangs}"
  ${file} "s/position < first && /first == UINT64_MAX \\&\\& /")
add_mutant(short_work_left_queued cpu_stream work_completes_unasked "${hangs}" ${file}
  "s/!is_short \\|\\| !help\\(s, position, SHORT_WORK\\)/!is_short/")
add_mutant(wait_overtaken cpu_stream a_stream_waits_for_another "${wrong}" ${file}
  "/s->held_back = /d")
add_mutant(watchers_ignored cpu_stream an_awaited_stream_is_destroyed "${freed}" ${file}
  "s/while \\(s->watchers\\)/while (0)/")

set(file plugins/cpu/crew.c)
add_mutant(mail_not_claimed cpu_crew a_worker_goes_from_job_to_job "${wrong}|${hangs}" ${file}
  "s/if \\(!swap_mail\\(self, j, WORKING\\)\\)/if ((self->mailbox = WORKING, 0))/")
add_mutant(owner_not_woken cpu_crew two_workers_share_a_job "${hangs}" ${file}
  "/wakeup_notify\\(&helper_left\\)/d")

set(file offload/sched/scope.c)
add_mutant(disposed_while_locked scheduler a_host_task_releases_a_chain "${freed}" ${file}
  "/^void scope_dispose/,/^}/{/lock\\(&scope->lock\\)/d}")
add_mutant(news_read_late scheduler a_host_task_releases_a_chain "${hangs}" ${file}
  "s/await_news\\(scope, seen\\)/await_news(scope, read_news(scope))/")
add_mutant(orphan_not_watched scheduler an_orphan_is_finished_by_others "${hangs}" ${file}
  "/^void scope_orphan/,/^}/s/vertex->token/(token){0}/")

set(file offload/sched/progress.c)
add_mutant(issue_not_announced scheduler a_wait_for_an_issue "${hangs}" ${file}
  "/scope_announce/d")
add_mutant(line_not_advanced scheduler postponed_tasks_are_issued_in_line "${hangs}" ${file}
  "/^  advance_line/d")

set(file offload/sched/flight.c)
add_mutant(helper_not_woken scheduler a_helper_opens_gates "${hangs}" ${file}
  "/^void flight_watch/,/^}/{/wakeup_notify/d}")
add_mutant(watch_lost_while_stopping scheduler a_helper_is_stopped_while_it_is_wanted "${hangs}"
  ${file} "s/if \\(next_wanted\\(stream, &stopping\\)\\)/if (0)/")

add_mutant(starved_node_given_up scheduler a_starved_task_outwaits_a_postponed_one "given up"
  offload/sched/delayed.c "s/settled_so_far == counted/true/")

set(file depgraph/graph.c)
add_mutant(token_not_passed_on scheduler a_host_task_releases_a_chain "${wrong}" ${file}
  "s/if \\(!completed\\)/if (0)/")
add_mutant(late_issue_not_watched scheduler a_wait_for_one_dependence "${hangs}" ${file}
  "s/if \\(node->watched\\)/if (0)/")

if(TARGET explored-cuda_marks)
  add_mutant(marks_listed_out_of_order cuda_marks a_poll_sees_what_another_stream_waited_for
    "${wrong}" plugins/cuda/completion.c "/record_lock/d")
  add_mutant(completed_falls cuda_marks two_threads_wait "${wrong}" plugins/common/timeline.c
    "s/while \\(known < position &&/while (/")
  add_mutant(held_mark_recycled cuda_marks a_poll_finds_the_newest_finished_mark "${wrong}|${hangs}"
    plugins/common/marks.c "s/holders, 1\\) > 1/holders, 1) > 2/")
endif()
