/* The suites: which measurements each makes, and at which types and sizes by default. */
#ifndef BENCH_SUITES_H
#define BENCH_SUITES_H

#include "bench.h"

void print_suites(void);

/* Whether the name is that of a suite, "workloads" or "all". */
bool is_suite(const char *name);
void run_suites(bench *b, const char *name);

#endif
