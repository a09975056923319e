/* As shells have them. */
#ifndef SUPPORT_EXIT_STATUS_H
#define SUPPORT_EXIT_STATUS_H

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

#endif
