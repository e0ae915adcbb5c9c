/* What Linux says about this process, and children that may hang. */
#ifndef TESTING_PROCESS_H
#define TESTING_PROCESS_H

#include <stdbool.h>

/* The number on a line of /proc/self/status, such as "Threads:" or "VmSize:", which is in KiB. */
long process_status(const char *label);

/* Whether `body` returns true in a forked child, which is killed if it hangs. */
bool passes_in_child(bool (*body)(void));

#endif
