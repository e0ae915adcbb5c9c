/* The benchmark's command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <bfly.h>
#include <stdbool.h>

enum { MAX_LIST = 1024, MAX_REPEATS = 99 };
enum { NRHS_IS_N = -1, SUITES_FAMILY = -1 };

/* A list that the command line leaves out is empty, and each suite has a default for it. */
typedef struct {
    int length;
    int items[MAX_LIST];
} list;

/* Appends the item unless the list has it. `option` names the list if it is full. */
void add_item(const char *option, list *to, int item);

typedef struct {
    char **suites;      /* ends in NULL */
    const char *device; /* "cpu", "gpu" or "auto" */
    const char *types;  /* letters among "sdcz", or NULL */
    list sizes;
    list nrhs;
    list methods;
    int family;   /* a test_family, or SUITES_FAMILY */
    int count;    /* or 0 */
    int shrink;   /* divides the default count */
    int distinct; /* or 0 */
    int draws;
    int threads;
    int repeats;
    int peer_repeats; /* 0: no peer */
    bool cpu_time;
    const char *workloads; /* a folder, or NULL */
    const char *tsv;       /* or NULL */
    bool help;
} options;

extern const char *const USAGE;
extern const char *const TYPE_LETTERS;   /* by bfly_type */
extern const char *const METHOD_NAMES[]; /* by bfly_method */

/* Ends the program with a message if the command line is wrong. */
void parse_options(options *o, int argc, char **argv);

#endif
