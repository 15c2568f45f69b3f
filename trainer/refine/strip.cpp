#include "trainer/refine/strip.hpp"

#include <algorithm>
#include <cstring>

#include "trainer/bits.hpp"

namespace mdctrig::train {
namespace {

/// How far apart two columns of one window can be.
constexpr int reach = window_columns - 1;
/// The words of a plane that are scanned together. Each word gives one flag, and the 64 flags fill a word.
constexpr std::size_t block_words = 64;

Patch load(const std::vector<std::uint8_t>& columns, std::size_t first) {
  Patch patch;
  std::memcpy(&patch, &columns[first], sizeof patch);
  return patch;
}

/// A column's eight bits as numbers.
constexpr auto spread = [] {
  std::array<std::array<float, max_rows>, 1 << max_rows> table{};
  for (std::size_t column = 0; column < table.size(); ++column)
    for (int row = 0; row < max_rows; ++row) table[column][row] = column >> row & 1;
  return table;
}();

}  // namespace

Strip::Strip(const Events& events, const Chamber& chamber, int superlayer)
    : hits_(window_columns), signal_(hits_), open_(hits_) {
  const Superlayer shape = chamber.superlayers()[superlayer];
  std::vector<std::uint8_t> cells;
  std::vector<std::array<Label, max_rows>> labels(shape.columns);
  for (std::size_t event = 0; event < events.size(); ++event) {
    cells.assign(shape.columns, 0);
    for (std::size_t hit = events.hit_begin[event]; hit < events.hit_begin[event + 1]; ++hit) {
      if (chamber.layers()[layer_of(events.wires[hit])].superlayer != superlayer) continue;
      const Cell cell = chamber.cell(events.wires[hit]);
      // Hits on one wire are kept or dropped together, and the wire counts as signal if any of them is.
      Label& label = labels[cell.column][cell.row];
      label = cells[cell.column] & bit(cell.row) ? std::min(label, events.labels[hit]) : events.labels[hit];
      cells[cell.column] |= bit(cell.row);
    }
    append_event(cells, labels);
  }

  // The planes hold whole blocks, and the last block ends in empty windows.
  const std::size_t words = (hits_.size() + window_columns) / (64 * block_words) * block_words + block_words;
  for (auto* columns : {&hits_, &signal_, &open_}) {
    columns->resize(64 * words);
    columns->shrink_to_fit();
  }
  planes_.assign(shape.rows, std::vector<std::uint64_t>(words + 1));
  std::uint32_t before = 0;
  for (std::size_t column = 0; column < hits_.size(); ++column) {
    if (column % window_columns == 0) hits_before_.push_back(before);
    before += std::popcount(hits_[column]);
    for (const int row : SetBits(hits_[column])) planes_[row][column / 64] |= bit(column % 64);
  }
}

void Strip::append_event(std::span<const std::uint8_t> hits,
                         std::span<const std::array<Label, max_rows>> labels) {
  const int columns = std::ssize(hits);
  for (int column = -reach; column < columns + reach; ++column) {
    const bool framing = column < 0 || column >= columns;
    const int source = framing ? (column + reach * columns) % columns : column;
    // No window spans a gap of seven columns, so a longer one can be shortened to that.
    if (hits[source] == 0 && load(hits_, hits_.size() - window_columns) >> max_rows == 0) continue;
    hits_.push_back(hits[source]);
    signal_.push_back(0);
    open_.push_back(0);
    for (const int row : SetBits(hits[source])) {
      const Label label = labels_.emplace_back(framing ? ignored : labels[source][row]);
      keepers_.push_back(label == ignored ? 1 : 0);
      if (is_signal(label)) signal_.back() |= bit(row);
      if (label != ignored) open_.back() |= bit(row);
    }
  }
}

std::size_t Strip::index_of(std::uint32_t column, int cell) const {
  const std::size_t address = std::size_t{column} * max_rows + cell;
  const std::size_t word = address / patch_cells;
  return hits_before_[word] +
         std::popcount(load(hits_, word * window_columns) & (bit(address % patch_cells) - 1));
}

float Strip::weight_of(std::uint32_t column, int cell) const {
  return weights_[load(signal_, column) & bit(cell) ? labels_[index_of(column, cell)] : background];
}

Patch Strip::signal_at(std::uint32_t column) const { return load(signal_, column); }

std::span<std::uint32_t> Strip::firings(Patch trigger) {
  firings_.clear();
  if (transposed(trigger) & ~rows_mask(std::ssize(planes_))) return {};
  for (std::size_t first = 0; first + 1 < planes_[0].size(); first += block_words) {
    std::array<std::uint64_t, block_words> fired;
    fired.fill(~std::uint64_t{0});
    for (const int cell : SetBits(trigger)) {
      const std::uint64_t* plane = &planes_[row_in_patch(cell)][first];
      const int column = column_in_patch(cell);
      for (std::size_t i = 0; i < block_words; ++i)
        fired[i] &= plane[i] >> column | plane[i + 1] << 1 << (63 - column);
    }
    // Which words have a firing is unpredictable, so the loop collects flags instead of branching.
    std::uint64_t any = 0;
    for (std::size_t i = 0; i < block_words; ++i) any |= std::uint64_t{fired[i] != 0} << i;
    while (any != 0) {
      const int i = std::countr_zero(any);
      firings_.push_back(64 * (first + i) + std::countr_zero(fired[i]));
      fired[i] &= fired[i] - 1;
      any &= any - (fired[i] == 0 ? 1 : 0);
    }
  }
  return firings_;
}

std::span<const std::uint32_t> Strip::open_firings(Patch trigger) {
  const std::span<std::uint32_t> all = firings(trigger);
  std::size_t count = 0;
  for (const std::uint32_t column : all) {
    all[count] = column;
    count += load(open_, column) != 0 ? 1 : 0;
  }
  return all.first(count);
}

void Strip::count(Patch trigger, Patch recovery, int change) {
  for (const std::uint32_t column : firings(trigger)) {
    const Patch hits = load(hits_, column);
    const std::size_t first = index_of(column, 0);
    Patch open = load(open_, column) & ~recovery;
    for (const int cell : SetBits(hits & recovery)) {
      std::uint16_t& keepers = keepers_[first + std::popcount(hits & (bit(cell) - 1))];
      keepers += change;
      open |= Patch{keepers == 0} << cell;
    }
    std::memcpy(&open_[column], &open, sizeof open);
  }
}

void Strip::recovery_gains(Patch trigger, RecoveryGains& gains) {
  // First, the weight of the open hits by the set of columns in which the firings see them.
  gains = {};
  const auto fired = open_firings(trigger);
  for (std::size_t i = 0; i < fired.size(); ++i) {
    const int shared_columns =
        i == 0 ? 0 : window_columns - std::min<std::uint32_t>(fired[i] - fired[i - 1], window_columns);
    for (const int cell : SetBits(load(open_, fired[i]) & shifted(~Patch{0}, shared_columns))) {
      const std::uint32_t column = fired[i] + column_in_patch(cell);
      unsigned seen_in = bit(column_in_patch(cell));
      for (std::size_t j = i + 1; j < fired.size() && fired[j] <= column; ++j)
        seen_in |= bit(column - fired[j]);
      gains[seen_in][row_in_patch(cell)] += weight_of(fired[i], cell);
    }
  }
  // Summed over the subsets of some columns, those weights give what a recovery without these columns misses.
  for (int column = 0; column < window_columns; ++column)
    for (std::size_t set = bit(column); set < gains.size(); set = (set + 1) | bit(column))
      for (int row = 0; row < max_rows; ++row) gains[set][row] += gains[set ^ bit(column)][row];
  std::ranges::reverse(gains);
  const auto total = gains.front();
  for (auto& missed : gains)
    for (int row = 0; row < max_rows; ++row) missed[row] = total[row] - missed[row];
}

void Strip::extension_gains(Patch trigger, ExtensionGains& gains) {
  gains = {};
  for (const std::uint32_t column : open_firings(trigger)) {
    std::array<float, patch_cells> hit;
    for (int i = 0; i < window_columns; ++i) std::ranges::copy(spread[hits_[column + i]], &hit[i * max_rows]);
    for (const int cell : SetBits(load(open_, column))) {
      const float weight = weight_of(column, cell);
      for (int added = 0; added < patch_cells; ++added) gains[cell][added] += weight * hit[added];
    }
  }
}

std::vector<Strip::Loss> Strip::losses() const {
  std::vector<Loss> losses;
  for (std::uint32_t column = 0; column < hits_.size(); column += window_columns)
    for (const int cell : SetBits(load(open_, column) & load(signal_, column)))
      losses.push_back({column + column_in_patch(cell), row_in_patch(cell), weight_of(column, cell)});
  return losses;
}

}  // namespace mdctrig::train
