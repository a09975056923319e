/* Writes pieces of JSON into memory that has room, and returns where each ends. A library that
 * builds a tree for every event would take several times as long as the operation it records. */
#ifndef TRACE_JSON_H
#define TRACE_JSON_H

#include <stdint.h>
#include <string.h>

enum { JSON_BYTES_PER_BYTE = 6 }; /* of a string, at most */

#define JSON_TEXT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))

char *json_number(char *at, uint64_t value);
char *json_microseconds(char *at, uint64_t ns);
/* With quotes. Bytes that are not UTF-8 become U+FFFD. */
char *json_string(char *at, const char *text, size_t length);

#endif
