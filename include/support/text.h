#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <ctype.h>
#include <string.h>

/* The part of `text` inside any white space around it. Null is taken as empty. */
static inline const char *trimmed_span(const char *text, size_t *length) {
  text = text ? text : "";
  while (isspace((unsigned char)*text))
    text++;
  *length = strlen(text);
  while (*length && isspace((unsigned char)text[*length - 1]))
    --*length;
  return text;
}

#endif
