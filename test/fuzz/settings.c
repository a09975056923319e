/* An input is an environment, with one variable on each line. It is read as it stands, then in
 * other letter case and with spaces and CRLF, then with a stray word after each value. */
#include "base/settings.h"
#include "base/job.h"
#include "base/report.h"
#include "fuzz.h"
#include "support/heap.h"

#include <ctype.h>
#include <unistd.h>

enum { MOST_VARIABLES = 24 };

typedef enum { AS_GIVEN, RESPELT, STRAY_WORD } spelling;

typedef struct {
  sluice_status status;
  struct settings numbers;
  char *policy;
  job place;
} outcome;

static char *spell(const char *line, spelling how) {
  int name_length = (int)strcspn(line, "=");
  const char *value = line + name_length + (line[name_length] == '=');
  char *spelt;
  CHECK(asprintf(&spelt, "%.*s=%s%s%s", name_length, line, how == RESPELT ? " \t" : "", value,
                 (const char *[]){"", " \r\n", " z"}[how]) > 0);
  for (char *at = spelt + name_length; how == RESPELT && *at; at++)
    *at = (char)(islower((unsigned char)*at) ? toupper(*at) : tolower((unsigned char)*at));
  return spelt;
}

static outcome read_lines(char *const *lines, size_t count, spelling how) {
  static FILE *nowhere;
  nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
  char *variables[MOST_VARIABLES + 1] = {0}, **own_environment = environ;
  for (size_t i = 0; i < count; i++)
    variables[i] = spell(lines[i], how);
  environ = variables;
  outcome result = {.status = settings_read(), .place = job_read()};
  settings_print(nowhere);
  environ = own_environment;
  for (size_t i = 0; i < count; i++)
    free(variables[i]);

  CHECK(!result.status || strstr(failure_cause(), "must be"));
  result.policy = (char *)settings.policy;
  free((char *)settings.trace);
  settings.policy = settings.trace = NULL;
  result.numbers = settings;
  settings = (struct settings){0};
  return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = as_text(data, size), *rest = text, *lines[MOST_VARIABLES];
  size_t count = 0;
  while (count < MOST_VARIABLES && rest)
    lines[count++] = strsep(&rest, "\n");

  outcome given = read_lines(lines, count, AS_GIVEN);
  CHECK(given.numbers.streams <= MOST_STREAMS && given.numbers.stats <= 1);
  CHECK(given.numbers.stack_bytes <= UINT32_MAX && given.numbers.teams_limit <= INT32_MAX);
  CHECK(given.place.rank >= 0 && given.place.rank < given.place.ranks);
  CHECK(given.place.local_rank >= 0 && given.place.local_rank < given.place.local_ranks);

  outcome respelt = read_lines(lines, count, RESPELT);
  CHECK(given.status == respelt.status);
  CHECK(memcmp(&given.numbers, &respelt.numbers, sizeof given.numbers) == 0);
  CHECK(given.policy ? respelt.policy && !strcasecmp(given.policy, respelt.policy)
                     : !respelt.policy);

  outcome stray = read_lines(lines, count, STRAY_WORD);
  CHECK(memcmp(&stray.numbers, &(struct settings){0}, sizeof stray.numbers) == 0);

  free(given.policy);
  free(respelt.policy);
  free(stray.policy);
  free(text);
  return 0;
}
