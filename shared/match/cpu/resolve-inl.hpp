// The exact rule for the candidates: a window to each byte lane, eight templates to each table look-up.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_RESOLVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_RESOLVE_INL
#undef MDCTRIG_CPU_RESOLVE_INL
#else
#define MDCTRIG_CPU_RESOLVE_INL
#endif

#include "mdctrig/match/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

struct Nibbles {
  V8 low;
  V8 high;
};

HWY_INLINE Nibbles nibbles_of(V8 bytes) { return {And(bytes, Set(d8, 15)), hn::ShiftRight<4>(bytes)}; }

/// The number of the lowest set bit of each byte that has one.
HWY_INLINE V8 lowest_bit(V8 bytes) {
  static constexpr ByteTable lowest{
      {{8, 0, 1, 0, 2, 0, 1, 0, 3, 0, 1, 0, 2, 0, 1, 0}, {8, 4, 5, 4, 6, 4, 5, 4, 7, 4, 5, 4, 6, 4, 5, 4}}};
  const Nibbles nibbles = nibbles_of(bytes);
  return Min(look_up(lowest[0], nibbles.low), look_up(lowest[1], nibbles.high));
}

/// Resolves one vector of candidates, from `first` on.
template <int Rows>
HWY_INLINE void resolve(std::span<const TemplateGroup> groups, Workspace& work, std::size_t first) {
  Octet cells = load_by_byte(&work.columns[first]);
  transpose_bits(cells);
  std::array<Nibbles, Rows> rows;
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) rows[row] = nibbles_of(cells[row]);

  const Octet label = load_by_byte(&work.labels[first]);
  const V8 superlayers = hn::ShiftRight<2>(label[1]);
  const V8 inner = within_bank(superlayers, 0);
  const V8 outer = within_bank(superlayers, 1);

  Octet retained;
  retained.fill(Zero(d8));
  V8 first_members = Zero(d8), first_low = Zero(d8), first_high = Zero(d8);
  for (std::size_t index = groups.size(); index-- > 0;) {  // Downward, so that the lowest to fire stays.
    const TemplateGroup& group = groups[index];
    V8 fired = Or(look_up_or_zero(group.applying[0].data(), inner),
                  look_up_or_zero(group.applying[1].data(), outer));
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row)
      fired = And(fired, And(look_up(group.satisfied[row][0], rows[row].low),
                             look_up(group.satisfied[row][1], rows[row].high)));

    const Nibbles members = nibbles_of(fired);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row)
      retained[row] = Or3(retained[row], look_up(group.recovered[row][0], members.low),
                          look_up(group.recovered[row][1], members.high));
    const auto none = Eq(fired, Zero(d8));
    first_members = IfThenElse(none, first_members, fired);
    first_low = IfThenElse(none, first_low, Set(d8, 8 * index & 255));
    first_high = IfThenElse(none, first_high, Set(d8, 8 * index >> 8));
  }

#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) retained[row] = And(retained[row], cells[row]);
  store_by_window(retained, &work.retained[first]);
  transpose_bits(retained);
  store_by_window(retained, &work.columns[first]);
  store_by_window({label[0], label[1], Or(first_low, lowest_bit(first_members)), first_high,
                   Min(first_members, Set(d8, 1)), Zero(d8), Zero(d8), Zero(d8)},
                  &work.labels[first]);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
