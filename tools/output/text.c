#include "output/text.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

phrase format_phrase(const char *format, ...) {
  phrase result;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(result.text, sizeof result.text, format, arguments);
  va_end(arguments);
  return result;
}

static phrase format_scaled(double value, double step, const char *const units[4]) {
  int unit = 0;
  for (; unit < 3 && fabs(value) >= 999.5; unit++)
    value /= step;
  int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
  return format_phrase("%.*f %s", decimals, value, units[unit]);
}

phrase format_duration(double ns) {
  return format_scaled(ns, 1000, (const char *const[]){"ns", "us", "ms", "s"});
}

phrase format_bytes(double bytes) {
  return format_scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB"});
}

static bool is_harmless(wchar_t c) {
  bool controls = c < 0x20 || (c >= 0x7f && c < 0xa0);
  bool reorders = c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
                  (c >= 0x2066 && c <= 0x2069);
  return !controls && !reorders && c != 0xfffe && c != 0xffff && c <= 0x10ffff;
}

/* Returns how many bytes the character at `text` takes. */
static size_t next_character(const char *text, bool *harmless) {
  wchar_t c;
  size_t bytes = mbrtowc(&c, text, strnlen(text, 4), &(mbstate_t){0});
  *harmless = bytes <= 4 && is_harmless(c);
  return bytes <= 4 ? bytes : 1;
}

phrase printable(const char *name, size_t characters) {
  static locale_t utf8;
  if (!utf8)
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t before = uselocale(utf8);
  bool harmless;
  size_t left = 0;
  for (const char *at = name; *at; at += next_character(at, &harmless))
    left++;

  phrase result;
  char *out = result.text;
  if (left > characters) {
    out = stpcpy(out, "...");
    characters -= strlen("...");
  }
  for (size_t bytes; *name; name += bytes) {
    bytes = next_character(name, &harmless);
    if (left-- <= characters)
      out = harmless ? mempcpy(out, name, bytes) : stpcpy(out, "?");
  }
  *out = '\0';
  uselocale(before);
  return result;
}

void put_xml(FILE *file, const char *text) {
  for (; *text; text++)
    if (strchr("&<>\"'", *text))
      fprintf(file, "&#%d;", *text);
    else
      fputc(*text, file);
}

/* Graphviz expands entities and backslash sequences in a label. */
void put_dot(FILE *file, const char *text) {
  for (; *text; text++)
    if (*text == '&')
      fputs("&amp;", file);
    else
      fprintf(file, "%s%c", strchr("\\\"", *text) ? "\\" : "", *text);
}
