/* Finds the position of a bad argument, and translates statuses. */
#include "arguments.h"

#include <inttypes.h>

#include "../queue.h"
#include "common/error.h"

static bfly_status check_scalar(const argument *a) {
    if (a->kind == ARGUMENT_REQUIRED && !a->value)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s is NULL", a->name);
    if (a->kind != ARGUMENT_REQUIRED && (a->value < a->least || a->value > a->most))
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "%s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, a->name,
                         a->value, a->least, a->most);
    return BFLY_SUCCESS;
}

int bfly_magma_check(const bfly_queue *queue, const argument *list, int length) {
    bfly_operand arrays[MAX_ARRAYS];
    int positions[MAX_ARRAYS], array_count = 0, position = 0;
    bool empty = false;
    BFLY_TRY(bfly_magma_code(queue, bfly_check_queue(queue)));
    for (const argument *a = list; a < list + length; a++) {
        if (a->kind == ARGUMENT_OMITTED)
            continue;
        position++;
        if (a->kind == ARGUMENT_ARRAY) {
            positions[array_count] = position;
            arrays[array_count++] = a->operand;
        } else if (check_scalar(a) < 0) {
            return -position;
        }
        empty |= a->kind == ARGUMENT_SIZE && a->value == 0;
    }
    if (empty || bfly_check_operands(queue, arrays, array_count) == BFLY_SUCCESS)
        return MAGMA_SUCCESS;
    for (int i = 0; i < array_count; i++)
        if (bfly_check_operands(queue, arrays, i + 1) < 0)
            return -positions[i];
    return MAGMA_ERR;
}

int bfly_magma_code(const bfly_queue *queue, bfly_status status) {
    switch (status) {
    case BFLY_SUCCESS:
        return MAGMA_SUCCESS;
    case BFLY_ERROR_MEMORY:
        return bfly_queue_is_cpu(queue) ? MAGMA_ERR_HOST_ALLOC : MAGMA_ERR_DEVICE_ALLOC;
    case BFLY_ERROR_LIMIT:
    case BFLY_ERROR_NO_DEVICE:
        return MAGMA_ERR_NOT_SUPPORTED;
    default:
        return MAGMA_ERR;
    }
}
