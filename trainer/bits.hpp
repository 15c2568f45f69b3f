#pragma once

#include <bit>
#include <cstdint>

namespace mdctrig::train {

/// The numbers of the set bits, lowest first, for a range-based loop.
class SetBits {
 public:
  explicit SetBits(std::uint64_t bits) : rest_(bits) {}
  SetBits begin() const { return *this; }
  static SetBits end() { return SetBits(0); }
  int operator*() const { return std::countr_zero(rest_); }
  void operator++() { rest_ &= rest_ - 1; }
  bool operator==(const SetBits&) const = default;

 private:
  std::uint64_t rest_;
};

constexpr std::uint64_t bit(int number) { return std::uint64_t{1} << number; }

}  // namespace mdctrig::train
