/* Times arithmetic that needs no memory and no other thread. Its gain from threads is what the
 * machine can give, which falls short of their number where cores are shared or slow down. */
#include "trial.h"

enum { CHAINS = 48, STEPS = 1000 }; /* enough chains to keep a core's arithmetic units full */

static void iterate(const void *argument) {
    const trial *t = argument;
#pragma omp parallel for schedule(guided)
    for (int k = 0; k < t->count; k++) {
        float x[CHAINS];
        for (int i = 0; i < CHAINS; i++)
            x[i] = (float)(k + i);
        for (int step = 0; step < STEPS; step++)
            for (int i = 0; i < CHAINS; i++)
                x[i] = x[i] * 0.5F + 1;
        volatile float kept = 0;
        for (int i = 0; i < CHAINS; i++)
            kept += x[i];
        (void)kept;
    }
}

row measure_cores(bench *b, const trial *t) {
    row r = blank_row(t->suite, "arithmetic", '-', t->count, threads_in_use(b));
    r.ns = median_ns(b, b->options->repeats, NULL, iterate, t) / t->count;
    return r;
}
