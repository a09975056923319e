/* Protocol. A site never changes once a release store has made it the head of its bucket, so only
 * adding one takes the lock. Sites are compared by their text, for another library may take the
 * addresses of one that has been unloaded. */
#include "trace/site.h"

#include "base/lock.h"
#include "base/report.h"
#include "support/hash.h"
#include "support/heap.h"
#include "trace/json.h"

#include <stdatomic.h>
#include <stdio.h>

enum { BUCKET_BITS = 12, LONGEST_NAME = 1000 };

static _Atomic(struct site *) buckets[1 << BUCKET_BITS];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

struct place {
  const char *file;
  size_t file_length; /* 0 if it is not known */
  unsigned long line;
};

/* ";file;function;line;column;;", read from the right, for a file's name may hold a semicolon. */
static struct place place_in_source(const char *source) {
  enum { TO_LINE = 4, TO_FUNCTION };
  struct place found = {0};
  const char *end = source + strlen(source);
  for (int i = 1; i <= TO_FUNCTION && end; i++) {
    end = memrchr(source, ';', end - source);
    if (end && i == TO_LINE)
      found.line = strtoul(end + 1, NULL, 10);
  }
  if (!end || end == source || !found.line)
    return (struct place){0};
  found.file = source + 1;
  found.file_length = end - found.file;
  return found;
}

/* A kernel's name ends in _l<line>. */
static unsigned long line_in_kernel_name(const char *kernel) {
  unsigned long line = 0;
  for (const char *found = kernel; (found = strstr(found, "_l")); found++)
    line = strtoul(found + strlen("_l"), NULL, 10);
  return line;
}

/* Of a name that is too long, the end says most. */
static char *put_name(char *at, const char *name, size_t length) {
  size_t skipped = length > LONGEST_NAME ? length - LONGEST_NAME : 0;
  return json_string(at, name + skipped, length - skipped);
}

static phrase label_for(const struct site *site, struct place place) {
  if (place.file_length) {
    const char *slash = memrchr(place.file, '/', place.file_length);
    const char *base = slash ? slash + 1 : place.file;
    return phrase_of("%.*s:%lu", (int)(place.file + place.file_length - base), base, place.line);
  }
  int prefix = 0;
  (void)sscanf(site->kernel, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &prefix);
  return phrase_of("%s", *site->kernel     ? site->kernel + prefix
                         : site->construct ? site->construct
                                           : "");
}

static void describe(struct site *site) {
  char text[JSON_BYTES_PER_BYTE * LONGEST_NAME + 200], *at = text;
  struct place place = place_in_source(site->source);
  if (site->construct)
    at = JSON_TEXT(
        json_string(JSON_TEXT(at, "\"construct\":"), site->construct, strlen(site->construct)),
        ",");
  if (place.file_length) {
    at = JSON_TEXT(put_name(JSON_TEXT(at, "\"file\":"), place.file, place.file_length), ",");
  } else if (*site->kernel) {
    at = JSON_TEXT(put_name(JSON_TEXT(at, "\"kernel\":"), site->kernel, strlen(site->kernel)), ",");
    place.line = line_in_kernel_name(site->kernel);
  }
  if (place.line)
    at = JSON_TEXT(json_number(JSON_TEXT(at, "\"line\":"), place.line), ",");
  site->fields_length = at - text;
  site->fields = heap_checked(strndup(text, site->fields_length));

  phrase label = label_for(site, place);
  site->label_length = put_name(text, label.text, strlen(label.text)) - text;
  site->label = heap_checked(strndup(text, site->label_length));
}

static struct site *search(struct site *site, const char *construct, const char *source,
                           const char *kernel) {
  while (site && (site->construct != construct || strcmp(site->source, source) != 0 ||
                  strcmp(site->kernel, kernel) != 0))
    site = site->next;
  return site;
}

const struct site *site_of(const char *construct, const kmp_ident *where, const char *kernel) {
  const char *source = where && where->source ? where->source : "";
  kernel = kernel ? kernel : "";
  _Atomic(struct site *) *bucket =
      &buckets[hash_address((uintptr_t)source ^ (uintptr_t)kernel << 1, BUCKET_BITS)];
  struct site *site = search(*bucket, construct, source, kernel);
  if (site)
    return site;
  lock(&adding);
  if (!(site = search(*bucket, construct, source, kernel))) {
    site = heap_zeroed(sizeof *site);
    *site = (struct site){.construct = construct,
                          .source = heap_checked(strdup(source)),
                          .kernel = heap_checked(strdup(kernel)),
                          .next = *bucket};
    describe(site);
    *bucket = site;
  }
  unlock(&adding);
  return site;
}
