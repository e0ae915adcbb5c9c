/* Everything that is compiled once per layout, and the table that names it. */
#ifndef BFLY_CPU_KERNELS_TABLE_H
#define BFLY_CPU_KERNELS_TABLE_H

#include "cpu/kernels/driver.h"
#include "cpu/kernels/queries.h"
#include "cpu/kernels/raw.h"

#define KERNEL_TABLE                                                                               \
    {                                                                                              \
        .group = SYSTEMS, .constant_bytes = constant_bytes, .draw_constants = draw_constants,      \
        .solver_bytes = solver_bytes, .helper_bytes = helper_bytes, .factor_bytes = factor_bytes,  \
        .solve = run_solve, .factor = run_factor, .solve_factored = run_solve_factored,            \
        .logdet = run_logdet, .rcond = run_rcond, .lu_bytes = lu_bytes, .getrf = run_getrf,        \
        .getrs = run_getrs, .potrf = run_potrf, .potrs = run_potrs,                                \
    }

#endif
