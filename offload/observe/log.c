/* LIBOMPTARGET_INFO. */
#include "observe/observe.h"

static void log_each(const char *subject, const transfers *list, const char *action) {
  VECTOR_FOREACH (each, list) {
    if (each->literal)
      report("%s: writes %zu bytes to device address %p", subject, each->bytes, each->device);
    else
      report("%s: %s %s, device address %p", subject, action,
             describe_variable(each->name, each->host, each->bytes).text, each->device);
  }
}

static const char *map_word(uint64_t type) {
  static const char *const directions[] = {"alloc", "to", "from", "tofrom"};
  if (type & TGT_MAP_LITERAL)
    return "value";
  if (type & TGT_MAP_PRIVATE)
    return type & (TGT_MAP_TO | TGT_MAP_ATTACH) ? "firstprivate" : "private";
  if (type & TGT_MAP_ATTACH)
    return "attach";
  return type & TGT_MAP_DELETE ? "delete" : directions[type & (TGT_MAP_TO | TGT_MAP_FROM)];
}

void log_plan(const plan *planned) {
  const operation *op = planned->operation;
  if (op->is_internal)
    return;
  phrase subject = phrase_of("device %d: %s", op->device->descriptor.number,
                             describe_construct(&op->construct).text);
  if (settings.info & INFO_ARGUMENTS)
    VECTOR_FOREACH (item, &planned->items)
      report("%s: %s %s%s", subject.text, map_word(item->type),
             describe_variable(item->name, (void *)item->begin, item->bytes).text,
             item->type & TGT_MAP_IMPLICIT ? " (implicit)" : "");
  if (settings.info & INFO_EXISTING)
    log_each(subject.text, &planned->reused, "uses the existing mapping of");
  if (settings.info & INFO_CHANGES)
    log_each(subject.text, &planned->created, "creates a mapping of");
  if (settings.info & INFO_COPIES) {
    log_each(subject.text, &planned->inbound, "copying from host to device");
    log_each(subject.text, &planned->across, "copying from device to device");
  }
  if ((settings.info & INFO_LAUNCHES) && op->construct.kind == CONSTRUCT_TARGET)
    report("%s: launching kernel %s; asked for %u teams of %u threads (0: any), %llu iterations",
           subject.text, op->construct.kernel_name, op->launch.has_teams ? op->launch.teams[0] : 1,
           op->launch.threads[0], (unsigned long long)op->launch.trip_count);
  if (settings.info & INFO_COPIES)
    log_each(subject.text, &planned->outbound, "copying from device to host");
  if (settings.info & INFO_CHANGES)
    log_each(subject.text, &planned->ended, "removes the mapping of");
}
