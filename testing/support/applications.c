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
    };
    return recipes + family;
}

double test_size_of_unknown(test_family family, int n, int j, int axis) {
    if (family == TEST_CHEMISTRY)
        return is_inert(n, j) ? 0 : amount(n, j);
    return family != TEST_KALMAN || j % AXES == axis % AXES;
}
