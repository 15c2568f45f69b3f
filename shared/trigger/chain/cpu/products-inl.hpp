// Sums of products of small integers, which Highway 1.0 lacks.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_PRODUCTS_INL
#undef MDCTRIG_CPU_PRODUCTS_INL
#else
#define MDCTRIG_CPU_PRODUCTS_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

inline constexpr hn::ScalableTag<std::int16_t> di16;
inline constexpr hn::ScalableTag<std::int32_t> di32;
using VI16 = hn::Vec<decltype(di16)>;
using VI32 = hn::Vec<decltype(di32)>;

#undef MDCTRIG_X86
#if MDCTRIG_HAVE_AVX512
#define MDCTRIG_X86(operation) _mm512_##operation
#elif HWY_TARGET == HWY_AVX2
#define MDCTRIG_X86(operation) _mm256_##operation
#endif

/// In each 16-bit lane, the sum of its two activations times its two signed weights.
HWY_INLINE VI16 byte_products(V8 activations, V8 weights) {
#ifdef MDCTRIG_X86
  return {MDCTRIG_X86(maddubs_epi16)(activations.raw, weights.raw)};
#else
  const auto odd = [](V8 bytes) HWY_ATTR { return hn::ShiftRight<8>(BitCast(di16, bytes)); };
  const auto even = [](V8 bytes)
                        HWY_ATTR { return hn::ShiftRight<8>(hn::ShiftLeft<8>(BitCast(di16, bytes))); };
  return Add(Mul(even(activations), even(weights)), Mul(odd(activations), odd(weights)));
#endif
}

/// As `byte_products`, for the two 16-bit values in each 32-bit lane.
HWY_INLINE VI32 word_products(VI16 values, VI16 weights) {
#ifdef MDCTRIG_X86
  return {MDCTRIG_X86(madd_epi16)(values.raw, weights.raw)};
#else
  const auto odd = [](VI16 words) HWY_ATTR { return hn::ShiftRight<16>(BitCast(di32, words)); };
  const auto even = [](VI16 words)
                        HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(BitCast(di32, words))); };
  return Add(Mul(even(values), even(weights)), Mul(odd(values), odd(weights)));
#endif
}

/// For each step, adds to each lane of `sums[v]` the dot product of that lane's four bytes of
/// `activations(step)` and of `weights(step, v)`. Without VNNI, pairs of products are summed in 16 bits over
/// `Run` steps, which must not overflow.
template <int Steps, int Run, std::size_t Vectors, class Activations, class Weights>
HWY_INLINE void add_products(std::array<VI32, Vectors>& sums, Activations activations, Weights weights) {
  [[maybe_unused]] std::array<VI16, Vectors> run;
#pragma GCC unroll 16
  for (int step = 0; step < Steps; ++step) {
    const V8 inputs = activations(step);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
#if MDCTRIG_HAVE_VBMI2
      // Inline assembly, because Highway 1.0 checks that the CPU has VNNI but does not enable it in the
      // compiler.
      asm("vpdpbusd %2, %1, %0" : "+v"(sums[v].raw) : "v"(inputs.raw), "v"(weights(step, v).raw));
#else
      const VI16 products = byte_products(inputs, weights(step, v));
      run[v] = step % Run == 0 ? products : Add(run[v], products);
      if (step % Run == Run - 1 || step == Steps - 1)
        sums[v] = Add(sums[v], word_products(run[v], Set(di16, 1)));
#endif
    }
  }
}

/// Loads four bytes, and fills the next four with zeros.
HWY_INLINE hn::Vec<hn::Full64<std::int8_t>> load_four(const std::int8_t* bytes) {
  const auto four = Load(hn::Full32<std::int8_t>(), bytes);
#ifdef MDCTRIG_X86  // The load has made the zeros.
  return {four.raw};
#else
  return ZeroExtendVector(hn::Full64<std::int8_t>(), four);
#endif
}

/// Narrows up to eight 32-bit sums to bytes, with saturation.
template <class Sums>
HWY_INLINE auto saturate_to_bytes(Sums sums) {
  const hn::Rebind<std::int8_t, hn::DFromV<Sums>> bytes;
#if MDCTRIG_HAVE_AVX512
  return hn::Vec<decltype(bytes)>{_mm256_cvtsepi32_epi8(sums.raw)};
#else
  return DemoteTo(bytes, sums);
#endif
}

/// In each block of four lanes, lane j becomes the sum of that block of `v[j]`.
HWY_INLINE VI32 sum_blocks(const std::array<VI32, 4>& v) {
  const auto fold = [](auto d, VI32 a, VI32 b) HWY_ATTR {
    return Add(BitCast(di32, InterleaveLower(d, BitCast(d, a), BitCast(d, b))),
               BitCast(di32, InterleaveUpper(d, BitCast(d, a), BitCast(d, b))));
  };
  return fold(d64, fold(d32, v[0], v[1]), fold(d32, v[2], v[3]));
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
