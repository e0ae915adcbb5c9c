/* Complete pivoting in double precision, and refinement in which x and its residual are kept to
 * about 150 bits. It shares no code with bfly, and holds a third more digits than bfly can. */
#include "exact.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { MOST_STEPS = 100, TERMS = 3 };

/* A sum of terms, each of which is what rounding took from the one before. */
typedef struct {
    double term[TERMS];
} long_sum;

typedef struct {
    long_sum re, im;
} long_complex;

/* Everything is of the scaled system A y = R b, whose answer is x = C y. */
struct test_exact {
    bfly_type type;
    int64_t n;
    bool singular;
    bfly_cdouble *a, *lu, *correction;
    long_complex *y, *residual;
    double *rows, *cols;
    double *inverse; /* |A^-1|, once it is needed */
    int *row_pivots, *col_pivots;
};

static void add(long_sum *sum, double x) {
    for (int i = 0; i < TERMS - 1; i++) {
        const double old = sum->term[i], new = old + x, taken = new - old;
        x = (old - (new - taken)) + (x - taken);
        sum->term[i] = new;
    }
    sum->term[TERMS - 1] += x;
}

static void add_product(long_sum *sum, double a, double b) {
    const double product = a * b;
    add(sum, product);
    add(sum, fma(a, b, -product));
}

/* After cancellation the terms may overlap, so they are summed once more. */
static long double value_of(long_sum sum) {
    long_sum tidy = {{0}};
    for (int i = 0; i < TERMS; i++)
        add(&tidy, sum.term[i]);
    return (long double)tidy.term[0] + tidy.term[1] + tidy.term[2];
}

static double size_of(bfly_cdouble z) {
    return fabs(creal(z)) + fabs(cimag(z));
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

static void exchange(bfly_cdouble *a, bfly_cdouble *b) {
    const bfly_cdouble kept = *a;
    *a = *b;
    *b = kept;
}

/* Scales n entries, `step` apart, by the power of two that brings the largest near 1. */
static double scale_line(int64_t n, bfly_cdouble *line, int64_t step) {
    double largest = 0;
    for (int64_t i = 0; i < n; i++)
        largest = larger(largest, size_of(line[i * step]));
    const double scale = largest > 0 ? ldexp(1, -ilogb(larger(largest, 0x1p-1000))) : 1;
    for (int64_t i = 0; i < n; i++)
        line[i * step] *= scale;
    return scale;
}

static void choose_pivot(test_exact *e, int k) {
    const int64_t n = e->n;
    double best = -1;
    for (int j = k; j < n; j++) {
        for (int i = k; i < n; i++) {
            if (size_of(e->lu[i + j * n]) > best) {
                best = size_of(e->lu[i + j * n]);
                e->row_pivots[k] = i;
                e->col_pivots[k] = j;
            }
        }
    }
    for (int64_t j = 0; j < n; j++)
        exchange(e->lu + k + j * n, e->lu + e->row_pivots[k] + j * n);
    for (int64_t i = 0; i < n; i++)
        exchange(e->lu + i + k * n, e->lu + i + e->col_pivots[k] * n);
}

/* x -= column times z, in rows `first` to before `end`. */
static void eliminate(bfly_cdouble *x, const bfly_cdouble *column, bfly_cdouble z, int64_t first,
                      int64_t end) {
    for (int64_t i = first; i < end; i++)
        x[i] -= creal(z) * column[i] + cimag(z) * test_complex(-cimag(column[i]), creal(column[i]));
}

/* The diagonal receives the reciprocals of the pivots. */
static void factor(test_exact *e) {
    const int64_t n = e->n;
    for (int k = 0; k < n && !e->singular; k++) {
        bfly_cdouble *column = e->lu + k * n;
        choose_pivot(e, k);
        e->singular = column[k] == 0;
        column[k] = 1 / column[k];
        for (int64_t i = k + 1; i < n; i++)
            column[i] *= column[k];
        for (int64_t j = k + 1; j < n; j++)
            eliminate(e->lu + j * n, column, e->lu[k + j * n], k + 1, n);
    }
}

static void solve_roughly(const test_exact *e, bfly_cdouble *x) {
    const int64_t n = e->n;
    for (int64_t k = 0; k < n; k++)
        exchange(x + k, x + e->row_pivots[k]);
    for (int64_t k = 0; k < n; k++)
        eliminate(x, e->lu + k * n, x[k], k + 1, n);
    for (int64_t k = n - 1; k >= 0; k--) {
        x[k] *= e->lu[k + k * n];
        eliminate(x, e->lu + k * n, x[k], 0, k);
    }
    for (int64_t k = n - 1; k >= 0; k--)
        exchange(x + k, x + e->col_pivots[k]);
}

test_exact *test_exact_create(bfly_type type, bfly_op op, int order, const void *A) {
    const int64_t n = order;
    test_exact *e = test_malloc(sizeof *e);
    *e = (test_exact){.type = type,
                      .n = n,
                      .a = test_malloc((2 * n + 1) * n * sizeof *e->a),
                      .y = test_malloc(2 * n * sizeof *e->y),
                      .rows = test_malloc(2 * n * sizeof *e->rows),
                      .row_pivots = test_malloc(2 * n * sizeof *e->row_pivots)};
    e->lu = e->a + n * n;
    e->correction = e->lu + n * n;
    e->residual = e->y + n;
    e->cols = e->rows + n;
    e->col_pivots = e->row_pivots + n;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++) {
            const bfly_cdouble z = test_get(type, A, op == BFLY_NO_TRANS ? i + j * n : j + i * n);
            e->a[i + j * n] = op == BFLY_CONJ_TRANS ? conj(z) : z;
        }
    }
    for (int64_t i = 0; i < n; i++)
        e->rows[i] = scale_line(n, e->a + i, n);
    for (int64_t j = 0; j < n; j++)
        e->cols[j] = scale_line(n, e->a + j * n, 1);
    memcpy(e->lu, e->a, n * n * sizeof *e->a);
    factor(e);
    return e;
}

void test_exact_destroy(test_exact *exact) {
    free(exact->a);
    free(exact->y);
    free(exact->rows);
    free(exact->inverse);
    free(exact->row_pivots);
    free(exact);
}

static void subtract_correction(const test_exact *e) {
    for (int64_t j = 0; j < e->n; j++) {
        const bfly_cdouble *column = e->a + j * e->n, z = e->correction[j];
        for (int64_t i = 0; i < e->n; i++) {
            add_product(&e->residual[i].re, -creal(column[i]), creal(z));
            if (test_is_complex(e->type)) {
                add_product(&e->residual[i].re, cimag(column[i]), cimag(z));
                add_product(&e->residual[i].im, -creal(column[i]), cimag(z));
                add_product(&e->residual[i].im, -cimag(column[i]), creal(z));
            }
        }
    }
}

static double size_of_y(const test_exact *e, int64_t i) {
    return (double)(fabsl(value_of(e->y[i].re)) + fabsl(value_of(e->y[i].im)));
}

/* It ends when a correction is small beside x, even were all of it in the most magnified unknown.
 */
bool test_exact_solve(test_exact *exact, const void *b, double accuracy) {
    const test_exact *e = exact;
    double largest_col = 0, previous = INFINITY;
    for (int64_t i = 0; i < e->n; i++) {
        const bfly_cdouble z = test_get(e->type, b, i) * e->rows[i];
        e->residual[i] = (long_complex){{{creal(z)}}, {{cimag(z)}}};
        e->y[i] = (long_complex){0};
        largest_col = larger(largest_col, e->cols[i]);
    }
    for (int step = 0; step < MOST_STEPS && !e->singular; step++) {
        double change = 0, norm = 0;
        for (int64_t i = 0; i < e->n; i++)
            e->correction[i] = test_complex((double)value_of(e->residual[i].re),
                                            (double)value_of(e->residual[i].im));
        solve_roughly(e, e->correction);
        for (int64_t i = 0; i < e->n; i++) {
            add(&e->y[i].re, creal(e->correction[i]));
            add(&e->y[i].im, cimag(e->correction[i]));
            change = larger(change, size_of(e->correction[i]));
            norm = larger(norm, size_of_y(e, i) * e->cols[i]);
        }
        if (change * largest_col <= accuracy * norm)
            return true;
        if (!(change < previous))
            break;
        previous = change;
        subtract_correction(e);
    }
    return false;
}

double test_exact_error(const test_exact *exact, const void *y) {
    double error = 0, norm = 0;
    for (int64_t i = 0; i < exact->n; i++) {
        const bfly_cdouble z = test_get(exact->type, y, i);
        const long double re = value_of(exact->y[i].re) * exact->cols[i],
                          im = value_of(exact->y[i].im) * exact->cols[i];
        if (!isfinite(size_of(z)))
            return INFINITY;
        error = larger(error, (double)(fabsl(creal(z) - re) + fabsl(cimag(z) - im)));
        norm = larger(norm, (double)(fabsl(re) + fabsl(im)));
    }
    return error == 0 ? 0 : error / norm;
}

static const double *inverse_of(test_exact *e) {
    const int64_t n = e->n;
    if (e->inverse)
        return e->inverse;
    e->inverse = test_malloc(n * n * sizeof *e->inverse);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++)
            e->correction[i] = i == j;
        solve_roughly(e, e->correction);
        for (int64_t i = 0; i < n; i++)
            e->inverse[i + j * n] = cabs(e->correction[i]);
    }
    return e->inverse;
}

double test_exact_skeel(test_exact *exact, const void *b) {
    const int64_t n = exact->n;
    const double *inverse = inverse_of(exact);
    double *y = test_malloc(2 * n * sizeof *y), *sums = y + n, worst = 0, norm = 0;
    for (int64_t i = 0; i < n; i++)
        y[i] = size_of_y(exact, i);
    for (int64_t i = 0; i < n; i++) {
        sums[i] = size_of(test_get(exact->type, b, i)) * exact->rows[i];
        for (int64_t j = 0; j < n; j++)
            sums[i] += size_of(exact->a[i + j * n]) * y[j];
    }
    for (int64_t i = 0; i < n; i++) {
        double sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += inverse[i + j * n] * sums[j];
        worst = larger(worst, sum * exact->cols[i]);
        norm = larger(norm, y[i] * exact->cols[i]);
    }
    free(y);
    return worst == 0 ? 0 : worst / norm;
}

double test_exact_condition(test_exact *exact) {
    const int64_t n = exact->n;
    if (exact->singular)
        return INFINITY;
    const double *inverse = inverse_of(exact);
    double norm = 0, inverse_norm = 0;
    for (int64_t i = 0; i < n; i++) {
        double sum = 0, inverse_sum = 0;
        for (int64_t j = 0; j < n; j++) {
            sum += cabs(exact->a[i + j * n]);
            inverse_sum += inverse[i + j * n];
        }
        norm = larger(norm, sum);
        inverse_norm = larger(inverse_norm, inverse_sum);
    }
    return norm * inverse_norm;
}

double test_exact_spread(const test_exact *exact) {
    double least = INFINITY, largest = 0;
    for (int64_t j = 0; j < exact->n; j++) {
        least = fmin(least, exact->cols[j]);
        largest = fmax(largest, exact->cols[j]);
    }
    return largest / least;
}
