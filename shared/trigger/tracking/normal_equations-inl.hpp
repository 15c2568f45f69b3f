// Linear least squares over the hits of a track.
#if defined(MDCTRIG_TRACKING_NORMAL_EQUATIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_NORMAL_EQUATIONS_INL
#undef MDCTRIG_TRACKING_NORMAL_EQUATIONS_INL
#else
#define MDCTRIG_TRACKING_NORMAL_EQUATIONS_INL
#endif

#include <algorithm>

#include "mdctrig/tracking/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The normal equations of `Size` parameters, summed lane by lane.
template <int Size>
class NormalEquations {
 public:
  using Values = std::array<float, Size>;
  struct Solution {
    Values change;
    float gain;  ///< By how much the change lowers χ².
  };

  HWY_INLINE NormalEquations() {
#pragma GCC unroll 44
    for (Floats& sum : sums_) sum = 0;
  }

  /// Adds a vector of hits. A hit of weight 0 adds nothing.
  HWY_INLINE void add(const std::array<Floats, Size>& slopes, Floats weight, Floats weighted_residual) {
#pragma GCC unroll 9
    for (int i = 0; i < Size; ++i) {
      const Floats weighted = weight * slopes[i];
#pragma GCC unroll 9
      for (int j = 0; j <= i; ++j) sums_[place(i, j)] += weighted * slopes[j];
      sums_[place(Size, i)] += weighted_residual * slopes[i];
    }
  }

  /// Solves them by Cholesky's method, with a prior for each parameter: its value, and one over its variance.
  HWY_INLINE Solution solve(const Values& prior, const Values& prior_weight) const {
    std::array<float, count> a;
#pragma GCC unroll 11
    for (int i = 0; i < count; i += 4)
      std::ranges::copy(sums(sums_[i], sums_[i + 1], sums_[i + 2], sums_[i + 3]), &a[i]);
    Values inverse;
#pragma GCC unroll 9
    for (int j = 0; j < Size; ++j) {
      a[place(Size, j)] += prior[j] * prior_weight[j];
      inverse[j] = 1 / (std::abs(a[place(j, j)]) + prior_weight[j]);
#pragma GCC unroll 9
      for (int i = j + 1; i <= Size; ++i)
#pragma GCC unroll 9
        for (int k = j + 1; k <= std::min(i, Size - 1); ++k)
          a[place(i, k)] -= a[place(i, j)] * a[place(k, j)] * inverse[j];
    }
    Values solution;
    float gain = 0;
#pragma GCC unroll 9
    for (int j = Size - 1; j >= 0; --j) {
      float rest = a[place(Size, j)];
      gain += rest * rest * inverse[j];
#pragma GCC unroll 9
      for (int i = Size - 1; i > j; --i) rest -= a[place(i, j)] * solution[i];
      solution[j] = rest * inverse[j];
    }
    return {solution, gain};
  }

 private:
  /// In the lower triangle, with the right-hand side as a further row.
  static constexpr int place(int row, int column) { return row * (row + 1) / 2 + column; }
  static constexpr int count = (Size * (Size + 3) / 2 + 3) / 4 * 4;
  std::array<Floats, count> sums_;
};

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
