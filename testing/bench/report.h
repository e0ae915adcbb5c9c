/* The benchmark's output: a table, its copy as TSV, and messages. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include <bfly.h>
#include <stdio.h>

/* One measurement. Times and work are per item: a system, or an element of an array.
 * A figure that does not apply is NaN, and is printed as "-". */
typedef struct {
    const char *suite;
    const char *job;
    char type;
    int n, nrhs;
    int64_t count;
    int threads;
    const char *method;
    const char *route; /* that the method tries first */
    const char *family;
    double ns;
    double flops;    /* by LAPACK's count for the job, whatever bfly spends on its checks */
    double bytes;    /* that must be read or written */
    double eta;      /* the worst backward error, in units of roundoff */
    double refined;  /* share of the systems */
    double fallback; /* share of the systems */
    double flagged;  /* number of systems whose info is not BFLY_SOLVED, in all draws */
    double launches;
    double workspace; /* bytes, for the whole batch */
    const char *peer;
    double peer_ns;
    double peer_eta;
} row;

typedef struct {
    const char *hardware;
    const char *device; /* "cpu" or "gpu" */
    FILE *tsv;
} report;

/* A row with no figures yet. */
row blank_row(const char *suite, const char *job, char type, int64_t count, int threads);

/* Prints the headings. `tsv_path` may be NULL. */
report open_report(const bfly_queue *queue, const char *tsv_path);
void print_row(const report *to, const row *r);
void close_report(report *to);

/* Prints a message and ends the program. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the program with bfly's message if the status is an error. */
void require(bfly_status status);

#endif
