// The thread grid for each type and order. A system is padded to the next order in its table.
//
// The complex rows are the best of three to six tried with `bfly_bench gpu -m rbt,pivot solve
// inverse` on an H100, and the real rows follow them. A cap on a thread's registers sets how many
// warps each quarter of a multiprocessor holds: 2 at 255, 3 at 168, 4 at 128, 5 at 96 and 6 at 80.
#pragma once

#include "bfly.h"

namespace bfly::cuda {

struct Tuning {
    int order, p, q, registers, pivoted_registers, unroll;
};

template <bfly_type> struct Table;

// clang-format off
template <> struct Table<BFLY_S> {
    static constexpr Tuning rows[] = {
        {  4,  1,  1,  96,  96, 1}, {  8,  2,  1,  96, 128, 1}, { 12,  2,  2,  96, 128, 1},
        { 16,  4,  2,  96,  96, 1}, { 20,  4,  2,  96, 128, 1}, { 24,  4,  2, 168, 168, 1},
        { 32,  8,  2, 128, 128, 1}, { 48,  8,  4, 168, 168, 1}, { 64,  8,  8, 128, 128, 1},
        { 96, 16,  8, 128, 128, 1}, {128, 16, 16, 128, 128, 1}};
};
template <> struct Table<BFLY_D> {
    static constexpr Tuning rows[] = {
        {  4,  1,  1, 128, 128, 1}, {  8,  2,  2,  96,  96, 1}, { 12,  4,  2,  96, 128, 1},
        { 16,  4,  2, 128, 168, 1}, { 24,  4,  4, 168, 168, 2}, { 32,  8,  4, 128, 168, 1},
        { 48,  8,  8, 168, 168, 1}, { 64, 16,  8, 128, 168, 1}, { 96, 16, 16, 128, 128, 1},
        {128, 16, 16, 255, 255, 1}};
};
template <> struct Table<BFLY_C> {
    static constexpr Tuning rows[] = {
        {  4,  1,  1, 168, 128, 1}, {  6,  1,  1, 255, 255, 1}, {  8,  2,  2,  96, 128, 1},
        { 10,  2,  2, 128, 168, 1}, { 12,  4,  2,  96, 128, 1}, { 16,  4,  2, 128, 168, 1},
        { 20,  4,  2, 168, 168, 2}, { 24,  4,  4, 168, 168, 2}, { 32,  8,  4, 128, 168, 1},
        { 40,  8,  4, 168, 168, 1}, { 48, 16,  8,  80,  96, 2}, { 56,  8,  8, 168, 168, 1},
        { 64, 16,  8, 128, 168, 2}, { 80, 16,  8, 168, 168, 1}, { 96, 16, 16, 128, 128, 2},
        {128, 32, 16, 128, 128, 1}};
};
template <> struct Table<BFLY_Z> {
    static constexpr Tuning rows[] = {
        {  4,  1,  1, 255, 255, 1}, {  6,  2,  2, 168, 168, 1}, {  8,  2,  2, 168, 168, 1},
        { 10,  2,  2, 255, 255, 1}, { 12,  4,  2, 168, 168, 1}, { 16,  4,  4, 168, 168, 1},
        { 20,  4,  4, 168, 168, 1}, { 24,  4,  4, 255, 255, 1}, { 32,  8,  4, 255, 255, 1},
        { 40,  8,  8, 255, 255, 1}, { 48, 16,  8, 128, 168, 1}, { 64, 16,  8, 255, 255, 2},
        { 80, 16, 16, 255, 255, 1}, { 96, 16, 16, 255, 255, 1}};
};
// clang-format on

// The raw operations have kernels for fewer orders, to keep the build short.
constexpr bool has_raw_kernels(int order) {
    return (order & (order - 1)) == 0 || order == 96;
}

} // namespace bfly::cuda
