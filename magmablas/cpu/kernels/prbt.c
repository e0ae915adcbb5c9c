/* The caller's butterflies, applied in place to the caller's matrices. */
#include "cpu/isa.h"
#include "cpu/kernels.h"
#include "cpu/kernels/real.h"

typedef struct {
    real part[PARTS];
} scalar;

INLINE scalar times(scalar a, scalar b) {
#if BFLY_COMPLEX
    return (scalar){{a.part[0] * b.part[0] - a.part[1] * b.part[1],
                     a.part[0] * b.part[1] + a.part[1] * b.part[0]}};
#else
    return (scalar){{a.part[0] * b.part[0]}};
#endif
}

/* (x, y) = (x + y, x - y). */
INLINE void add_and_subtract(scalar *x, scalar *y) {
    UNROLLED_FOR (p, PARTS) {
        const real sum = x->part[p] + y->part[p];
        y->part[p] = x->part[p] - y->part[p];
        x->part[p] = sum;
    }
}

/* A step of B(d) on a pair, or of its transpose, which has the diagonal after the sum. */
INLINE void step(bool transposed, scalar dx, scalar dy, scalar *restrict x, scalar *restrict y) {
    scalar a = *x, b = *y;
    if (transposed)
        add_and_subtract(&a, &b);
    a = times(a, dx);
    b = times(b, dy);
    if (!transposed)
        add_and_subtract(&a, &b);
    *x = a;
    *y = b;
}

/* x = B(d) x or B(d)^T x, of length m. */
INLINE void level(bool transposed, int m, const scalar *restrict d, scalar *x) {
    const int half = (m + 1) / 2;
#pragma omp simd
    for (int i = 0; i < m / 2; i++)
        step(transposed, d[i], d[i + half], x + i, x + i + half);
    if (m % 2)
        x[half - 1] = times(x[half - 1], d[half - 1]);
}

/* x = W x or W^T x. */
INLINE void mix_rows(bool transposed, int n, const scalar *w, scalar *x) {
    const int half = (n + 1) / 2;
    if (!transposed)
        level(transposed, n, w, x);
    level(transposed, half, w + n, x);
    level(transposed, n - half, w + n + half, x + half);
    if (transposed)
        level(transposed, n, w, x);
}

/* a = U^T a V in one pass: a column's rows are mixed as soon as its last step of V is done. */
static void mix_matrix(const bfly_prbt_task *task, scalar *a) {
    const int n = task->n;
    for (const bfly_positions *at = task->pairs; at < task->pairs + task->pair_count; at++) {
        const scalar *d = (const scalar *)task->v + (at->level == BFLY_INNER_LEVEL ? n : 0);
        const scalar dx = d[at->i], dy = d[at->j];
        scalar *x = a + at->i * task->a.col, *y = a + at->j * task->a.col;
        if (at->i == at->j) {
            for (int i = 0; i < n; i++)
                x[i] = times(x[i], dx);
        } else {
#pragma omp simd
            for (int i = 0; i < n; i++)
                step(true, dx, dy, x + i, y + i);
        }
        for (int side = 0; at->level == BFLY_OUTER_LEVEL && side <= (at->i != at->j); side++)
            mix_rows(true, n, task->u, side ? y : x);
    }
}

bfly_team_work BFLY_VARIANT_NAME(bfly_prbt);

void BFLY_VARIANT_NAME(bfly_prbt)(const void *argument, bfly_team *team, void *memory) {
    const bfly_prbt_task *task = argument;
    (void)memory;
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k++) {
            scalar *a = bfly_view_matrix(&task->a, k, sizeof *a);
            if (task->u && task->v) {
                mix_matrix(task, a);
                continue;
            }
            for (int j = 0; task->u && j < task->columns; j++)
                mix_rows(true, task->n, task->u, a + j * task->a.col);
            for (int j = 0; task->v && j < task->columns; j++)
                mix_rows(false, task->n, task->v, a + j * task->a.col);
        }
    }
}
