#include "trace/json.h"

#include <stdio.h>

static char *put_digits(char *at, uint64_t value, int count) {
  static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";
  int left = count;
  for (; left >= 2; left -= 2, value /= 100)
    memcpy(at + left - 2, pairs + 2 * (value % 100), 2);
  if (left)
    *at = (char)('0' + value);
  return at + count;
}

char *json_number(char *at, uint64_t value) {
  enum { MOST_DIGITS = 20 };
  int count = 1;
  for (uint64_t limit = 10; value >= limit && count < MOST_DIGITS; limit *= 10)
    count++;
  return put_digits(at, value, count);
}

char *json_microseconds(char *at, uint64_t ns) {
  return put_digits(JSON_TEXT(json_number(at, ns / 1000), "."), ns % 1000, 3);
}

/* The length of the well-formed sequence of several bytes that starts here, or 0. */
static size_t sequence_length(const unsigned char *text, size_t available) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  size_t length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
  if (!length || length > available)
    return 0;
  uint32_t point = *text & (0x7f >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    point = point << 6 | (text[i] & 0x3f);
  }
  return point < least[length] || point > 0x10ffff || (point >> 11) == (0xd800 >> 11) ? 0 : length;
}

char *json_string(char *at, const char *text, size_t length) {
  const unsigned char *next = (const unsigned char *)text, *end = next + length;
  *at++ = '"';
  while (next < end) {
    size_t bytes = *next < 0x80 ? 1 : sequence_length(next, end - next);
    if (!bytes)
      at = JSON_TEXT(at, "\\ufffd");
    else if (*next < ' ' || *next == '"' || *next == '\\' || *next == 0x7f)
      at += sprintf(at, "\\u%04x", *next);
    else
      at = mempcpy(at, next, bytes);
    next += bytes ? bytes : 1;
  }
  *at++ = '"';
  return at;
}
