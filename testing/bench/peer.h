/* Times the platform's own library on a problem. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "problem.h"

/* Gives the row the name, time and error of the fastest routine for the job. Overwrites X. */
void measure_peer(bench *b, const problem *p, peer_job j, row *r);

#endif
