// The exact rule for the candidates: a window to each byte lane, eight templates to each table look-up.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_RESOLVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_RESOLVE_INL
#undef MDCTRIG_CPU_RESOLVE_INL
#else
#define MDCTRIG_CPU_RESOLVE_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"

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
HWY_INLINE void resolve(std::span<const TemplateGroup> groups, Candidates& candidates, std::size_t first) {
  Octet cells = load_by_byte(&candidates.columns[first]);
  transpose_bits(cells);
  std::array<Nibbles, Rows> rows;
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) rows[row] = nibbles_of(cells[row]);

  const auto superlayers_of = [&](std::size_t i)
                                  HWY_ATTR { return hn::ShiftRight<10>(Load(d16, &candidates.windows[i])); };
  const V8 superlayers = low_bytes(superlayers_of(first), superlayers_of(first + vector_words));
  const V8 inner = within_bank(superlayers, 0);
  const V8 outer = within_bank(superlayers, 1);

  Octet retained;
  retained.fill(Zero(d8));
  V8 first_members = Zero(d8), first_low = Set(d8, 0xff), first_high = Set(d8, 0xff);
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
    first_low = IfThenElse(none, first_low, LoadDup128(d8, group.first_number[0].data()));
    first_high = IfThenElse(none, first_high, LoadDup128(d8, group.first_number[1].data()));
  }

#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) retained[row] = And(retained[row], cells[row]);
  store_by_window(retained, &candidates.retained[first]);
  transpose_bits(retained);
  store_by_window(retained, &candidates.columns[first]);
  store_words(Or(first_low, lowest_bit(first_members)), first_high, &candidates.templates[first]);
  StoreMaskBits(d8, Ne(first_members, Zero(d8)),
                reinterpret_cast<std::uint8_t*>(candidates.fired.data()) + first / 8);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
