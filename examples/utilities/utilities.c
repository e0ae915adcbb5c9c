/* Recovers a phase shift from two signals, then hashes a voxel's neighbours.
 *
 *     example_utilities [cpu|gpu]
 *
 * The arrays are host memory on either device. */
#include <bfly/complex.h>

#include "../example.h"

enum { COUNT = 5 };

int main(int argc, char **argv) {
    bfly_queue *queue = open_queue(&argc, &argv, 0, 0, "");

    const float angles[COUNT] = {0, 1, 100, 1e8F, 3e20F}, shift = 0.5F, gain = 1e25F;
    float sines[COUNT], cosines[COUNT];
    check(bfly_ssincos(queue, COUNT, angles, sines, cosines));

    /* conj(sent) received is far outside the range of float, but the quotient is not. */
    bfly_cfloat sent[COUNT], received[COUNT], gains[COUNT], out[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sent[i] = gain * bfly_complex(cosines[i], sines[i]);
        received[i] = sent[i] * bfly_polar(1.0F, shift);
        gains[i] = gain;
    }
    check(bfly_cconj_mul_div(queue, COUNT, sent, received, gains, 0, out));
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        printf("at angle %-6g the shift is %.5f\n", angles[i], bfly_arg(out[i]));
        wrong += !(fabsf(bfly_arg(out[i]) - shift) < 1e-5F);
    }

    /* Voxel 1 is the neighbour of voxel 0 at offset 1. */
    const int32_t voxels[] = {0, 5, 6, 7, 0, 6, 6, 7}, offsets[] = {-1, 0, 0, 1, 0, 0};
    int64_t keys[2], neighbours[2];
    check(bfly_hash_coords(queue, 2, voxels, keys));
    check(bfly_hash_coords_offsets(queue, 1, voxels, 2, offsets, neighbours));
    printf("voxel 1 has key %lld, and the neighbour %lld\n", (long long)keys[1],
           (long long)neighbours[1]);
    wrong += keys[1] != neighbours[1];

    bfly_queue_destroy(queue);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
