#include "mdctrig/table_reading/cell_index.hpp"

#include <cassert>
#include <cstring>

#include "mdctrig/io/vector_targets.hpp"
#include "mdctrig/table_reading/array_values.hpp"

#define HWY_TARGET_INCLUDE "mdctrig/table_reading/cell_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mdctrig::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Notes where each cell starts.
void find_cells(std::string_view text, char separator, CellIndex& index) {
  std::uint64_t* starts = index.starts.data();
  *starts++ = 0;
  std::size_t line_ending_bytes = 0;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    std::uint64_t separators = 0;
    std::uint64_t endings = 0;
    const hn::CappedTag<std::uint8_t, 64> d;
    const auto bits_of = [&](auto mask) HWY_ATTR {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
      return bits;
    };
    for (std::size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      const auto bytes = hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(text.data()) + at + lane);
      separators |= bits_of(hn::Eq(bytes, hn::Set(d, separator))) << lane;
      endings |= bits_of(hn::Or(hn::Eq(bytes, hn::Set(d, '\n')), hn::Eq(bytes, hn::Set(d, '\r')))) << lane;
    }
    const std::uint64_t in_text = ~std::uint64_t{0} >> (64 - std::min<std::size_t>(64, text.size() - at));
    line_ending_bytes += std::popcount(endings & in_text);
    std::uint64_t ends = (separators | endings) & in_text;
    const int count = std::popcount(ends);
    // Eight at a time, even past the last cell: a loop of the exact length would end in a mispredicted
    // branch.
    for (int done = 0; done < count; done += 8) {
#pragma GCC unroll 8
      for (int cell = done; cell < done + 8; ++cell, ends &= ends - 1)
        starts[cell] = at + std::countr_zero(ends) + 1;
    }
    starts += count;
  }
  index.cells = starts - index.starts.data() - 1;
  index.line_ending_bytes = line_ending_bytes;
}

/// Parses the first eight bytes of each cell as an integer, with one cell in each 64-bit lane.
void read_integers(std::string_view text, CellIndex& index) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const hn::ScalableTag<std::uint64_t> d;
  const hn::Repartition<std::uint16_t, decltype(d)> d16;
  const hn::Repartition<std::uint32_t, decltype(d)> d32;
  const auto all = [&](std::uint64_t value) HWY_ATTR { return hn::Set(d, value); };
  auto* const words = reinterpret_cast<std::uint64_t*>(index.integers.data());
  const std::uint64_t* const starts = index.starts.data();
  const std::size_t cells = index.cells;
#pragma GCC unroll 4
  for (std::size_t cell = 0; cell < cells; ++cell)
    std::memcpy(words + cell, text.data() + starts[cell], sizeof *words);
  for (std::size_t cell = 0; cell < cells; cell += hn::Lanes(d)) {
    const auto word = hn::LoadU(d, words + cell);
    const auto length =
        hn::Sub(hn::Sub(hn::LoadU(d, starts + cell + 1), hn::LoadU(d, starts + cell)), all(1));
    const auto negative = hn::Eq(hn::And(word, all(0xff)), all('-'));
    // The sign becomes a leading zero, and the last digit moves to the top byte.
    const auto unsigned_word = hn::Xor(word, hn::IfThenElseZero(negative, all('-' ^ '0')));
    const auto digits = hn::Shl(hn::Xor(unsigned_word, all('0' * each_byte)),
                                hn::And(hn::ShiftLeft<3>(hn::Sub(all(8), length)), all(63)));
    const auto above_9 =
        hn::And(hn::Or(hn::Add(digits, all((0x80 - 10) * each_byte)), digits), all(0x80 * each_byte));
    const auto not_1_to_8_long = hn::ShiftRight<3>(hn::Sub(length, all(1)));

    const auto pairs = hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, digits), hn::Set(d16, 10 << 8 | 1)));
    const auto fours = hn::ShiftRight<16>(hn::Mul(hn::BitCast(d32, pairs), hn::Set(d32, 100 << 16 | 1)));
    const auto value =
        hn::Add(hn::MulEven(fours, hn::Set(d32, 10'000)), hn::ShiftRight<32>(hn::BitCast(d, fours)));

    const auto bare_sign_or_minus_zero = hn::And(negative, hn::Eq(value, all(0)));
    const auto is_plain =
        hn::AndNot(bare_sign_or_minus_zero, hn::Eq(hn::Or(above_9, not_1_to_8_long), all(0)));
    hn::StoreU(
        hn::IfThenElse(is_plain, hn::IfThenElse(negative, hn::Sub(all(0), value), value), all(unusual_cell)),
        d, words + cell);
  }
}

void scan_cells(std::string_view text, char separator, CellIndex& index) {
  find_cells(text, separator, index);
  read_integers(text, index);
}

}  // namespace mdctrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mdctrig {

HWY_EXPORT(scan_cells);

void CellIndex::scan(std::string_view text, char separator) {
  assert(text.size() <= max_text_bytes);
  HWY_DYNAMIC_DISPATCH(scan_cells)(text, separator, *this);
}

}  // namespace mdctrig
#endif
