#include "base/settings.h"

#include "base/report.h"
#include "support/heap.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

struct settings settings;

enum form { COUNT, BYTES, MILLISECONDS, NUMBER, MASK, SWITCH, TEXT };

static const struct setting {
  const char *name;
  enum form form;
  void *value; /* a const char * for TEXT, else a uint64_t */
  uint64_t most;
  const char *unset, *help;
} table[] = {
    {"SLUICE_CPU_DEVICES", COUNT, &settings.cpu_devices, 64, "4", "number of CPU devices"},
    {"SLUICE_STREAMS", COUNT, &settings.streams, MOST_STREAMS, "per device",
     "kernel streams on each device"},
    {"SLUICE_BIND_DEVICE", SWITCH, &settings.bind_device, 1, "off",
     "use only the nearest GPU that other ranks have left free"},
    {"SLUICE_POLICY", TEXT, &settings.policy, 0, "chain",
     "scheduling policy: a name, or the path of a shared object"},
    {"SLUICE_SEED", NUMBER, &settings.seed, INT64_MAX, "0", "seed of the chaos policy"},
    {"SLUICE_TRACE", TEXT, &settings.trace, 0, "none", "file that receives a trace"},
    {"SLUICE_STATS", SWITCH, &settings.stats, 1, "off", "count operations and edges"},
    {"SLUICE_WATCHDOG", MILLISECONDS, &settings.watchdog_ms, INT32_MAX, "off",
     "report what is pending when nothing has moved for this long"},
    {"SLUICE_PLUGIN", TEXT, &settings.plugin, 0, "none", "path of a device plugin of your own"},
    {"SLUICE_LIBOMP", TEXT, &settings.libomp, 0, "the installation's",
     "file or folder of LLVM's libomp"},
    {"LIBOMPTARGET_INFO", MASK, &settings.info, UINT32_MAX, "0",
     "print 1 arguments, 2 reuse, 4 tables, 8 mappings, 16 launches, 32 copies"},
    {"LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", SWITCH, &settings.attach_always, 1, "off",
     "attach pointers also when both sides were present"},
    {"LIBOMPTARGET_STACK_SIZE", BYTES, &settings.stack_bytes, UINT32_MAX, "the driver's",
     "stack of a GPU thread"},
    {"LIBOMPTARGET_HEAP_SIZE", BYTES, &settings.heap_bytes, INT64_MAX, "the driver's",
     "heap of malloc on a GPU"},
    {"LIBOMPTARGET_SHARED_MEMORY_SIZE", BYTES, &settings.dynamic_shared_bytes, UINT32_MAX, "0",
     "dynamic shared memory of a GPU team"},
    {"LIBOMPTARGET_DEVICE_RTL_DEBUG", MASK, &settings.device_debug, UINT32_MAX, "0",
     "debug bits of the GPU device runtime"},
    {"OMP_NUM_TEAMS", COUNT, &settings.teams_limit, INT32_MAX, "the device's", "most teams"},
    {"OMP_TEAMS_THREAD_LIMIT", COUNT, &settings.threads_limit, INT32_MAX, "the device's",
     "most threads in a team"},
};

/* Null if the variable is unset or blank. The caller frees it. */
static char *trimmed_value(const char *name) {
  size_t length;
  const char *given = trimmed_span(getenv(name), &length);
  return length ? heap_checked(strndup(given, length)) : NULL;
}

static void keep_text(const char **kept, const char *text) {
  if (!*kept)
    *kept = heap_checked(strdup(text));
}

static bool parse_switch(const char *text, uint64_t *value) {
  static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    if (!strcasecmp(text, words[i])) {
      *value = i % 2;
      return true;
    }
  }
  return false;
}

/* "", "B", and K, M, G or T with an optional "B" or "iB": all powers of 1024, as in OMP_STACKSIZE.
 */
static bool parse_unit(const char *unit, unsigned *shift) {
  static const char prefixes[] = "KMGT";
  unit += strspn(unit, " ");
  const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
  *shift = prefix ? 10 * (unsigned)(prefix - prefixes + 1) : 0;
  unit += prefix != NULL;
  return !*unit || !strcasecmp(unit, "B") || (prefix && !strcasecmp(unit, "iB"));
}

/* Plain numbers are seconds. */
static bool parse_time_unit(const char *unit, uint64_t *milliseconds) {
  static const struct {
    const char *name;
    uint64_t milliseconds;
  } units[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}};
  unit += strspn(unit, " ");
  for (size_t i = 0; i < COUNT_OF(units); i++) {
    if (!strcasecmp(unit, units[i].name)) {
      *milliseconds = units[i].milliseconds;
      return true;
    }
  }
  return false;
}

static bool parse(const struct setting *setting, const char *text, uint64_t *value) {
  if (setting->form == SWITCH)
    return parse_switch(text, value);
  if (setting->form == MILLISECONDS && parse_switch(text, value) && !*value)
    return true;
  char *end;
  errno = 0;
  long long number = strtoll(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
  if (setting->form == MASK && number == -1)
    number = UINT32_MAX;
  unsigned shift = 0;
  uint64_t factor = 1;
  bool whole = setting->form == BYTES          ? parse_unit(end, &shift)
               : setting->form == MILLISECONDS ? parse_time_unit(end, &factor)
                                               : !*end;
  *value = (uint64_t)number * factor << shift;
  return !errno && end != text && whole && number >= (setting->form == COUNT) &&
         (uint64_t)number <= setting->most / factor >> shift;
}

static phrase expectation(const struct setting *setting) {
  unsigned long long most = setting->most;
  switch (setting->form) {
  case COUNT:
    return phrase_of("a whole number from 1 to %llu", most);
  case NUMBER:
    return phrase_of("a whole number from 0 to %llu", most);
  case BYTES:
    return phrase_of("a size such as 4096 or 64M, of at most %llu bytes", most);
  case MILLISECONDS:
    return phrase_of("off, or a whole time such as 500ms, 30s or 5min, of at most %llu ms", most);
  case MASK:
    return phrase_of("a bit mask such as 16 or 0x30, or -1 for all bits");
  default:
    return phrase_of("on or off");
  }
}

/* Edit distance, ignoring case. `known` is one of the table's names. */
static size_t distance(const char *typed, size_t typed_length, const char *known) {
  size_t row[64], known_length = strlen(known);
  for (size_t j = 0; j < COUNT_OF(row); j++)
    row[j] = j;
  for (size_t i = 0; i < typed_length; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < known_length; j++) {
      size_t replaced = diagonal + (toupper((unsigned char)typed[i]) != known[j]);
      diagonal = row[j + 1];
      row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
    }
  }
  return row[known_length];
}

/* Other programs may use the prefix too, so only a near miss is worth a word. */
static void warn_if_misspelt(const char *assignment) {
  enum { NEAR = 3 };
  int length = (int)strcspn(assignment, "=");
  const char *nearest = NULL;
  size_t least = NEAR + 1;
  for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
    if (!strncmp(assignment, setting->name, length) && !setting->name[length])
      return;
    size_t edits = distance(assignment, length, setting->name);
    if (edits < least) {
      least = edits;
      nearest = setting->name;
    }
  }
  if (nearest)
    report("%.*s is not a setting and has no effect; did you mean %s?", length, assignment,
           nearest);
}

sluice_status settings_read(void) {
  for (char **assignment = environ; assignment && *assignment; assignment++)
    if (!strncasecmp(*assignment, "SLUICE_", strlen("SLUICE_")))
      warn_if_misspelt(*assignment);
  return settings_read_quietly();
}

sluice_status settings_read_quietly(void) {
  sluice_status status = SLUICE_OK;
  for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
    char *text = trimmed_value(setting->name);
    uint64_t value;
    if (!text)
      continue;
    if (setting->form == TEXT)
      keep_text(setting->value, text);
    else if (parse(setting, text, &value))
      *(uint64_t *)setting->value = value;
    else if (strncmp(setting->name, "OMP_", strlen("OMP_")) != 0) /* libomp reports its own */
      status =
          fail(SLUICE_INVALID, "%s%s%s is '%.60s', but must be %s", status ? failure_cause() : "",
               status ? "; " : "", setting->name, text, expectation(setting).text);
    free(text);
  }
  return status;
}

void settings_print(FILE *out) {
  for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
    phrase value = phrase_of("%s (default)", setting->unset);
    const char *text = setting->form == TEXT ? *(const char **)setting->value : NULL;
    unsigned long long number = setting->form == TEXT ? 0 : *(uint64_t *)setting->value;
    if (text)
      value = phrase_of("%s", text);
    else if (number)
      value = setting->form == SWITCH
                  ? phrase_of("on")
                  : phrase_of("%llu%s", number, setting->form == MILLISECONDS ? " ms" : "");
    (void)fprintf(out, "  %s = %s\n      %s\n", setting->name, value.text, setting->help);
  }
}
