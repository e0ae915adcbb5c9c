/* Stands between libbfly and the C library's allocator, to count and to refuse its requests. */
#ifndef TESTING_ALLOCATOR_H
#define TESTING_ALLOCATOR_H

#include <stdbool.h>

enum { ALLOCATOR_REFUSE_NONE = -1 };

/* False in a build whose sanitizer has taken the allocator's place. */
extern const bool allocator_installed;

/* Starts counting from 0, and refuses the request of this number. */
void allocator_watch(int refused);

/* Stops counting and refusing, and returns the number of requests. */
int allocator_stop(void);

/* The counted blocks that have not been freed. */
int allocator_live(void);

#endif
