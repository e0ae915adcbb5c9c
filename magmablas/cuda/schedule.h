/* The schedule: which kernels serve a card, type, order and job, and in what shapes. This is C,
 * since the tests take the kernels' boundaries from it.
 *
 * The figures were measured with `bfly_bench gpu -m rbt,pivot solve inverse` on an H100. Most
 * rows at the benchmark's orders are the best of two to six that were tried, and the rest follow
 * them. */
#ifndef BFLY_CUDA_SCHEDULE_H
#define BFLY_CUDA_SCHEDULE_H

#include <limits.h>
#include <stdbool.h>

#include "bfly.h"

#ifdef __cplusplus
#define BFLY_TABLE constexpr
#else
#define BFLY_TABLE static const
#endif

/* ---- Stages. A job takes the first stage that serves it from BFLY_STEP_UNPIVOTED, or from
 * BFLY_STEP_STORED, or neither if it is to pivot. Then it takes those of BFLY_STEP_PIVOTED that
 * serve it, in turn, up to a final one. Stored factors without A take every stage of their step
 * instead. A stage also needs a kernel that large, and a card with room for it. The stage of
 * BFLY_STEP_WIDE goes ahead wherever the global engine is to solve with factors that it did not
 * make itself, from its number of columns on.
 *
 * A checked solve that is to mix, or is Hermitian, first takes the stage of BFLY_STEP_AHEAD if one
 * serves it. The unpivoted stage then follows only if it can solve much of what is left: Cholesky's
 * can, and so can fragments in double precision. */

typedef enum {
    BFLY_STEP_AHEAD,
    BFLY_STEP_UNPIVOTED,
    BFLY_STEP_STORED,
    BFLY_STEP_PIVOTED,
    BFLY_STEP_WIDE
} bfly_step;

typedef enum {
    BFLY_ENGINE_LANES,
    BFLY_ENGINE_STRIPS,
    BFLY_ENGINE_TILES,
    BFLY_ENGINE_WARP_FRAGMENTS,   /* with the factors in one warp's registers */
    BFLY_ENGINE_SHARED_FRAGMENTS, /* with the factors in shared memory */
    BFLY_ENGINE_CHOLESKY,
    BFLY_ENGINE_INVERSE,
    BFLY_ENGINE_GLOBAL,
    BFLY_ENGINE_GLOBAL_CROUT,  /* the global engine around a blocked LU on tensor cores */
    BFLY_ENGINE_GLOBAL_CUBLAS, /* the same, with cuBLAS's products */
    BFLY_ENGINE_SHARED_LU,     /* the same, around a pivoted LU that all thread blocks share */
    BFLY_ENGINE_WIDE,
    BFLY_ENGINE_TILES_AND_GLOBAL /* in one launch, which usually finds nothing to do */
} bfly_engine;

enum {
    BFLY_FAST_FP64 = 1,     /* only on cards whose FP64 tensor cores keep up with FP32 */
    BFLY_NO_FACTORS = 2,    /* not for bfly_factor: it keeps none that can be stored */
    BFLY_NEVER_FIRST = 4,   /* only for systems that an earlier stage has left */
    BFLY_FINAL = 8,         /* it leaves no system */
    BFLY_HERMITIAN = 16,    /* only for Hermitian plans; other rows are only for general ones, */
    BFLY_ANY_MATRIX = 32,   /* unless they say this */
    BFLY_ONE_RHS = 64,      /* only for a checked solve with one column of B */
    BFLY_SEVERAL_RHS = 128, /* for any job but that */
    BFLY_MANY_RHS = 256,    /* only for BFLY_MANY_COLUMNS or more */
    BFLY_FRAGMENTS = BFLY_FAST_FP64 | BFLY_NO_FACTORS,
    BFLY_FOR_COLUMNS = BFLY_FRAGMENTS | BFLY_MANY_RHS,
    BFLY_FALLBACK = BFLY_NO_FACTORS | BFLY_NEVER_FIRST | BFLY_FINAL,
    BFLY_CROUT = BFLY_FAST_FP64 | BFLY_ANY_MATRIX,
    BFLY_DEFINITE = BFLY_HERMITIAN | BFLY_NO_FACTORS,
    BFLY_ONE_DEFINITE = BFLY_DEFINITE | BFLY_ONE_RHS,
    BFLY_MIRRORED = BFLY_HERMITIAN | BFLY_FRAGMENTS,
    BFLY_WIDE_MIRRORED = BFLY_MIRRORED | BFLY_SEVERAL_RHS,
    BFLY_LAST = BFLY_FINAL | BFLY_ANY_MATRIX,
    BFLY_NEVER = INT_MAX
};

enum { BFLY_MANY_COLUMNS = 4 };

typedef struct {
    bfly_step step;
    bfly_engine engine;
    const char *types;
    int least, most; /* orders */
    int conditions;
    /* Pivoting in lanes or tiles, or the wide engine, is the faster from max(columns, order /
     * divisor) right-hand sides on, and also for bfly_factor. BFLY_METHOD_AUTO then passes over
     * this stage. At 0 columns it always does: because lanes are faster, or because in real single
     * precision the probe vouches only for factors that are pivoted, or double. */
    int columns, divisor;
} bfly_stage;

/* clang-format off */
BFLY_TABLE bfly_stage bfly_stages[] = {
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "c",     41,   48, BFLY_NO_FACTORS,    BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "c",     57,   64, BFLY_NO_FACTORS,    BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "z",     41,   64, BFLY_NO_FACTORS,    BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "c",     73,   80, BFLY_NO_FACTORS,    4,          3},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "c",     89,   96, BFLY_NO_FACTORS,    4,          3},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "z",     65,   96, BFLY_NO_FACTORS,    4,          3},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_INVERSE,          "cz",    97,  128, BFLY_NO_FACTORS,    BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_WARP_FRAGMENTS,   "d",     17,   64, BFLY_MIRRORED,      BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_WARP_FRAGMENTS,   "c",     17,   48, BFLY_WIDE_MIRRORED, BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_WARP_FRAGMENTS,   "z",      9,   48, BFLY_MIRRORED,      BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_SHARED_FRAGMENTS, "d",     65,  128, BFLY_MIRRORED,      BFLY_NEVER, 1},
    {BFLY_STEP_AHEAD,     BFLY_ENGINE_SHARED_FRAGMENTS, "z",     49,   96, BFLY_MIRRORED,      BFLY_NEVER, 1},

    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_LANES,            "sdcz",   1,   16, BFLY_ONE_DEFINITE,  BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_LANES,            "sdcz",   1,    8, BFLY_DEFINITE,      BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_CHOLESKY,         "sc",     9,  128, BFLY_ONE_DEFINITE,  BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_CHOLESKY,         "d",      9,   16, BFLY_ONE_DEFINITE,  BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_CHOLESKY,         "sdcz",   1,  128, BFLY_HERMITIAN,     BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "s",     17,   48, BFLY_FRAGMENTS,     BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "s",     49,   72, BFLY_FRAGMENTS,     4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "d",     17,   64, BFLY_FRAGMENTS,     BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "c",     17,   40, BFLY_FRAGMENTS,     BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "z",     13,   40, BFLY_FRAGMENTS,     BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "dc",    13,   16, BFLY_FOR_COLUMNS,   BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_WARP_FRAGMENTS,   "z",     11,   12, BFLY_FOR_COLUMNS,   BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_SHARED_FRAGMENTS, "sc",    33,  192, BFLY_FRAGMENTS,     4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_SHARED_FRAGMENTS, "d",     33,  176, BFLY_FRAGMENTS,     4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_SHARED_FRAGMENTS, "z",     33,  160, BFLY_FRAGMENTS,     4,          3},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS,           "s",      1,   16, 0,                  0,          1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS,           "dc",     1,   10, 0,                  0,          1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS,           "dc",    11,   16, 0,                  4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS,           "z",      1,    4, 0,                  BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS,           "z",      5,    8, 0,                  8,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS,           "z",     11,   16, 0,                  4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_TILES,            "s",     17,  128, 0,                  0,          1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_TILES,            "dc",    17,  128, 0,                  4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_TILES,            "z",      9,  128, 0,                  4,          5},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_GLOBAL_CROUT,     "s",      1, 8192, BFLY_CROUT,         0,          1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_GLOBAL_CROUT,     "c",      1, 8192, BFLY_CROUT,         64,         4},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_GLOBAL_CROUT,     "dz",     1, 1024, BFLY_CROUT,         64,         4},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_GLOBAL_CROUT,     "dz",  1025, 8192, BFLY_CROUT,         BFLY_NEVER, 1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_GLOBAL_CUBLAS,    "s",      1, 8192, BFLY_ANY_MATRIX,    0,          1},
    {BFLY_STEP_UNPIVOTED, BFLY_ENGINE_GLOBAL_CUBLAS,    "dcz",    1, 8192, BFLY_ANY_MATRIX,    BFLY_NEVER, 1},

    {BFLY_STEP_STORED,    BFLY_ENGINE_CHOLESKY,         "sdcz",   1,  128, BFLY_HERMITIAN,     BFLY_NEVER, 1},
    {BFLY_STEP_STORED,    BFLY_ENGINE_TILES,            "sdcz",   1,  128, 0,                  BFLY_NEVER, 1},
    {BFLY_STEP_STORED,    BFLY_ENGINE_GLOBAL,           "sdcz",   1, 8192, BFLY_ANY_MATRIX,    BFLY_NEVER, 1},

    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_LANES,            "sdc",    1,   16, BFLY_ONE_RHS,       BFLY_NEVER, 1},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_LANES,            "sdcz",   1,   12, 0,                  BFLY_NEVER, 1},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_TILES_AND_GLOBAL, "sdcz",   1,   32, BFLY_FALLBACK,      BFLY_NEVER, 1},
    /* Fragments pivot quickly, but hand down a matrix too ill-conditioned for their inverses. So
     * where tiles serve, those take what an earlier stage has left. */
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_SHARED_FRAGMENTS, "s",    129,  192, BFLY_FRAGMENTS,     4,          5},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_SHARED_FRAGMENTS, "d",     65,  192, BFLY_FRAGMENTS,     4,          5},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_SHARED_FRAGMENTS, "c",     81,  192, BFLY_FRAGMENTS,     4,          5},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_SHARED_FRAGMENTS, "z",     65,  160, BFLY_FRAGMENTS,     4,          3},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_TILES,            "sdz",    9,  128, 0,                  BFLY_NEVER, 1},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_TILES,            "c",     13,  128, 0,                  BFLY_NEVER, 1},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_SHARED_LU,        "sdc",  129, 8192, BFLY_ANY_MATRIX,    BFLY_NEVER, 1},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_SHARED_LU,        "z",     97, 8192, BFLY_ANY_MATRIX,    BFLY_NEVER, 1},
    {BFLY_STEP_PIVOTED,   BFLY_ENGINE_GLOBAL,           "sdcz",   1, 8192, BFLY_LAST,          BFLY_NEVER, 1},

    {BFLY_STEP_WIDE,      BFLY_ENGINE_WIDE,             "sdc",  129, 8192, BFLY_CROUT,         8,          1},
    {BFLY_STEP_WIDE,      BFLY_ENGINE_WIDE,             "z",     97, 8192, BFLY_CROUT,         8,          1}};
/* clang-format on */
enum { BFLY_STAGES = sizeof bfly_stages / sizeof *bfly_stages };

/* Double precision has so few suspects that the global engine's kernel for one column leaves them
 * to the general one, and is a tenth faster for it. By type: */
BFLY_TABLE bool bfly_global_single_rhs_has_wide_steps[] = {true, false, true, false};

/* Crout's LU goes in sections of this many columns, or of half as many if all the matrices together
 * have no more than these entries. */
enum { BFLY_SECTION = 256, BFLY_NARROW_SECTION_ENTRIES = 1 << 24 };

/* Pivoting spares many columns a step of refinement, but its LU takes longer. From this order on,
 * that pays only if a job has this many columns in all for each SM. */
enum { BFLY_SLOW_PIVOTING_ORDER = 512, BFLY_FILLING_COLUMNS = 16 };

/* How far the prefetches of a job's first stage run ahead of its work. */
enum { BFLY_PREFETCH_BYTES = 2 << 20 };

/* Up to this order, a kernel of lanes or strips for one right-hand side takes the final routes
 * itself. */
enum { BFLY_ONE_LAUNCH_ORDER = 4 };

/* ---- Lanes. A system is padded to the next order that has a kernel for its job. */

typedef struct {
    int lanes, registers; /* of a system, and of each lane; 0 if there is no such kernel */
} bfly_lane_kernel;

typedef struct {
    bfly_type type;
    bool hermitian;
    int order;
    bfly_lane_kernel single_rhs,
        general; /* which stores factors, at an order that tiles have too */
} bfly_lane_shape;

/* clang-format off */
BFLY_TABLE bfly_lane_shape bfly_lane_shapes[] = {
    {BFLY_S, true,   4, {1,  80}, {1,  96}},
    {BFLY_S, true,   8, {1, 128}, {1, 128}},
    {BFLY_S, true,  16, {1, 255}, {0,   0}},
    {BFLY_D, true,   4, {1, 128}, {1, 128}},
    {BFLY_D, true,   8, {1, 255}, {1, 255}},
    {BFLY_C, true,   4, {1, 128}, {1, 128}},
    {BFLY_C, true,   8, {1, 255}, {1, 255}},
    {BFLY_Z, true,   4, {1, 168}, {1, 168}},
    {BFLY_Z, true,   8, {1, 255}, {1, 255}},
    {BFLY_S, false,  4, {1,  80}, {1,  96}},
    {BFLY_S, false,  6, {1, 128}, {0,   0}},
    {BFLY_S, false,  8, {1, 168}, {1, 168}},
    {BFLY_S, false, 10, {1, 255}, {0,   0}},
    {BFLY_S, false, 12, {1, 255}, {0,   0}},
    {BFLY_S, false, 14, {2, 255}, {0,   0}},
    {BFLY_S, false, 16, {4, 128}, {0,   0}},
    {BFLY_D, false,  4, {1, 128}, {1, 168}},
    {BFLY_D, false,  6, {1, 168}, {0,   0}},
    {BFLY_D, false,  8, {1, 255}, {2, 168}},
    {BFLY_D, false, 10, {2, 255}, {2, 255}},
    {BFLY_C, false,  4, {1, 128}, {1, 128}},
    {BFLY_C, false,  6, {1, 168}, {1, 168}},
    {BFLY_C, false,  8, {1, 255}, {2, 168}},
    {BFLY_C, false, 10, {2, 255}, {2, 255}},
    {BFLY_C, false, 12, {0,   0}, {4, 168}},
    {BFLY_Z, false,  4, {0,   0}, {1, 255}},
    {BFLY_Z, false,  6, {0,   0}, {2, 255}},
    {BFLY_Z, false,  8, {0,   0}, {2, 255}}};
/* clang-format on */
enum { BFLY_LANE_SHAPES = sizeof bfly_lane_shapes / sizeof *bfly_lane_shapes };

/* ---- Strips and tiles. A system is padded to the next order of its type. A cap on a thread's
 * registers sets how many warps each quarter of an SM holds: 2 at 255, 3 at 168, 4 at 128, 5 at 96
 * and 6 at 80. */

typedef struct {
    bfly_type type;
    int order;
    int p, q; /* the grid of threads; p is also the butterflies' unit */
    int registers, pivoted_registers;
    int unroll;                       /* of the steps of the elimination without pivoting */
    int strip_lanes, strip_registers; /* if not 0, strips take the place of unpivoted tiles */
    bool has_raw_kernels;             /* getrf and getrs have few, to keep the build short */
} bfly_tile_shape;

/* clang-format off */
BFLY_TABLE bfly_tile_shape bfly_tile_shapes[] = {
    {BFLY_S,   4,  1,  1,  96,  96, 1, 1,  80, true},
    {BFLY_S,   8,  2,  1,  96, 128, 1, 2,  96, true},
    {BFLY_S,  12,  2,  2,  96, 128, 1, 2, 128, false},
    {BFLY_S,  16,  4,  2,  96,  96, 1, 4, 128, true},
    {BFLY_S,  20,  4,  2,  96, 128, 1, 0,   0, false},
    {BFLY_S,  24,  4,  2, 168, 168, 1, 0,   0, false},
    {BFLY_S,  32,  8,  2, 128, 128, 1, 0,   0, true},
    {BFLY_S,  48,  8,  4, 168, 168, 1, 0,   0, false},
    {BFLY_S,  64,  8,  8, 128, 128, 1, 0,   0, true},
    {BFLY_S,  96, 16,  8, 128, 128, 1, 0,   0, true},
    {BFLY_S, 128, 16, 16, 128, 128, 1, 0,   0, true},
    {BFLY_D,   4,  1,  1, 128, 128, 1, 1,  96, true},
    {BFLY_D,   8,  2,  2,  96,  96, 1, 2, 128, true},
    {BFLY_D,  12,  4,  2,  96, 128, 1, 4, 128, false},
    {BFLY_D,  16,  4,  2, 128, 168, 1, 4, 255, true},
    {BFLY_D,  24,  4,  4, 168, 168, 2, 0,   0, false},
    {BFLY_D,  32,  8,  4, 128, 168, 1, 0,   0, true},
    {BFLY_D,  48,  8,  8, 168, 168, 1, 0,   0, false},
    {BFLY_D,  64, 16,  8, 128, 168, 1, 0,   0, true},
    {BFLY_D,  96, 16, 16, 128, 128, 1, 0,   0, true},
    {BFLY_D, 128, 16, 16, 255, 255, 1, 0,   0, true},
    {BFLY_C,   4,  1,  1, 168, 128, 1, 1,  96, true},
    {BFLY_C,   6,  1,  1, 255, 255, 1, 1, 168, false},
    {BFLY_C,   8,  2,  2,  96, 128, 1, 2, 128, true},
    {BFLY_C,  10,  2,  2, 128, 168, 1, 2, 168, false},
    {BFLY_C,  12,  4,  2,  96, 128, 1, 4, 128, false},
    {BFLY_C,  16,  4,  2, 128, 168, 1, 4, 255, true},
    {BFLY_C,  20,  4,  2, 168, 168, 2, 0,   0, false},
    {BFLY_C,  24,  4,  4, 168, 168, 2, 0,   0, false},
    {BFLY_C,  32,  8,  4, 128, 168, 1, 0,   0, true},
    {BFLY_C,  40,  8,  4, 168, 168, 1, 0,   0, false},
    {BFLY_C,  48, 16,  8,  80,  96, 2, 0,   0, false},
    {BFLY_C,  56,  8,  8, 168, 168, 1, 0,   0, false},
    {BFLY_C,  64, 16,  8, 128, 168, 2, 0,   0, true},
    {BFLY_C,  80, 16,  8, 168, 168, 1, 0,   0, false},
    {BFLY_C,  96, 16, 16, 128, 128, 2, 0,   0, true},
    {BFLY_C, 128, 32, 16, 128, 128, 1, 0,   0, true},
    {BFLY_Z,   4,  1,  1, 255, 255, 1, 1, 168, true},
    {BFLY_Z,   6,  2,  2, 168, 168, 1, 2, 168, false},
    {BFLY_Z,   8,  2,  2, 168, 168, 1, 2, 255, true},
    {BFLY_Z,  10,  2,  2, 255, 255, 1, 0,   0, false},
    {BFLY_Z,  12,  4,  2, 168, 168, 1, 4, 255, false},
    {BFLY_Z,  16,  4,  4, 168, 168, 1, 8, 255, true},
    {BFLY_Z,  20,  4,  4, 168, 168, 1, 0,   0, false},
    {BFLY_Z,  24,  4,  4, 255, 255, 1, 0,   0, false},
    {BFLY_Z,  32,  8,  4, 255, 255, 1, 0,   0, true},
    {BFLY_Z,  40,  8,  8, 255, 255, 1, 0,   0, false},
    {BFLY_Z,  48, 16,  8, 128, 168, 1, 0,   0, false},
    {BFLY_Z,  64, 16,  8, 255, 255, 2, 0,   0, true},
    {BFLY_Z,  80, 16, 16, 255, 255, 1, 0,   0, false},
    {BFLY_Z,  96, 16, 16, 255, 255, 1, 0,   0, true}};
/* clang-format on */
/* Up to this order, a checked solve with one right-hand side has an unpivoted kernel of its own,
 * unless BFLY_METHOD_AUTO always passes over that. */
enum { BFLY_SINGLE_RHS_ORDER = 16 };
enum { BFLY_TILE_SHAPES = sizeof bfly_tile_shapes / sizeof *bfly_tile_shapes };

/* ---- Cholesky. A system takes the next order of its type, but its work goes by its own. */

typedef struct {
    int threads, slot_threads; /* of a system, and of each column in a round; 0 if there is none */
    int registers;
} bfly_cholesky_kernel;

typedef struct {
    bfly_type type;
    int order;
    bfly_cholesky_kernel single_rhs, general;
    bool has_raw_kernel;
} bfly_cholesky_shape;

/* clang-format off */
BFLY_TABLE bfly_cholesky_shape bfly_cholesky_shapes[] = {
    {BFLY_S,  16, {  0,  0,   0}, {  8,  4,  96}, true},
    {BFLY_S,  24, {  8,  4, 128}, {  8,  4, 128}, false},
    {BFLY_S,  32, { 16,  8, 128}, { 16,  4, 128}, true},
    {BFLY_S,  48, { 16,  8, 128}, { 32,  8, 128}, false},
    {BFLY_S,  64, { 32, 16, 128}, { 64,  8, 128}, true},
    {BFLY_S,  96, { 64, 32, 128}, { 64, 16, 128}, false},
    {BFLY_S, 128, {128, 32, 128}, {128, 32, 128}, true},
    {BFLY_D,  16, {  8,  4, 128}, {  8,  4, 128}, true},
    {BFLY_D,  24, {  0,  0,   0}, { 16,  8, 168}, false},
    {BFLY_D,  32, {  0,  0,   0}, { 16,  8, 168}, true},
    {BFLY_D,  48, {  0,  0,   0}, { 32, 16, 168}, false},
    {BFLY_D,  64, {  0,  0,   0}, { 64, 16, 168}, true},
    {BFLY_D,  96, {  0,  0,   0}, {128, 32, 168}, false},
    {BFLY_D, 128, {  0,  0,   0}, {256, 32, 168}, true},
    {BFLY_C,  16, {  8,  4, 128}, {  8,  4, 128}, true},
    {BFLY_C,  24, {  8,  4, 168}, { 16,  8, 168}, false},
    {BFLY_C,  32, { 16,  8, 168}, { 32,  8, 168}, true},
    {BFLY_C,  48, { 32, 16, 168}, { 32, 16, 168}, false},
    {BFLY_C,  64, { 32, 16, 255}, { 64, 16, 168}, true},
    {BFLY_C,  96, { 64, 32, 168}, {128, 32, 168}, false},
    {BFLY_C, 128, {128, 32, 255}, {256, 32, 168}, true},
    {BFLY_Z,  16, {  0,  0,   0}, { 16,  8, 168}, true},
    {BFLY_Z,  24, {  0,  0,   0}, { 16,  8, 255}, false},
    {BFLY_Z,  32, {  0,  0,   0}, { 32, 16, 168}, true},
    {BFLY_Z,  48, {  0,  0,   0}, { 64, 16, 255}, false},
    {BFLY_Z,  64, {  0,  0,   0}, {128, 32, 168}, true},
    {BFLY_Z,  96, {  0,  0,   0}, {256, 32, 255}, true}};
/* clang-format on */
enum { BFLY_CHOLESKY_SHAPES = sizeof bfly_cholesky_shapes / sizeof *bfly_cholesky_shapes };

/* ---- Inverses. A system is padded to the next order of its type. */

typedef struct {
    bfly_type type;
    int order;
    int kept;   /* columns of A in shared memory */
    int blocks; /* on an SM, which caps the registers */
} bfly_inverse_shape;

/* clang-format off */
BFLY_TABLE bfly_inverse_shape bfly_inverse_shapes[] = {
    {BFLY_C,  48,  48, 4},
    {BFLY_C,  64,  64, 3},
    {BFLY_C,  80,  80, 2},
    {BFLY_C,  96,  96, 2},
    {BFLY_C, 112, 112, 1},
    {BFLY_C, 128, 128, 1},
    {BFLY_Z,  48,  48, 4},
    {BFLY_Z,  56,  56, 3},
    {BFLY_Z,  64,  64, 2},
    {BFLY_Z,  72,  72, 2},
    {BFLY_Z,  80,  72, 2},
    {BFLY_Z,  96,  96, 1},
    {BFLY_Z, 112, 112, 1},
    {BFLY_Z, 128,  96, 1}};
/* clang-format on */
enum { BFLY_INVERSE_SHAPES = sizeof bfly_inverse_shapes / sizeof *bfly_inverse_shapes };

/* An inverse that fails has cost half of a solve, and in double precision one of a matrix with this
 * condition number takes many passes. A thread block that meets such systems in a row hands down
 * some more untried, and four times as many each time that it meets the next. */
enum { BFLY_SLOW_CONDITION = 1 << 14, BFLY_SETBACKS_IN_A_ROW = 2, BFLY_FIRST_UNTRIED = 8 };

/* ---- Fragments. A system is padded to a multiple of 8. */

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): in the order of reading
    bfly_type type;
    bool hermitian;
    int order;
    int single_registers, registers; /* for one right-hand side, or 0; and for any other job */
    bool wide; /* whether complex single holds L and U in double, and spares converting them */
    int warps; /* of a thread block: they share instruction fetches, but wait for one that refines
                */
} bfly_warp_shape;

/* clang-format off */
BFLY_TABLE bfly_warp_shape bfly_warp_shapes[] = {
    {BFLY_S, false, 24,  80,  96, true,  4},
    {BFLY_S, false, 32, 128, 128, true,  4},
    {BFLY_S, false, 40, 168, 168, true,  2},
    {BFLY_S, false, 48, 255, 255, true,  2},
    {BFLY_S, false, 56, 255, 255, true,  1},
    {BFLY_S, false, 64, 255, 255, true,  1},
    {BFLY_S, false, 72, 255, 255, true,  1},
    {BFLY_D, false, 16,   0,  80, true,  4},
    {BFLY_D, false, 24,  96,  96, true,  4},
    {BFLY_D, false, 32, 168, 168, true,  4},
    {BFLY_D, false, 40, 168, 168, true,  2},
    {BFLY_D, false, 48, 255, 255, true,  2},
    {BFLY_D, false, 56, 255, 255, true,  1},
    {BFLY_D, false, 64, 255, 255, true,  1},
    {BFLY_C, false, 16,   0,  96, true,  4},
    {BFLY_C, false, 24, 128, 128, true,  4},
    {BFLY_C, false, 32, 168, 255, true,  4},
    {BFLY_C, false, 40, 255, 255, false, 4},
    {BFLY_Z, false, 16,  96,  96, true,  2},
    {BFLY_Z, false, 24, 168, 168, true,  4},
    {BFLY_Z, false, 32, 255, 255, true,  4},
    {BFLY_Z, false, 40, 255, 255, true,  2},
    {BFLY_D, true,  24,  96,  96, true,  4},
    {BFLY_D, true,  32, 128, 128, true,  2},
    {BFLY_D, true,  40, 168, 168, true,  4},
    {BFLY_D, true,  48, 255, 255, true,  1},
    {BFLY_D, true,  56, 255, 255, true,  1},
    {BFLY_D, true,  64, 255, 255, true,  1},
    {BFLY_C, true,  24,   0, 128, true,  4},
    {BFLY_C, true,  32,   0, 168, true,  4},
    {BFLY_C, true,  40,   0, 255, true,  2},
    {BFLY_C, true,  48,   0, 255, false, 2},
    {BFLY_Z, true,  16,  96,  96, true,  4},
    {BFLY_Z, true,  24, 168, 168, true,  4},
    {BFLY_Z, true,  32, 255, 255, true,  1},
    {BFLY_Z, true,  40, 255, 255, true,  2},
    {BFLY_Z, true,  48, 255, 255, true,  1}};
/* clang-format on */
enum { BFLY_WARP_SHAPES = sizeof bfly_warp_shapes / sizeof *bfly_warp_shapes };

/* By type, the warps that the kernel with all its factors in shared memory is compiled for, which
 * caps its registers. There is a warp for each 8 rows. Above that the large kernel serves. */
BFLY_TABLE int bfly_shared_fragment_warps[] = {24, 24, 28, 16};

#endif
