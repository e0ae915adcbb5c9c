// Draws a plan's random tables. The device does it, so no host memory need outlive a copy.
#include "cuda/solver/tables.cuh"

namespace bfly::cuda {
namespace {

constexpr int phase_streams = BFLY_STREAM_V + butterfly_levels;

// The phases by stream, then the probe and the trial vector, with zeros in their padding. A thread
// takes one position of each.
template <class Real>
__global__ void draw_tables(Real *to, uint64_t seed, int n, int order, bool is_complex) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const auto put = [&](bfly_pair z, int parts) {
        to[parts * i] = static_cast<Real>(z.re);
        if (parts == 2)
            to[parts * i + 1] = static_cast<Real>(z.im);
        to += parts * order;
    };
    if (i >= order)
        return;
    for (int stream = 0; stream < phase_streams; stream++)
        put(bfly_phase(seed, stream, i, is_complex), 2);
    put(i < n ? bfly_probe(i) : bfly_pair{}, 1 + is_complex);
    put(i < n ? bfly_trial(i) : bfly_pair{}, 1 + is_complex);
}

double probe_norm(bfly_type type, int n) {
    double norm = 0;
    for (int i = 0; i < n; i++) {
        const bfly_pair z = bfly_probe(i);
        norm = std::max(norm, std::abs(z.re) + (bfly_is_complex(type) ? std::abs(z.im) : 0));
    }
    return norm;
}

bfly_rule rule_of(const bfly_spec &spec, bool double_factors) {
    const auto at = [&](int n) {
        return bfly_rule_for(spec.type, n, spec.max_refinements, spec.tolerance, double_factors);
    };
    bfly_rule rule = at(spec.n);
    if (spec.least_n > 0) {
        rule.first_error = at(spec.least_n).first_error;
        rule.refined_error = at(spec.least_n).refined_error;
    }
    return rule;
}

} // namespace

bfly_status make_tables(bfly_context context, const bfly_spec &spec, bfly_type type,
                        Tables &tables) {
    constexpr int threads = 128;
    const size_t phase_bytes = phase_streams * tables.order * 2 * bfly_real_size(type);
    const size_t vector_bytes = tables.order * bfly_scalar_size(type);
    void *memory;
    BFLY_TRY(bfly_cuda_runtime.allocate(context, BFLY_MEMORY_DEVICE, phase_bytes + 2 * vector_bytes,
                                        &memory));
    tables.phases = memory;
    tables.probe = static_cast<char *>(memory) + phase_bytes;
    tables.trial = static_cast<char *>(memory) + phase_bytes + vector_bytes;
    tables.rule = rule_of(spec, type != spec.type);
    tables.probe_scale = static_cast<float>(1 / probe_norm(type, spec.n));
    const auto draw = [&](auto *to) {
        return launch(context, {dim3(ceil_div(tables.order, threads)), dim3(threads)},
                      draw_tables<std::remove_pointer_t<decltype(to)>>, to, spec.seed, spec.n,
                      tables.order, bfly_is_complex(type));
    };
    return bfly_is_double(type) ? draw(static_cast<double *>(memory))
                                : draw(static_cast<float *>(memory));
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
