/* LAPACK's getrf, getrs, potrf and potrs, on the solver's factorizations. */
#ifndef BFLY_CPU_KERNELS_RAW_H
#define BFLY_CPU_KERNELS_RAW_H

#include "cpu/kernels.h"
#include "cpu/kernels/cholesky.h"

typedef struct {
    triangles lu;
    tools tools;
    vec *x;
    int count;                /* of the systems in the group */
    int64_t systems[SYSTEMS]; /* the last one fills the idle lanes */
} raw_worker;

INLINE raw_worker carve_raw(arena *from, int m, int n) {
    raw_worker w = {0};
    w.tools = take_tools(from, m);
    w.lu.a = take_columns(from, m, n);
    w.lu.inverse = take_columns(from, m, 1);
    w.x = take_columns(from, m, COLUMNS);
    w.lu.row_pivots = take_reals(from, m);
    return w;
}

static size_t lu_bytes(int m, int n) {
    arena measure = {0};
    carve_raw(&measure, m, n);
    return measure.used;
}

/* Calls `work` on each group of systems that this thread takes. */
static void run_raw(const bfly_lu_task *task, bfly_team *team, void *memory,
                    void (*work)(const bfly_lu_task *, const raw_worker *)) {
    raw_worker w = carve_raw(&(arena){memory, 0}, task->m, task->n);
    w.tools.team = team;
    w.lu.tools = &w.tools;
    if (!bfly_view_present(&task->pivots))
        w.lu.row_pivots = NULL;
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k += SYSTEMS) {
            w.count = end - k < SYSTEMS ? (int)(end - k) : SYSTEMS;
            for (int l = 0; l < SYSTEMS; l++)
                w.systems[l] = k + least(l, w.count - 1);
            reset_lookahead(&w.tools.ahead);
            if (end - k >= 2 * SYSTEMS)
                look_at(&w.tools.ahead, &task->a, k + SYSTEMS, task->m, task->n);
            work(task, &w);
        }
    }
}

INLINE int *caller_pivots(const bfly_lu_task *task, const raw_worker *w, int l) {
    return bfly_view_matrix(&task->pivots, w->systems[l], sizeof(int));
}

/* info receives the position, from 1, of the first zero on the diagonal, or 0. */
static void report_zero_pivots(const bfly_lu_task *task, const raw_worker *w) {
    vwhole position = splat_whole(0);
    for (int k = least(task->m, task->n) - 1; k >= 0; k--) {
        vmask zero = magnitude(entry(w->lu.a + k * pitch_of(task->m), k)) == 0;
        position = blend_whole(zero, splat_whole(k + 1), position);
    }
    for (int l = 0; task->info && l < w->count; l++)
        task->info[w->systems[l]] = (int)position[l];
}

static void getrf_group(const bfly_lu_task *task, const raw_worker *w) {
    const int m = task->m, n = task->n;
    outside a;
    locate(&a, &task->a, w->systems);
    load(&a, m, 0, n, w->lu.a);
    factor_lu(m, n, &w->lu);
    store(&a, (1U << w->count) - 1, m, 0, n, w->lu.a);
    for (int l = 0; w->lu.row_pivots && l < w->count; l++) {
        int *pivots = caller_pivots(task, w, l);
        for (int k = 0; k < least(m, n); k++)
            pivots[k] = (int)*whole_at(w->lu.row_pivots, k, l) + 1;
    }
    report_zero_pivots(task, w);
}

/* Loads the factors of op(A), but for conjugation. */
static triangles load_triangles(const bfly_lu_task *task, const raw_worker *w) {
    const int n = task->n;
    bfly_view view = task->a;
    if (task->op != BFLY_NO_TRANS) {
        view.row = task->a.col;
        view.col = task->a.row;
    }
    outside a;
    locate(&a, &view, w->systems);
    load(&a, n, 0, n, w->lu.a);
    put(w->lu.inverse + height_of(n) - 1, from_real(0));
    for (int k = 0; k < n; k++)
        set_entry(w->lu.inverse, k, careful_reciprocal(entry(w->lu.a + k * pitch_of(n), k)));
    for (int l = 0; w->lu.row_pivots && l < SYSTEMS; l++) {
        const int *pivots = caller_pivots(task, w, l);
        /* What getrf cannot have written exchanges nothing, and so stays inside the column. */
        for (int k = 0; k < n; k++)
            *whole_at(w->lu.row_pivots, k, l) = pivots[k] > k && pivots[k] <= n ? pivots[k] - 1 : k;
    }
    return task->op == BFLY_NO_TRANS ? w->lu : transposed_triangles(&w->lu, w->lu.a);
}

static void getrs_group(const bfly_lu_task *task, const raw_worker *w) {
    const int n = task->n;
    const triangles lu = load_triangles(task, w);
    const bool identity = !bfly_view_present(&task->b);
    outside b, x;
    locate(&b, identity ? &task->x : &task->b, w->systems);
    locate(&x, &task->x, w->systems);
    for (int first = 0, columns; first < task->nrhs; first += columns) {
        columns = least(COLUMNS, task->nrhs - first);
        if (identity)
            load_identity(n, first, columns, w->x);
        else
            load(&b, n, first, columns, w->x);
        conjugate_if(task->op == BFLY_CONJ_TRANS, n, w->x, columns);
        if (lu.row_pivots)
            swap_rows(n, lu.row_pivots, 0, n, w->x, columns);
        solve_lower(n, &lu, w->x, columns);
        solve_upper(n, &lu, w->x, columns);
        if (lu.col_pivots)
            unswap_rows(n, lu.col_pivots, w->x, columns);
        conjugate_if(task->op == BFLY_CONJ_TRANS, n, w->x, columns);
        store(&x, (1U << w->count) - 1, n, first, columns, w->x);
    }
    report_zero_pivots(task, w);
}

/* Factors S A S = L D L^H, which no range of A can upset, and stores S^-1 L sqrt(D). */
static void potrf_group(const bfly_lu_task *task, const raw_worker *w) {
    const int n = task->n;
    vreal *scales = (vreal *)w->x;
    outside a;
    locate(&a, &task->a, w->systems);
    load_lower(&a, n, 0, n, w->lu.a);
    scale_symmetrically(n, w->lu.a, scales, NULL, lookahead_of(&w->lu));
    triangles lower = w->lu;
    lower.half = ACROSS;
    factor_cholesky(n, &lower, lower.a);
    vwhole position = splat_whole(0);
    for (int j = n - 1; j >= 0; j--) {
        vec *column = w->lu.a + j * pitch_of(n);
        const vreal pivot = entry(column, j).part[RE], root = square_root(pivot);
        position = blend_whole(pivot > 0, position, splat_whole(j + 1));
        set_entry(column, j, from_real(1));
        for (int v = (int)vector_of(j); v < height_of(n); v++)
            put(column + v, scaled(scaled(get(column + v), root), unit_scale(scales[v])));
    }
    store_lower(&a, (1U << w->count) - 1, n, w->lu.a);
    for (int l = 0; l < w->count; l++)
        task->info[w->systems[l]] = (int)position[l];
}

static void potrs_group(const bfly_lu_task *task, const raw_worker *w) {
    const int n = task->n;
    const triangles *t = &w->lu;
    outside a, b;
    locate(&a, &task->a, w->systems);
    locate(&b, &task->b, w->systems);
    load_hermitian(&a, n, t->a);
    put(t->inverse + height_of(n) - 1, from_real(0));
    for (int k = 0; k < n; k++)
        set_entry(t->inverse, k, make(1 / entry(t->a + k * pitch_of(n), k).part[RE], splat(0)));
    for (int first = 0, columns; first < task->nrhs; first += columns) {
        columns = least(COLUMNS, task->nrhs - first);
        load(&b, n, first, columns, w->x);
        conjugate_if(task->op == BFLY_TRANS, n, w->x, columns);
        forward(n, t->a, t->inverse, 0, n, w->x, columns, t->tools);
        backward(n, t->a, t->inverse, w->x, columns, t->tools);
        conjugate_if(task->op == BFLY_TRANS, n, w->x, columns);
        store(&b, (1U << w->count) - 1, n, first, columns, w->x);
    }
}

static void run_getrf(const void *task, bfly_team *team, void *memory) {
    run_raw(task, team, memory, getrf_group);
}

static void run_getrs(const void *task, bfly_team *team, void *memory) {
    run_raw(task, team, memory, getrs_group);
}

static void run_potrf(const void *task, bfly_team *team, void *memory) {
    run_raw(task, team, memory, potrf_group);
}

static void run_potrs(const void *task, bfly_team *team, void *memory) {
    run_raw(task, team, memory, potrs_group);
}

#endif
