// Matches the candidate windows against the templates exactly. Each byte lane holds a window, and each table
// look-up answers for eight templates.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_RESOLVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_RESOLVE_INL
#undef MDCTRIG_CPU_RESOLVE_INL
#else
#define MDCTRIG_CPU_RESOLVE_INL
#endif

#include "mdctrig/chain/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

struct Nibbles {
  V8 low;
  V8 high;
};

HWY_INLINE Nibbles nibbles_of(V8 bytes) { return {And(bytes, Set(d8, 15)), hn::ShiftRight<4>(bytes)}; }

/// The number of the lowest set bit of each byte that has one.
HWY_INLINE V8 lowest_bits(V8 bytes) {
  static constexpr ByteTable lowest{
      {{8, 0, 1, 0, 2, 0, 1, 0, 3, 0, 1, 0, 2, 0, 1, 0}, {8, 4, 5, 4, 6, 4, 5, 4, 7, 4, 5, 4, 6, 4, 5, 4}}};
  const Nibbles nibbles = nibbles_of(bytes);
  return Min(look_up(lowest[0], nibbles.low), look_up(lowest[1], nibbles.high));
}

/// A vector of candidates, ready to be tried against any group of templates.
template <int Rows>
class Windows {
 public:
  HWY_INLINE Windows(const Octet& cells, V8 superlayers)
      : inner_(within_bank(superlayers, 0)),
        outer_(within_bank(superlayers, 1)),
        any_outer_(!AllFalse(d8, TestBit(superlayers, Set(d8, 16)))) {
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) rows_[row] = nibbles_of(cells[row]);
  }

  /// A bit for each of the group's templates that fires.
  HWY_INLINE V8 fired_in(const TemplateGroup& group) const {
    V8 members = look_up_or_zero(group.applying[0].data(), inner_);
    if (HWY_UNLIKELY(any_outer_)) members = Or(members, look_up_or_zero(group.applying[1].data(), outer_));
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row)
      members = And(And(members, look_up(group.satisfied[row][0], rows_[row].low)),
                    look_up(group.satisfied[row][1], rows_[row].high));
    return members;
  }

 private:
  std::array<Nibbles, Rows> rows_;
  V8 inner_;
  V8 outer_;
  bool any_outer_;
};

/// Resolves one vector of candidates, from `first` on.
template <int Rows>
HWY_NOINLINE void resolve(const Tables& tables, Workspace& work, std::size_t first) {
  const std::span groups = tables.match.groups;
  Candidates& candidates = work.candidates;
  const Octet cells = load_rows(&candidates.columns[first]);
  const auto superlayers_of = [&](std::size_t i)
                                  HWY_ATTR { return hn::ShiftRight<10>(Load(d16, &candidates.windows[i])); };
  const Windows<Rows> windows(cells, low_bytes(superlayers_of(first), superlayers_of(first + vector_words)));

  // With only 16 vector registers, it is faster to test all triggers first, and unite the recoveries in a
  // second pass.
  constexpr bool in_two_passes = MDCTRIG_HAVE_AVX512 == 0;
  std::uint8_t* const fired_members = work.fired_members.data();
  for (std::size_t index = 0; in_two_passes && index < groups.size(); ++index)
    Store(windows.fired_in(groups[index]), d8, fired_members + index * vector_bytes);

  Octet retained;
#pragma GCC unroll 8
  for (V8& row : retained) row = Zero(d8);
  V8 first_members = Zero(d8), first_low = Set(d8, 0xff), first_high = Set(d8, 0xff);
  // Go from the last group to the first, so that the lowest-numbered template that fires is recorded last. A
  // bank is 32 groups, whose template numbers share their high byte.
  for (std::size_t index = groups.size(); index > 0;) {
    const std::size_t bank = (index - 1) / 32;
    V8 number = Set(d8, 8 * index & 255), in_bank = Zero(d8);
    while (index > 32 * bank) {
      const TemplateGroup& group = groups[--index];
      const V8 fired =
          in_two_passes ? Load(d8, fired_members + index * vector_bytes) : windows.fired_in(group);
      const Nibbles members = nibbles_of(fired);
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row)
        retained[row] = Or3(retained[row], look_up(group.recovered[row][0], members.low),
                            look_up(group.recovered[row][1], members.high));
      number = Sub(number, Set(d8, 8));
      const auto none = Eq(fired, Zero(d8));
      in_bank = IfThenElse(none, in_bank, fired);
      first_low = IfThenElse(none, first_low, number);
    }
    const auto none = Eq(in_bank, Zero(d8));
    first_members = IfThenElse(none, first_members, in_bank);
    first_high = IfThenElse(none, first_high, Set(d8, bank));
  }

#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) retained[row] = And(retained[row], cells[row]);
  store_rows(retained, &candidates.columns[first],
             tables.segmenting == Segmenting::by_window ? &candidates.retained[first] : nullptr);
  store_words(Or(first_low, lowest_bits(first_members)), first_high, &candidates.templates[first]);
  StoreMaskBits(d8, Ne(first_members, Zero(d8)),
                reinterpret_cast<std::uint8_t*>(candidates.fired.data()) + first / 8);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
