/* Turns figures, and names that come from users' files, into text that is safe to show. */
#ifndef SLUICE_TOOLS_TEXT_H
#define SLUICE_TOOLS_TEXT_H

#include <stddef.h>
#include <stdio.h>

typedef struct {
  char text[400];
} phrase;

phrase format_phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));
phrase format_duration(double ns);
phrase format_bytes(double bytes);

/* Valid UTF-8 of at most `characters` (4 to 96), with "..." for a lost beginning. Whatever a
 * terminal would act on, XML forbids or would reorder the line becomes '?'. */
phrase printable(const char *name, size_t characters);

/* Writes such text as XML character data or an attribute's value. */
void put_xml(FILE *file, const char *text);
/* Writes it as part of a quoted Graphviz label. */
void put_dot(FILE *file, const char *text);

#endif
