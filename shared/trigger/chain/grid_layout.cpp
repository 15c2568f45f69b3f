#include "mdctrig/chain/grid_layout.hpp"

#include <algorithm>

#include "mdctrig/chain/batch.hpp"
#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

GridLayout::GridLayout(const Chamber& chamber, int granule) {
  const int used = chamber.window_count() + window_columns * static_cast<int>(chamber.superlayers().size());
  windows.resize(round_up(used, granule));
  starts.resize(words_for_bits(windows.size()));
  for (int position = 0; const Superlayer& superlayer : chamber.superlayers()) {
    superlayers.push_back({position, superlayer.columns});
    for (int column = 0; column < superlayer.columns; ++column, ++position) {
      windows[position] = make_window(static_cast<int>(superlayers.size()) - 1, column);
      starts[position / 64] |= std::uint64_t{1} << position % 64;
    }
    for (int column = 0; column < window_columns; ++column, ++position)
      windows[position] = windows[position - superlayer.columns];
    rows = std::max(rows, superlayer.rows);
  }
}

}  // namespace mdctrig
