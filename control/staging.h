/* Runs a whole-batch operation on operands of which some may be host memory on a CUDA queue.
 *
 * The operands are those of batch.h, checked with BFLY_STAGEABLE. Each has one matrix per item of
 * work, or else one matrix (count 1, or stride 0) that every chunk gets. For example:
 *
 *     one element per item      bfly_array(name, use, x, element, 1, count)
 *     a table for all items     bfly_array(name, use, table, element, length, 1)
 *     out[k count + i], k < K   bfly_matrices(name, use, bfly_strided(out, count, 1), element,
 *                                             1, K, count), and the chunk's pitch is view.col */
#ifndef BFLY_CONTROL_STAGING_H
#define BFLY_CONTROL_STAGING_H

#include "batch.h"

enum { BFLY_MAX_STAGED = 6 }; /* operands in one call */

/* Queues the work on `count` items. views[i], in the queue's memory, is operand i from the chunk's
 * first item on. It has the operand's layout, but maybe another ld and stride. An output that is
 * the very same batch as an input has the same view. */
typedef bfly_status bfly_chunk_work(bfly_queue *queue, const bfly_view *views, int64_t count,
                                    void *argument);

/* With every operand in the queue's memory, calls `work` once and does not wait. Otherwise calls it
 * chunk by chunk, while other chunks travel, and returns when the outputs are in place. Only
 * elements of BFLY_IN operands are read, and only those of BFLY_OUT operands written, never their
 * padding. All that it allocates, it allocates before the first chunk. count is positive. */
bfly_status bfly_stage(bfly_queue *queue, const bfly_operand *operands, int operand_count,
                       int64_t count, bfly_chunk_work *work, void *argument);

/* The most items that bfly_stage gives `work` at once. */
int64_t bfly_stage_chunk(const bfly_operand *operands, int operand_count, int64_t count);

#endif
