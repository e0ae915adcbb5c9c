/* What the functions that make a family's matrices have in common. */
#ifndef TESTING_DRAFT_H
#define TESTING_DRAFT_H

#include "families.h"

/* A matrix in the making. It starts as zero. */
typedef struct {
    bfly_type type;
    int n;
    void *A;
    test_random *random;
} draft;

static inline bfly_cdouble get(const draft *m, int i, int j) {
    return test_get(m->type, m->A, i + (int64_t)j * m->n);
}

static inline void set(const draft *m, int i, int j, bfly_cdouble value) {
    test_set(m->type, m->A, i + (int64_t)j * m->n, value);
}

static inline int any_index(const draft *m) {
    return test_below(m->random, m->n);
}

/* Uniform in the unit square, or for real types the interval, about 0. */
static inline bfly_cdouble centred(const draft *m) {
    double re = test_uniform(m->random) - 0.5;
    return test_complex(re, test_is_complex(m->type) ? test_uniform(m->random) - 0.5 : 0);
}

typedef struct {
    const char *name;
    void (*make)(const draft *m);
} recipe;

/* The recipe of a family from TEST_FAMILIES on. */
const recipe *test_application(test_family family);

/* The typical size of x_j in the family's field. `axis` is any index, the same for all of x. */
double test_size_of_unknown(test_family family, int n, int j, int axis);

#endif
