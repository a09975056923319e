/* The dynamic loader's lock. A library's constructors and destructors run under it, so a lock that
 * they may take, and whose holder may call dlopen or dlsym, must come after it. */
#ifndef BASE_LOADER_LOCK_H
#define BASE_LOADER_LOCK_H

/* The lock is recursive. */
void with_loader_lock(void (*function)(void *), void *argument);

#endif
