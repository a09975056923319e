/* A program that runs the case named by its argument, and prints "done" if that returns. The script
 * that starts it sets the scene and judges how it ends. */
#ifndef FAULTS_CASES_H
#define FAULTS_CASES_H

#include <err.h>
#include <stdio.h>
#include <string.h>

static inline void expect(int actual, int wanted) {
  if (actual != wanted)
    errx(3, "%d, not %d", actual, wanted);
}

#define CASE(function) {#function, function}

#define MAIN(...)                                                                                  \
  int main(int argc, char **argv) {                                                                \
    static const struct {                                                                          \
      const char *name;                                                                            \
      void (*run)(void);                                                                           \
    } cases[] = {__VA_ARGS__};                                                                     \
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {                       \
      if (strcmp(argv[1], cases[i].name) == 0) {                                                   \
        cases[i].run();                                                                            \
        puts("done");                                                                              \
        return 0;                                                                                  \
      }                                                                                            \
    }                                                                                              \
    errx(2, "expected the name of a case");                                                        \
  }

#endif
