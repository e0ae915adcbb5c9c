/* Where stored factors lie. The library keeps each group's storage whole. A caller keeps one record
 * per system: its lane of each of the storage's vectors, or all of them if it is alone. */
#ifndef BFLY_CPU_KERNELS_RECORDS_H
#define BFLY_CPU_KERNELS_RECORDS_H

#include <stdatomic.h>

#include "cpu/kernels/worker.h"

INLINE bool has_lanes_apart(const bfly_job *job) {
    return ACROSS && job->records;
}

/* Moves the given systems of a group from its storage to their records, or all of them back. */
OUTLINED void move_records(const worker *w, const group *g, void *storage, set leaving) {
    const size_t bytes = factor_bytes(w->n);
    real *records[LANES];
    for (int l = 0; l < LANES; l++) {
        const int64_t k = w->job->shared_factors ? 0 : g->k[l % SYSTEMS];
        records[l] = (real *)((char *)w->job->factors + (size_t)k * (bytes / SYSTEMS));
    }
    atomic_signal_fence(memory_order_seq_cst); /* the storage's integers travel as reals */
    if (leaving)
        scatter(records, leaving, 0, (int)(bytes / sizeof(vec)), storage, 1);
    else
        gather(records, 0, (int)(bytes / sizeof(vec)), storage, 1);
    atomic_signal_fence(memory_order_seq_cst);
}

/* The storage in which to make the stored factors of the group from k on. */
INLINE void *storage_to_fill(const worker *w, int64_t k) {
    return has_lanes_apart(w->job) ? w->storage : storage_of(w->job->factors, w->n, k);
}

/* The storage with the stored factors of a group of consecutive systems. */
INLINE void *storage_to_read(const worker *w, const group *g) {
    const int64_t k = w->job->shared_factors ? 0 : g->k[0];
    if (has_lanes_apart(w->job))
        move_records(w, g, w->gathered, 0);
    else if (ACROSS && w->task->singly)
        copy_factors(w->n, storage_of(w->job->factors, w->n, k), k % SYSTEMS, w->gathered, EVERY);
    else
        return storage_of(w->job->factors, w->n, k);
    return w->gathered;
}

#endif
