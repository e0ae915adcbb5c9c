/* The generator, which is SplitMix64, and one function for each family. */
#include "families.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "harness.h"

enum {
    PARALLEL_LENGTH = 1 << 18, /* fewer scalars than this are not worth waking threads for */
    GRAM_RANK = 4,
    INTEGER_RANGE = 1000, /* sums and products of such integers are exact in single precision */
    SCALE_DECADES = 8
};

uint64_t test_bits(test_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

test_random test_stream(uint64_t seed, uint64_t number) {
    test_random mixer = {seed};
    mixer.state = test_bits(&mixer) + number;
    return (test_random){test_bits(&mixer)};
}

double test_uniform(test_random *random) {
    return (double)(int64_t)(test_bits(random) >> 11) * 0x1p-53;
}

int test_below(test_random *random, int limit) {
    return (int)(test_uniform(random) * limit);
}

/* Marsaglia's polar method. */
bfly_cdouble test_gaussian(test_random *random) {
    for (;;) {
        double x = 2 * test_uniform(random) - 1, y = 2 * test_uniform(random) - 1;
        double square = x * x + y * y;
        if (square < 1 && square > 0)
            return test_complex(x, y) * sqrt(-2 * log(square) / square);
    }
}

static bfly_cdouble integer(const draft *m) {
    bfly_cdouble z = centred(m) * (2 * INTEGER_RANGE);
    return test_complex(rint(creal(z)), rint(cimag(z)));
}

static void gaussian(const draft *m) {
    for (int64_t k = 0; k < (int64_t)m->n * m->n; k++)
        test_set(m->type, m->A, k, test_gaussian(m->random));
}

static void dominant(const draft *m) {
    for (int j = 0; j < m->n; j++)
        for (int i = 0; i < m->n; i++)
            set(m, i, j, centred(m) + (i == j ? m->n : 0));
}

/* H H^H + I, with H thin. */
static void definite(const draft *m) {
    bfly_cdouble(*h)[GRAM_RANK] = test_malloc(m->n * sizeof *h);
    for (int i = 0; i < m->n; i++) {
        for (int k = 0; k < GRAM_RANK; k++)
            h[i][k] = centred(m);
        for (int j = 0; j <= i; j++) {
            bfly_cdouble sum = 0;
            for (int k = 0; k < GRAM_RANK; k++)
                sum += h[i][k] * conj(h[j][k]);
            set(m, j, i, conj(sum));
            set(m, i, j, i == j ? creal(sum) + 1 : sum);
        }
    }
    free(h);
}

static void positive(const draft *m) {
    for (int64_t k = 0; k < (int64_t)m->n * m->n; k++)
        test_set(m->type, m->A, k, centred(m) + test_complex(0.5, 0.5));
}

static void identity(const draft *m) {
    for (int i = 0; i < m->n; i++)
        set(m, i, i, 1);
}

static void anti_identity(const draft *m) {
    for (int i = 0; i < m->n; i++)
        set(m, i, m->n - 1 - i, 1);
}

static void signs(const draft *m) {
    for (int i = 0; i < m->n; i++)
        set(m, i, i, i % 2 ? -1 : 1);
}

static void fourier(const draft *m) {
    for (int j = 0; j < m->n; j++) {
        for (int i = 0; i < m->n; i++) {
            double angle = 2 * acos(-1.0) * (i * j % m->n) / m->n;
            double c = cos(angle), s = sin(angle);
            set(m, i, j, test_is_complex(m->type) ? test_complex(c, -s) : c + s);
        }
    }
}

static void shuffle_rows(const draft *m) {
    for (int i = 1; i < m->n; i++) {
        int other = test_below(m->random, i + 1);
        for (int j = 0; j < m->n; j++) {
            bfly_cdouble kept = get(m, i, j);
            set(m, i, j, get(m, other, j));
            set(m, other, j, kept);
        }
    }
}

static void permutation(const draft *m) {
    identity(m);
    shuffle_rows(m);
}

static void sparse(const draft *m) {
    for (int j = 0; j < m->n; j++) {
        for (int k = 0; k < 2; k++) {
            int i = any_index(m);
            set(m, i, j, centred(m));
        }
        set(m, j, j, 2 + centred(m));
    }
    shuffle_rows(m);
}

static double any_scale(const draft *m) {
    return pow(10, SCALE_DECADES * (2 * test_uniform(m->random) - 1));
}

static void scale(const draft *m) {
    for (int k = 0; k < m->n; k++) {
        double row = any_scale(m), column = any_scale(m);
        for (int l = 0; l < m->n; l++) {
            set(m, k, l, get(m, k, l) * row);
            set(m, l, k, get(m, l, k) * column);
        }
    }
}

static void scaled(const draft *m) {
    gaussian(m);
    scale(m);
}

static void scaled_sparse(const draft *m) {
    sparse(m);
    scale(m);
}

static void growth_below(const draft *m, int top) {
    int order = m->n - top;
    for (int i = 0; i < top; i++)
        set(m, i, order + i, 1);
    for (int i = 0; i < order; i++) {
        for (int j = 0; j < i; j++)
            set(m, top + i, j, -1);
        set(m, top + i, i, 1);
        set(m, top + i, order - 1, 1);
    }
}

static void growth(const draft *m) {
    growth_below(m, 0);
}

static void block_growth(const draft *m) {
    growth_below(m, m->n / 8);
}

static void hilbert(const draft *m) {
    for (int j = 0; j < m->n; j++)
        for (int i = 0; i < m->n; i++)
            set(m, i, j, 1.0 / (i + j + 1));
}

static void equal_rows(const draft *m) {
    gaussian(m);
    int from = any_index(m);
    int to = (from + 1 + test_below(m->random, m->n - 1)) % m->n;
    for (int j = 0; j < m->n; j++)
        set(m, to, j, get(m, from, j));
}

static void dependent_column(const draft *m) {
    int sum = any_index(m);
    for (int j = 0; j < m->n; j++) {
        double sign = test_below(m->random, 2) ? 1 : -1;
        for (int i = 0; i < m->n && j != sum; i++) {
            set(m, i, j, integer(m));
            set(m, i, sum, get(m, i, sum) + sign * get(m, i, j));
        }
    }
}

static void rank_one(const draft *m) {
    for (int i = 0; i < m->n; i++)
        set(m, i, 0, integer(m));
    for (int j = 1; j < m->n; j++) {
        bfly_cdouble factor = integer(m);
        for (int i = 0; i < m->n; i++)
            set(m, i, j, get(m, i, 0) * factor);
    }
}

static void zero_row(const draft *m) {
    gaussian(m);
    for (int i = any_index(m), j = 0; j < m->n; j++)
        set(m, i, j, 0);
}

static void zero_column(const draft *m) {
    gaussian(m);
    for (int j = any_index(m), i = 0; i < m->n; i++)
        set(m, i, j, 0);
}

static void spoil(const draft *m, double value) {
    gaussian(m);
    int i = any_index(m), j = any_index(m);
    bool imaginary = test_is_complex(m->type) && test_below(m->random, 2);
    set(m, i, j, imaginary ? test_complex(1, value) : test_complex(value, 1));
}

static void with_nan(const draft *m) {
    spoil(m, NAN);
}

static void with_infinity(const draft *m) {
    spoil(m, test_below(m->random, 2) ? INFINITY : -INFINITY);
}

static const recipe recipes[TEST_FAMILIES] = {
    [TEST_GAUSSIAN] = {"Gaussian", gaussian},
    [TEST_DOMINANT] = {"dominant", dominant},
    [TEST_DEFINITE] = {"definite", definite},
    [TEST_POSITIVE] = {"positive", positive},
    [TEST_IDENTITY] = {"identity", identity},
    [TEST_ANTI_IDENTITY] = {"anti-identity", anti_identity},
    [TEST_SIGNS] = {"signs", signs},
    [TEST_FOURIER] = {"Fourier", fourier},
    [TEST_PERMUTATION] = {"permutation", permutation},
    [TEST_SPARSE] = {"sparse", sparse},
    [TEST_SCALED] = {"scaled", scaled},
    [TEST_SCALED_SPARSE] = {"scaled sparse", scaled_sparse},
    [TEST_GROWTH] = {"growth", growth},
    [TEST_BLOCK_GROWTH] = {"block growth", block_growth},
    [TEST_HILBERT] = {"Hilbert", hilbert},
    [TEST_EQUAL_ROWS] = {"equal rows", equal_rows},
    [TEST_DEPENDENT_COLUMN] = {"dependent column", dependent_column},
    [TEST_RANK_ONE] = {"rank one", rank_one},
    [TEST_ZERO_ROW] = {"zero row", zero_row},
    [TEST_ZERO_COLUMN] = {"zero column", zero_column},
    [TEST_NAN] = {"NaN", with_nan},
    [TEST_INFINITY] = {"infinity", with_infinity},
};

static const recipe *recipe_for(test_family family) {
    return family < TEST_FAMILIES ? recipes + family : test_application(family);
}

const char *test_family_name(test_family family) {
    return recipe_for(family)->name;
}

void test_matrix(bfly_type type, test_family family, int n, void *A, test_random *random) {
    memset(A, 0, (size_t)n * n * test_size(type));
    if (n > (test_is_singular(family) ? 1 : 0))
        recipe_for(family)->make(&(draft){type, n, A, random});
}

void test_product(bfly_type type, test_family family, bfly_op op, int n, const void *A, void *b,
                  test_random *random) {
    bfly_cdouble *x = test_malloc(n * sizeof *x);
    const int axis = test_below(random, n);
    for (int j = 0; j < n; j++) {
        test_set(type, b, j, test_gaussian(random));
        x[j] = test_get(type, b, j) * test_size_of_unknown(family, n, j, axis);
    }
    for (int64_t i = 0; i < n; i++) {
        bfly_cdouble sum = 0;
        for (int64_t j = 0; j < n; j++) {
            const bfly_cdouble a = test_get(type, A, op == BFLY_NO_TRANS ? i + j * n : j + i * n);
            sum += (op == BFLY_CONJ_TRANS ? conj(a) : a) * x[j];
        }
        test_set(type, b, i, sum);
    }
    free(x);
}

void test_matrices(bfly_type type, test_family family, int n, void *A, int64_t count,
                   uint64_t seed) {
#pragma omp parallel for if (count * n * n >= PARALLEL_LENGTH)
    for (int64_t k = 0; k < count; k++) {
        test_random random = test_stream(seed, k);
        test_matrix(type, family, n, test_at(type, A, k * n * n), &random);
    }
}

void test_fill(bfly_type type, void *array, int64_t length, uint64_t seed) {
#pragma omp parallel for if (length >= PARALLEL_LENGTH)
    for (int64_t k = 0; k < length; k++) {
        test_random random = test_stream(~seed, k);
        test_set(type, array, k, test_gaussian(&random));
    }
}
