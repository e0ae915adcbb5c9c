/* One use of each function that allocates, from making a queue to destroying it, for the tests that
 * let allocations fail. */
#ifndef TESTING_LIFETIME_H
#define TESTING_LIFETIME_H

#include "trial.h"

/* Solves the packed trial, from host memory, on a new queue of test.queue's device. Returns
 * BFLY_SUCCESS or the first error, having checked that this is for want of memory and wrote
 * nothing. After an error it calls `relieve`, and checks that the same queue then works. */
bfly_status live_once(trial *t, void (*relieve)(void));

#endif
