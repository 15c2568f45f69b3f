#include "mdctrig/chain/conditions.hpp"

#include <algorithm>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

bool Conditions::masks(Wire wire) const {
  return std::ranges::binary_search(noisy, wire) || std::ranges::binary_search(dead, wire);
}

std::vector<Mask> Conditions::dead_cells_by_window(const Chamber& chamber) const {
  std::vector<Mask> cells(dead.empty() ? 0 : chamber.superlayers().size() * max_wires);
  for (const Wire wire : dead) {
    const auto [superlayer, row, column] = chamber.cell(wire);
    const int columns = chamber.superlayers()[superlayer].columns;
    for (int offset = 0; offset < window_columns; ++offset)
      cells[make_window(superlayer, (column + columns - offset) % columns)] |= cell_bit(row, offset);
  }
  return cells;
}

bool Conditions::passes_through(std::int64_t run, std::uint64_t event) const {
  // A hash, because event numbers that come in strides would all share a remainder.
  const std::array name{static_cast<std::uint64_t>(run), event};
  return prescale != 0 && mdctrig::hash(std::as_bytes(std::span(name))) % prescale == 0;
}

std::uint64_t Conditions::hash() const {
  std::vector<std::int64_t> values{tdc_min, tdc_max, prescale, std::ssize(noisy)};
  values.append_range(noisy);
  values.append_range(dead);
  return mdctrig::hash(std::as_bytes(std::span(values)));
}

std::string Conditions::describe() const {
  const Conditions none;
  std::string text = fmt::format("{} noisy and {} dead wires", noisy.size(), dead.size());
  if (tdc_min != none.tdc_min) text += fmt::format(", tdc from {}", tdc_min);
  if (tdc_max != none.tdc_max) text += fmt::format(", tdc up to {}", tdc_max);
  if (prescale != 0) text += fmt::format(", 1 event in {} unfiltered", prescale);
  if (field_tesla) text += fmt::format(", a field of {} T", *field_tesla);
  if (drift) text += ", a drift relation";
  return text;
}

}  // namespace mdctrig
