/* Seeded random numbers, and the families of matrices on which solvers go wrong. Matrices are
 * packed, column-major and on the host. */
#ifndef TESTING_FAMILIES_H
#define TESTING_FAMILIES_H

#include "scalar.h"

/* Any value is a seed. */
typedef struct {
    uint64_t state;
} test_random;

uint64_t test_bits(test_random *random);
int test_below(test_random *random, int limit);  /* 0 to limit - 1 */
double test_uniform(test_random *random);        /* in [0, 1) */
bfly_cdouble test_gaussian(test_random *random); /* each part standard normal */

/* The seed's `number`-th independent stream. */
test_random test_stream(uint64_t seed, uint64_t number);

typedef enum {
    /* Well conditioned once rows and columns are scaled, but for a rare random draw. */
    TEST_GAUSSIAN,
    TEST_DOMINANT, /* diagonally, by rows and by columns */
    TEST_DEFINITE, /* Hermitian positive definite */
    TEST_POSITIVE, /* every part uniform in [0, 1) */
    TEST_IDENTITY,
    TEST_ANTI_IDENTITY,
    TEST_SIGNS,   /* diag(1, -1, 1, ...) */
    TEST_FOURIER, /* Hartley's matrix, for real types */
    TEST_PERMUTATION,
    TEST_SPARSE,        /* three entries a column, the largest on a random permutation */
    TEST_SCALED,        /* Gaussian, with rows and columns scaled by up to 1e8 either way */
    TEST_SCALED_SPARSE, /* likewise */
    TEST_GROWTH,        /* G: 1 on the diagonal and in the last column, -1 below the diagonal */
    TEST_BLOCK_GROWTH,  /* [0 I; G 0], with I of order n / 8 */
    TEST_HILBERT,       /* ill-conditioned from a small n on */
    /* Exactly singular. At n = 1 they are zero. */
    TEST_EQUAL_ROWS,
    TEST_DEPENDENT_COLUMN, /* integers; one column is a signed sum of the others */
    TEST_RANK_ONE,
    TEST_ZERO_ROW,
    TEST_ZERO_COLUMN,
    /* Gaussian but for one part of one entry. */
    TEST_NAN,
    TEST_INFINITY,
    TEST_FAMILIES,

    /* From applications. Each of these draws its own difficulty, from none to past 1 / eps. */
    TEST_UNITS = TEST_FAMILIES, /* Gaussian, with unknowns in unlike units */
    TEST_RIGID_MOTION,          /* [Q t; 0 1], with Q unitary and t far away */
    TEST_KINETICS,              /* I - h J, with J a matrix of stiff rates */
    TEST_NODAL,                 /* a network of unlike conductances, barely grounded */
    TEST_MICROPHONES,           /* the covariance of a few loud sources over faint noise */
    /* Well conditioned, with zero or tiny entries in their answers. */
    TEST_CHEMISTRY, /* I - h J for species, some inert and some in traces, and a temperature */
    TEST_KALMAN,    /* a covariance of three independent axes */
    TEST_SPARSE_DOMINANT, /* at most three entries a column; its inverse is sparse too */
    /* Singular, but for the rounding of their entries. */
    TEST_LAPLACIAN,
    TEST_FEW_SAMPLES, /* the covariance of n - 1 samples, or fewer */
    TEST_EQUAL_COLUMNS,
    TEST_REPEATED_POINT, /* exp(-20 distance) of points in a cube, two of them the same */
    TEST_GENERAL_FAMILIES,

    /* Hermitian. The first three are definite, and draw their own difficulty. */
    TEST_COVARIANCE_UNITS = TEST_GENERAL_FAMILIES, /* of variables in unlike units */
    TEST_SMOOTH_KERNEL,       /* exp(-distance^2) of points on a line, with a little jitter */
    TEST_STIFFNESS,           /* a network of unlike springs, barely held */
    TEST_INDEFINITE,          /* Gaussian, with a negative entry on the diagonal */
    TEST_LAST_PIVOT_NEGATIVE, /* definite but for its last pivot, which is -1/2 */
    /* Semidefinite. */
    TEST_FREE_STIFFNESS,
    TEST_DEPENDENT_VARIABLE, /* a covariance in which one variable is a sum of the others */
    TEST_UNUSED_VARIABLE,    /* a zero row and column */
    TEST_ALL_FAMILIES
} test_family;

/* Every family whose matrices are Hermitian. */
extern const test_family test_hermitian_families[];
extern const int test_hermitian_count;

static inline bool test_is_singular(test_family family) {
    return (TEST_EQUAL_ROWS <= family && family <= TEST_ZERO_COLUMN) ||
           (TEST_LAPLACIAN <= family && family < TEST_GENERAL_FAMILIES) ||
           family >= TEST_FREE_STIFFNESS;
}

const char *test_family_name(test_family family);

/* One n x n matrix. */
void test_matrix(bfly_type type, test_family family, int n, void *A, test_random *random);

/* b = op(A) x, rounded, for a Gaussian x that has the zero and tiny entries of the family's field.
 */
void test_product(bfly_type type, test_family family, bfly_op op, int n, const void *A, void *b,
                  test_random *random);

/* `count` matrices, made in parallel. Matrix k comes from test_stream(seed, k). */
void test_matrices(bfly_type type, test_family family, int n, void *A, int64_t count,
                   uint64_t seed);

/* `length` Gaussian scalars, such as right-hand sides, made in parallel. */
void test_fill(bfly_type type, void *array, int64_t length, uint64_t seed);

#endif
