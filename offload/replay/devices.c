/* Virtual devices. A step starts once it has been submitted, the one before it on its stream and
 * those that it waits for have ended, and a unit of its resource is free. */
#include "policy/placer.h"
#include "replay/simulation.h"

#include <sys/param.h>

/* Units that serve steps in the order in which those become able to start. */
struct resource {
  uint32_t units;
  uint64_t free_at[MOST_STREAMS];
};

struct step {
  event event;
  struct lane *lane;
  struct resource *resource;
  struct task *ends; /* if it is a task's last step */
  uint64_t duration, earliest, kernel;
  uint32_t blockers;
  VECTOR(struct step *) successors;
  struct step *next_spare;
};

struct lane {
  struct stream stream;
  sluice_stream counters;
  VECTOR(struct step *) steps; /* the last is at the position `reserved` */
};

struct virtual_device {
  struct device device;
  placer books;
  struct resource resources[STREAM_ROLES];
  struct lane lanes[STREAM_ROLES][MOST_STREAMS];
};

struct devices {
  struct virtual_device *each;
  struct lane *blocking; /* one for each thread */
  struct step *spare_steps;
};

static void open_lane(struct lane *lane) {
  lane->stream.native = &lane->counters;
}

void devices_create(simulation *run) {
  const recording *recorded = run->recorded;
  struct devices *devices = run->devices = heap_zeroed(sizeof *devices);
  size_t bytes = sizeof *devices->each * MAX(recorded->devices, 1);
  devices->each =
      memset(heap_checked(aligned_alloc(_Alignof(struct virtual_device), bytes)), 0, bytes);
  devices->blocking = heap_zeroed(sizeof *devices->blocking * recorded->threads);
  for (uint32_t thread = 0; thread < recorded->threads; thread++)
    open_lane(&devices->blocking[thread]);
  for (uint32_t number = 0; number < recorded->devices; number++) {
    struct virtual_device *made = &devices->each[number];
    made->device.lane_count = recorded->machine.streams;
    for (int role = 0; role < STREAM_ROLES; role++) {
      made->resources[role].units =
          role == ROLE_COMPUTE ? recorded->machine.streams : engines_each_way(&recorded->machine);
      for (int lane = 0; lane < MOST_STREAMS; lane++) {
        open_lane(&made->lanes[role][lane]);
        made->device.lanes[role][lane] = &made->lanes[role][lane].stream;
        made->lanes[role][lane].stream.device = &made->device;
      }
    }
  }
}

static void close_lane(struct lane *lane) {
  free((void *)lane->steps.items);
  tokens_free(&lane->stream.ordered_after);
}

void devices_free(simulation *run) {
  struct devices *devices = run->devices;
  for (struct step *step = devices->spare_steps, *next; step; step = next) {
    next = step->next_spare;
    free((void *)step->successors.items);
    free(step);
  }
  for (uint32_t thread = 0; thread < run->recorded->threads; thread++)
    close_lane(&devices->blocking[thread]);
  for (uint32_t number = 0; number < run->recorded->devices; number++) {
    placer_free(&devices->each[number].books);
    for (int role = 0; role < STREAM_ROLES; role++)
      for (int lane = 0; lane < MOST_STREAMS; lane++)
        close_lane(&devices->each[number].lanes[role][lane]);
  }
  free(devices->blocking);
  free(devices->each);
  free(devices);
}

static void unblock(simulation *run, struct step *step) {
  if (--step->blockers == 0)
    schedule_event(run, &step->event, step->earliest);
}

static void end_step(simulation *run, event *happened) {
  struct step *step = (struct step *)happened;
  struct lane *lane = step->lane;
  uint64_t completed = lane->counters.completed + 1, queued = lane->stream.reserved - completed;
  atomic_store_explicit(&lane->counters.completed, completed, memory_order_relaxed);
  if (lane->steps.count > 2 * queued) {
    memmove((void *)lane->steps.items, (void *)(lane->steps.items + lane->steps.count - queued),
            queued * sizeof(struct step *));
    lane->steps.count = queued;
  }
  VECTOR_FOREACH (each, &step->successors) {
    uint64_t delay = (*each)->lane == lane ? 0 : run->recorded->machine.event_ns;
    (*each)->earliest = MAX((*each)->earliest, run->now + delay);
    unblock(run, *each);
  }
  if (step->kernel && run->policy->measures)
    duration_learn(&run->measured, step->kernel, step->duration);
  if (step->ends)
    schedule_event(run, &step->ends->completion, run->now + run->recorded->machine.wake_ns);
  step->next_spare = run->devices->spare_steps;
  run->devices->spare_steps = step;
}

static void start_step(simulation *run, event *happened) {
  struct step *step = (struct step *)happened;
  uint64_t *unit = step->resource->free_at, end = run->now;
  for (uint32_t i = 1; i < step->resource->units; i++)
    if (step->resource->free_at[i] < *unit)
      unit = &step->resource->free_at[i];
  if (step->duration)
    end = *unit = MAX(*unit, run->now) + step->duration;
  step->event.happen = end_step;
  schedule_event(run, &step->event, end);
}

static void follow(simulation *run, struct step *step, token awaited) {
  struct lane *other = (struct lane *)awaited.stream;
  if (token_done(awaited))
    return;
  if (other != step->lane) {
    if (!tokens_add(&step->lane->stream.ordered_after, awaited))
      return;
    run->result->events++;
  }
  size_t from_end = other->stream.reserved - awaited.position;
  struct step *earlier = other->steps.items[other->steps.count - 1 - from_end];
  *VECTOR_PUSH(&earlier->successors) = step;
  step->blockers++;
}

/* It is blocked once more than its waits account for. */
static struct step *append_step(simulation *run, struct lane *lane) {
  struct step *step = run->devices->spare_steps;
  if (step)
    run->devices->spare_steps = step->next_spare;
  else
    step = heap_zeroed(sizeof *step);
  *step = (struct step){
      .event = {start_step}, .lane = lane, .blockers = 1, .successors = step->successors};
  step->successors.count = 0;
  follow(run, step, (token){&lane->stream, lane->stream.reserved});
  *VECTOR_PUSH(&lane->steps) = step;
  lane->stream.reserved++;
  return step;
}

static struct lane *choose_lane(simulation *run, const struct task *task, enum stream_role role,
                                uint64_t expected_ns, uint64_t clock) {
  const sluice_replay_operation *op = &run->recorded->operations[task->index];
  struct virtual_device *device = &run->devices->each[op->device];
  if (op->kind == SLUICE_REPLAY_BLOCKING)
    return &run->devices->blocking[op->thread];
  lane_request request = {run->policy, &device->device, role,        &task->vertex.waits,
                          op->thread,  clock,           expected_ns, task->remaining_ns};
  return &device->lanes[role][placer_choose(&device->books, &request)];
}

struct planned_step {
  enum stream_role role;
  bool needed;
  uint64_t duration, bytes;
  struct lane *lane;
};

/* As the runtime does: a large copy takes a stream of its own, and the rest share one. */
static void choose_lanes(simulation *run, const struct task *task, struct planned_step *steps,
                         uint64_t clock) {
  struct lane *shared = NULL;
  for (struct planned_step *step = steps; step < steps + STREAM_ROLES; step++) {
    if (step->bytes >= SMALLEST_OVERLAPPED)
      step->lane = choose_lane(run, task, step->role, step->bytes / GUESSED_BYTES_PER_NS, clock);
    else if (step->needed)
      step->lane = shared =
          shared ? shared : choose_lane(run, task, ROLE_COMPUTE, task->expected_ns, clock);
  }
}

token devices_issue(simulation *run, struct task *task, uint64_t *clock) {
  const recording *recorded = run->recorded;
  const sluice_replay_operation *op = &recorded->operations[task->index];
  struct resource *resources = run->devices->each[op->device].resources;
  struct resource *engines =
      run->devices->each[copying_device(&recorded->machine, op->device)].resources;
  struct planned_step steps[STREAM_ROLES] = {
      {ROLE_COPY_IN, op->bytes_in, copy_ns(recorded, op->bytes_in), op->bytes_in, NULL},
      {ROLE_COMPUTE, op->run_ns || !(op->bytes_in || op->bytes_out), op->run_ns, 0, NULL},
      {ROLE_COPY_OUT, op->bytes_out, copy_ns(recorded, op->bytes_out), op->bytes_out, NULL}};
  choose_lanes(run, task, steps, *clock);

  bool early = copies_in_early(recorded, task->index), ordered = false;
  const struct planned_step *final = op->bytes_out ? &steps[2] : &steps[steps[1].needed];
  token last = {0};
  for (const struct planned_step *planned = steps; planned <= final; planned++) {
    if (!planned->lane)
      continue;
    struct step *step = append_step(run, planned->lane);
    bool one_engine = planned->role == ROLE_COPY_OUT && recorded->machine.copy_engines == 1;
    step->resource = planned->role == ROLE_COMPUTE
                         ? &resources[ROLE_COMPUTE]
                         : &engines[one_engine ? ROLE_COPY_IN : planned->role];
    step->duration = planned->duration;
    step->kernel = planned->role == ROLE_COMPUTE && op->run_ns ? op->site + UINT64_C(1) : 0;
    step->ends = planned == final ? task : NULL;
    *clock += planned->duration || planned->bytes ? recorded->machine.launch_ns : 0;
    step->earliest = *clock;
    if (!ordered && !(early && planned == steps)) {
      ordered = true;
      TOKENS_FOREACH (wait, &task->vertex.waits)
        if (wait->stream != &planned->lane->stream)
          follow(run, step, *wait);
    }
    if (last.stream != &planned->lane->stream)
      follow(run, step, last);
    last = (token){&planned->lane->stream, planned->lane->stream.reserved};
    unblock(run, step);
  }
  return last;
}
