/* Succeeds if MAGMA's header is found, and its calls reach the library. */
#include <magma_v2.h>

int main(void) {
    magma_queue_t queue = NULL;
    if (magma_init() != MAGMA_SUCCESS)
        return 1;
    magma_queue_create(0, &queue);
    if (!queue)
        return 1;
    magma_queue_destroy(queue);
    return magma_finalize() != MAGMA_SUCCESS;
}
