// Complex single products on FP16 tensor cores. Each factor is split into its nearest half and the
// half nearest to what that leaves, which together hold 22 bits of an entry between 2^-3 and 2^16.
// Smaller entries are off by up to 2^-25, and larger ones end as NaN.
//
// Lanes hold 8 x 8 fragments as device/fragment.cuh shows, and all take part in everything here.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

using Single = complex<float>;

// Words of two halves. A split fragment has the real and imaginary leading parts, then the rest.
struct alignas(16) SplitFragment {
    unsigned words[4];
};

BFLY_DEVICE unsigned negated_halves(unsigned word) {
    return word ^ 0x80008000U;
}

// A copy that the compiler cannot see through. It would otherwise keep one register for a word that
// is part of two factors, and move it to and fro for each product. Thread blocks have one
// dimension.
BFLY_DEVICE unsigned copied_halves(unsigned word) {
    return word ^ threadIdx.y;
}

BFLY_DEVICE SplitFragment split(Fragment<Single> f) {
    const unsigned re = to_halves(f.at[0].real(), f.at[1].real());
    const unsigned im = to_halves(f.at[0].imag(), f.at[1].imag());
    return {{re, im,
             to_halves(f.at[0].real() - from_half<0>(re), f.at[1].real() - from_half<1>(re)),
             to_halves(f.at[0].imag() - from_half<0>(im), f.at[1].imag() - from_half<1>(im))}};
}

// [re -im] times [re; im] is a product's real part, and [im re] times it the other.
BFLY_DEVICE SplitFragment for_real_part(SplitFragment f) {
    return {{f.words[0], negated_halves(f.words[1]), f.words[2], negated_halves(f.words[3])}};
}
BFLY_DEVICE SplitFragment for_imaginary_part(SplitFragment f) {
    return {{f.words[1], copied_halves(f.words[0]), f.words[3], copied_halves(f.words[2])}};
}

// A split fragment's place in shared memory, from which it comes as the right factor [re; im].
struct alignas(16) SplitSlot {
    unsigned planes[4][warp_size];

    BFLY_DEVICE void store(SplitFragment f) { store_planes(planes, f.words); }

    BFLY_DEVICE SplitFragment right() const {
        SplitFragment f;
        load_transposed_planes(f.words, planes);
        return f;
    }
};

// Two fragments, one above the other, as the real left factor [re im] of 16 x 16.
struct LeftFactor {
    unsigned leading[4], rest[4];

    LeftFactor() = default;
    BFLY_DEVICE LeftFactor(SplitFragment upper, SplitFragment lower)
        : leading{upper.words[0], lower.words[0], upper.words[1], lower.words[1]},
          rest{upper.words[2], lower.words[2], upper.words[3], lower.words[3]} {}

    // sum += this times right, for a real sum of 16 x 8.
    BFLY_DEVICE void add_to(float (&sum)[4], SplitFragment right) const {
        multiply_split(sum, leading, rest, right.words);
    }
};

// Two fragments, one above the other, as the tensor cores sum them.
struct FragmentPair {
    float re[4], im[4];

    BFLY_DEVICE Single get(int h, int e) const { return {re[2 * h + e], im[2 * h + e]}; }
    BFLY_DEVICE void set(int h, int e, Single z) {
        re[2 * h + e] = z.real();
        im[2 * h + e] = z.imag();
    }
    BFLY_DEVICE Fragment<Single> half(int h) const { return {{get(h, 0), get(h, 1)}}; }
};

// Two fragments as a complex left factor.
class ComplexLeftFactor {
    LeftFactor for_re_, for_im_;

  public:
    BFLY_DEVICE ComplexLeftFactor(SplitFragment upper, SplitFragment lower)
        : for_re_(for_real_part(upper), for_real_part(lower)),
          for_im_(for_imaginary_part(upper), for_imaginary_part(lower)) {}

    // sum + this times right.
    BFLY_DEVICE FragmentPair added_to(FragmentPair sum, SplitFragment right) const {
        for_re_.add_to(sum.re, right);
        for_im_.add_to(sum.im, right);
        return sum;
    }
};

// One product, where it is cheaper to rearrange the right factor.
BFLY_DEVICE FragmentPair product(const LeftFactor &left, SplitFragment right) {
    FragmentPair sum = {};
    left.add_to(sum.re, for_real_part(right));
    left.add_to(sum.im, for_imaginary_part(right));
    return sum;
}

// sum + left right, for single fragments.
BFLY_DEVICE Fragment<Single> product(SplitFragment left, SplitFragment right,
                                     Fragment<Single> sum = {}) {
    float parts[] = {sum.at[0].real(), sum.at[1].real(), sum.at[0].imag(), sum.at[1].imag()};
    LeftFactor(for_real_part(left), for_imaginary_part(left)).add_to(parts, right);
    return {{{parts[0], parts[2]}, {parts[1], parts[3]}}};
}

} // namespace bfly::cuda
