// Draws a plan's random tables, and copies them to the device.
#include "cuda/solver/tables.cuh"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "common/rule.h"

namespace bfly::cuda {
namespace {

constexpr int phase_streams = BFLY_STREAM_V + butterfly_levels;

void store_pair(bfly_type type, char *&to, bfly_pair value, bool both) {
    const double wide[] = {value.re, value.im};
    const float narrow[] = {static_cast<float>(value.re), static_cast<float>(value.im)};
    const size_t bytes = bfly_real_size(type) * (both ? 2 : 1);
    memcpy(to, bfly_is_double(type) ? static_cast<const void *>(wide) : narrow, bytes);
    to += bytes;
}

void write_phases(bfly_type type, uint64_t seed, int order, char *&to) {
    for (int stream = 0; stream < phase_streams; stream++)
        for (int i = 0; i < order; i++)
            store_pair(type, to, bfly_phase(seed, stream, i, bfly_is_complex(type)), true);
}

// Writes a fixed vector, with zeros in the padding, and returns its norm.
double write_vector(bfly_type type, int n, int order, bfly_pair (*entry)(int), char *&to) {
    const bool is_complex = bfly_is_complex(type);
    double norm = 0;
    for (int i = 0; i < order; i++) {
        const bfly_pair z = i < n ? entry(i) : bfly_pair{};
        store_pair(type, to, z, is_complex);
        norm = std::max(norm, std::abs(z.re) + (is_complex ? std::abs(z.im) : 0));
    }
    return norm;
}

Limits limits_for(const bfly_spec &spec, double probe_norm) {
    const bfly_rule rule = bfly_rule_for(&spec, false);
    const auto narrow = [](double limit) { return static_cast<float>(limit); };
    return {narrow(rule.first_error),
            narrow(rule.refined_error),
            narrow(rule.stored_error),
            narrow(rule.fast_suspicion * probe_norm / rule.eps),
            narrow(rule.final_suspicion * probe_norm / rule.eps),
            BFLY_MOST_GROWTH};
}

} // namespace

bfly_status make_tables(bfly_context context, const bfly_spec &spec, bfly_type type,
                        Tables &tables) {
    const size_t phase_bytes = phase_streams * tables.order * 2 * bfly_real_size(type);
    const size_t vector_bytes = tables.order * bfly_scalar_size(type);
    const size_t bytes = phase_bytes + 2 * vector_bytes;
    void *memory;
    BFLY_TRY(bfly_cuda_runtime.allocate(context, BFLY_MEMORY_DEVICE, bytes, &memory));
    tables.phases = memory;
    tables.probe = static_cast<char *>(memory) + phase_bytes;
    tables.trial = static_cast<char *>(memory) + phase_bytes + vector_bytes;
    char *const host = static_cast<char *>(malloc(bytes)), *to = host;
    if (!host)
        return bfly_fail(BFLY_ERROR_MEMORY, "no host memory for a plan's butterflies");
    write_phases(type, spec.seed, tables.order, to);
    tables.limits = limits_for(spec, write_vector(type, spec.n, tables.order, bfly_probe, to));
    write_vector(type, spec.n, tables.order, bfly_trial, to);
    // From pageable memory, the copy has taken its data by the time that it returns.
    const bfly_status status =
        bfly_cuda_runtime.copy(context, memory, bytes, host, bytes, bytes, 1);
    free(host);
    return status;
}

void release_tables(bfly_context context, const Tables &tables) {
    if (tables.phases)
        bfly_cuda_runtime.release(context, BFLY_MEMORY_DEVICE, const_cast<void *>(tables.phases));
}

// A complex step has the determinant -2 phi, and a rotation 1.
Determinant butterfly_determinant(const bfly_spec &spec, const Tables &tables) {
    const int runs = tables.order / tables.unit;
    Determinant det;
    for (int stream = 0; stream < phase_streams && bfly_is_complex(spec.type); stream++)
        for (int i = 0; i < tables.order; i++)
            if (earlier_partner(i / tables.unit, stream % butterfly_levels, runs) >= 0) {
                const bfly_pair phi = bfly_phase(spec.seed, stream, i, true);
                det = {{det.phase.im * phi.im - det.phase.re * phi.re,
                        -det.phase.re * phi.im - det.phase.im * phi.re},
                       det.exponent + 1};
            }
    return det;
}

} // namespace bfly::cuda
