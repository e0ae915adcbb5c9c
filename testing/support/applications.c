/* The families of matrices that come from applications. */
#include <math.h>
#include <stdlib.h>

#include "draft.h"
#include "harness.h"

enum { AXES = 3, TRACE_PERIOD = 4, SOURCES = 3 };

static void add_to(const draft *m, int i, int j, bfly_cdouble value) {
    set(m, i, j, get(m, i, j) + value);
}

static bfly_cdouble normal(const draft *m) {
    const bfly_cdouble z = test_gaussian(m->random);
    return test_is_complex(m->type) ? z : creal(z);
}

/* From 1 to `most`, evenly in its logarithm. */
static double up_to(const draft *m, double most) {
    return exp(log(most) * test_uniform(m->random));
}

static double difficulty(const draft *m) {
    return up_to(m, 100 / test_eps(m->type));
}

/* A positive number, turned by less than 45 degrees in complex types. */
static bfly_cdouble admittance(const draft *m, double size) {
    return size * test_complex(1, 2 * cimag(centred(m)));
}

static int another_index(const draft *m, int i) {
    return (i + 1 + test_below(m->random, m->n - 1)) % m->n;
}

static void units(const draft *m) {
    const double spread = difficulty(m);
    for (int j = 0; j < m->n; j++) {
        const double unit = up_to(m, spread);
        for (int i = 0; i < m->n; i++)
            set(m, i, j, normal(m) / unit);
    }
}

/* Q is a reflection. */
static void rigid_motion(const draft *m) {
    const int last = m->n - 1;
    const double offset = difficulty(m);
    bfly_cdouble *v = test_malloc(m->n * sizeof *v);
    double square = 0;
    for (int i = 0; i < last; i++) {
        v[i] = normal(m);
        square += creal(v[i] * conj(v[i]));
    }
    for (int i = 0; i < last; i++) {
        for (int j = 0; j < last; j++)
            set(m, i, j, (i == j) - 2 / square * v[i] * conj(v[j]));
        set(m, i, last, offset * normal(m));
    }
    set(m, last, last, 1);
    free(v);
}

/* Adds to -h J a reaction that turns one species into another. */
static void react(const draft *m, int from, int to, bfly_cdouble rate) {
    add_to(m, from, from, rate);
    add_to(m, to, from, -rate);
}

static void kinetics(const draft *m) {
    const double stiffness = difficulty(m);
    for (int j = 0; j < m->n; j++) {
        for (int k = 0; k < 2 && m->n > 1; k++) {
            const int to = another_index(m, j);
            react(m, j, to, admittance(m, up_to(m, stiffness)));
        }
        add_to(m, j, j, 1);
    }
}

/* The Laplacian of a random tree, with as many edges again. */
static void network(const draft *m, double spread) {
    for (int k = 2; k < 2 * m->n; k++) {
        const int i = k / 2, j = k % 2 ? another_index(m, i) : test_below(m->random, i);
        const bfly_cdouble y = admittance(m, up_to(m, spread));
        react(m, i, j, y);
        react(m, j, i, y);
    }
}

static void nodal(const draft *m) {
    const double spread = sqrt(difficulty(m));
    network(m, spread);
    const int grounded = any_index(m);
    add_to(m, grounded, grounded, 1 / spread);
}

/* H H^H + noise I, for a Gaussian H whose columns fade by the factor given. */
static void covariance(const draft *m, int rank, double fade, double noise) {
    bfly_cdouble *h = test_malloc((size_t)m->n * rank * sizeof *h);
    for (int64_t i = 0; i < m->n; i++) {
        double gain = 1;
        for (int k = 0; k < rank; k++) {
            h[i * rank + k] = gain * normal(m);
            gain *= fade;
        }
        for (int64_t j = 0; j <= i; j++) {
            bfly_cdouble sum = 0;
            for (int k = 0; k < rank; k++)
                sum += h[i * rank + k] * conj(h[j * rank + k]);
            set(m, (int)j, (int)i, conj(sum));
            set(m, (int)i, (int)j, i == j ? creal(sum) + noise : sum);
        }
    }
    free(h);
}

static void microphones(const draft *m) {
    covariance(m, SOURCES, 0.1, 1 / difficulty(m));
}

/* The temperature comes last, after an inert species. */
static bool is_inert(int n, int i) {
    return i == n - 2;
}

static double amount(int n, int i) {
    if (i == n - 1)
        return 1;
    return i % TRACE_PERIOD == 1 ? 1e-18 : 1e-5;
}

/* Nothing changes an inert species, though it changes the rates of the others. A species in traces
 * is formed only in traces. The temperature is in far larger numbers than the rest. */
static void chemistry(const draft *m) {
    const int n = m->n, last = n - 1;
    const double step = up_to(m, 100);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n && !is_inert(n, i); j++) {
            const double ratio = amount(n, i) / fmax(amount(n, j), i == last ? 1e-5 : 0);
            set(m, i, j, centred(m) * step / up_to(m, 1e4) * (i == last ? ratio : fmin(ratio, 1)));
        }
        set(m, i, i, is_inert(n, i) ? 1 : 1 + step * sqrt(n) / up_to(m, 4));
    }
}

static void kalman(const draft *m) {
    covariance(m, SOURCES, 0.5, 0.5);
    for (int j = 0; j < m->n; j++)
        for (int i = 0; i < m->n; i++)
            if (i % AXES != j % AXES)
                set(m, i, j, 0);
}

static void sparse_dominant(const draft *m) {
    for (int j = 0; j < m->n; j++) {
        for (int k = test_below(m->random, 3); k > 0; k--) {
            const int i = any_index(m);
            set(m, i, j, centred(m));
        }
        set(m, j, j, 2 + centred(m));
    }
}

static void laplacian(const draft *m) {
    network(m, test_below(m->random, 2) ? 1 : 10);
}

static void few_samples(const draft *m) {
    covariance(m, test_below(m->random, 4) ? m->n - 1 : m->n / 2, 1, 0);
}

static void equal_columns(const draft *m) {
    const int from = any_index(m), to = another_index(m, from);
    for (int i = 0; i < m->n; i++) {
        for (int j = 0; j < m->n; j++)
            set(m, i, j, normal(m));
        set(m, i, to, get(m, i, from));
    }
}

static void repeated_point(const draft *m) {
    double(*points)[AXES] = test_malloc(m->n * sizeof *points);
    const int from = any_index(m), to = another_index(m, from);
    for (int axis = 0; axis < AXES; axis++) {
        for (int i = 0; i < m->n; i++)
            points[i][axis] = test_uniform(m->random);
        points[to][axis] = points[from][axis];
    }
    for (int j = 0; j < m->n; j++) {
        for (int i = 0; i <= j; i++) {
            double square = 0;
            for (int axis = 0; axis < AXES; axis++)
                square += (points[i][axis] - points[j][axis]) * (points[i][axis] - points[j][axis]);
            set(m, i, j, exp(-20 * sqrt(square)));
            set(m, j, i, get(m, i, j));
        }
    }
    free(points);
}

/* ---- Hermitian matrices --------------------------------------------------------------------- */

/* Sets an entry and its mirror image. */
static void set_both(const draft *m, int i, int j, bfly_cdouble value) {
    set(m, j, i, conj(value));
    set(m, i, j, i == j ? creal(value) : value);
}

static void covariance_units(const draft *m) {
    const double spread = difficulty(m);
    covariance(m, SOURCES, 0.5, 1 / up_to(m, 100));
    for (int j = 0; j < m->n; j++) {
        const double unit = up_to(m, spread) / sqrt(spread);
        for (int i = 0; i < m->n; i++)
            set_both(m, i, j, get(m, i, j) * (i == j ? unit * unit : unit));
    }
}

/* In complex types it is that of a modulated signal. */
static void smooth_kernel(const draft *m) {
    const double jitter = 1 / difficulty(m), width = up_to(m, m->n);
    double *points = test_malloc(m->n * sizeof *points);
    for (int i = 0; i < m->n; i++) {
        points[i] = width * test_uniform(m->random);
        for (int j = 0; j <= i; j++) {
            const double distance = points[i] - points[j];
            const bfly_cdouble wave =
                test_is_complex(m->type) ? cexp(test_complex(0, distance)) : 1;
            set_both(m, i, j, exp(-distance * distance) * wave + (i == j ? jitter : 0));
        }
    }
    free(points);
}

/* A Laplacian as in network(), whose unknowns are turned by right angles in complex types. */
static void springs(const draft *m, double spread) {
    static const double turns[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    for (int k = 2; k < 2 * m->n; k++) {
        const int i = k / 2, j = k % 2 ? another_index(m, i) : test_below(m->random, i);
        const double *turn = turns[test_is_complex(m->type) ? (i - j) & 3 : 0];
        const double spring = up_to(m, spread);
        add_to(m, i, i, spring);
        add_to(m, j, j, spring);
        set_both(m, i, j, get(m, i, j) - spring * test_complex(turn[0], turn[1]));
    }
}

static void held_stiffness(const draft *m) {
    const double spread = sqrt(difficulty(m));
    springs(m, spread);
    const int held = any_index(m);
    add_to(m, held, held, 1 / spread);
}

static void indefinite(const draft *m) {
    for (int j = 0; j < m->n; j++)
        for (int i = j; i < m->n; i++)
            set_both(m, i, j, normal(m));
    const int k = any_index(m);
    set(m, k, k, -1 - fabs(creal(get(m, k, k))));
}

/* Makes variable `sum` of a covariance the sum of the others, with these weights. */
static void combine(const draft *m, int sum, const bfly_cdouble *weights) {
    bfly_cdouble variance = 0;
    for (int i = 0; i < m->n; i++) {
        bfly_cdouble entry = 0;
        for (int j = 0; j < m->n && i != sum; j++)
            entry += j == sum ? 0 : get(m, i, j) * weights[j];
        set_both(m, i, sum, entry);
        variance += conj(weights[i]) * entry;
    }
    set_both(m, sum, sum, variance);
}

/* The weights differ in size, so the last pivot need not be the small one. */
static void with_sum_at(const draft *m, int sum, double spread) {
    bfly_cdouble *weights = test_malloc(m->n * sizeof *weights);
    for (int i = 0; i < m->n; i++)
        weights[i] = normal(m) / up_to(m, spread) / sqrt(m->n);
    covariance(m, SOURCES, 0.5, 1);
    combine(m, sum, weights);
    free(weights);
}

static void last_pivot_negative(const draft *m) {
    with_sum_at(m, m->n - 1, 1);
    add_to(m, m->n - 1, m->n - 1, -0.5);
}

static void free_stiffness(const draft *m) {
    springs(m, test_below(m->random, 2) ? 1 : 10);
}

static void dependent_variable(const draft *m) {
    with_sum_at(m, any_index(m), 1000);
}

static void unused_variable(const draft *m) {
    covariance(m, SOURCES, 0.5, 1);
    for (int unused = any_index(m), i = 0; i < m->n; i++)
        set_both(m, i, unused, 0);
}

const test_family test_hermitian_families[] = {
    TEST_DEFINITE,         TEST_HILBERT,        TEST_MICROPHONES,         TEST_KALMAN,
    TEST_COVARIANCE_UNITS, TEST_SMOOTH_KERNEL,  TEST_STIFFNESS,           TEST_SIGNS,
    TEST_ANTI_IDENTITY,    TEST_INDEFINITE,     TEST_LAST_PIVOT_NEGATIVE, TEST_FEW_SAMPLES,
    TEST_REPEATED_POINT,   TEST_FREE_STIFFNESS, TEST_DEPENDENT_VARIABLE,  TEST_UNUSED_VARIABLE};
const int test_hermitian_count = TEST_LENGTH(test_hermitian_families);

const recipe *test_application(test_family family) {
    static const recipe recipes[TEST_ALL_FAMILIES] = {
        [TEST_UNITS] = {"unlike units", units},
        [TEST_RIGID_MOTION] = {"rigid motion", rigid_motion},
        [TEST_KINETICS] = {"stiff kinetics", kinetics},
        [TEST_NODAL] = {"nodal", nodal},
        [TEST_MICROPHONES] = {"microphones", microphones},
        [TEST_CHEMISTRY] = {"chemistry", chemistry},
        [TEST_KALMAN] = {"Kalman", kalman},
        [TEST_SPARSE_DOMINANT] = {"sparse dominant", sparse_dominant},
        [TEST_LAPLACIAN] = {"Laplacian", laplacian},
        [TEST_FEW_SAMPLES] = {"few samples", few_samples},
        [TEST_EQUAL_COLUMNS] = {"equal columns", equal_columns},
        [TEST_REPEATED_POINT] = {"repeated point", repeated_point},
        [TEST_COVARIANCE_UNITS] = {"covariance in unlike units", covariance_units},
        [TEST_SMOOTH_KERNEL] = {"smooth kernel", smooth_kernel},
        [TEST_STIFFNESS] = {"stiffness", held_stiffness},
        [TEST_INDEFINITE] = {"indefinite", indefinite},
        [TEST_LAST_PIVOT_NEGATIVE] = {"last pivot negative", last_pivot_negative},
        [TEST_FREE_STIFFNESS] = {"free stiffness", free_stiffness},
        [TEST_DEPENDENT_VARIABLE] = {"dependent variable", dependent_variable},
        [TEST_UNUSED_VARIABLE] = {"unused variable", unused_variable},
    };
    return recipes + family;
}

double test_size_of_unknown(test_family family, int n, int j, int axis) {
    if (family == TEST_CHEMISTRY)
        return is_inert(n, j) ? 0 : amount(n, j);
    return family != TEST_KALMAN || j % AXES == axis % AXES;
}
