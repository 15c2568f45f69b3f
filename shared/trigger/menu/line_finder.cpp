#include "mdctrig/menu/line_finder.hpp"

#include <algorithm>
#include <ranges>

#include "mdctrig/tracking/helix.hpp"
#include "mdctrig/tracking/limits.hpp"

namespace mdctrig {
namespace {

constexpr std::size_t block_size = Expression::Block().size();

/// The lines for which `test` is true, as bits.
std::uint64_t lines_where(std::span<const MenuLine> lines, auto test) {
  std::uint64_t bits = 0;
  for (const auto [index, one] : std::views::enumerate(lines)) bits |= std::uint64_t{test(one)} << index;
  return bits;
}

/// The cosine and sine of an angle from -π to π, by their series, since hosts' maths libraries differ.
std::pair<double, double> direction_of(double angle) {
  double cosine = 1;
  double sine = 1;
  for (int power = 18; power > 0; power -= 2) {
    cosine = 1 - cosine * angle * angle * (1.0 / (power * (power - 1)));
    sine = 1 - sine * angle * angle * (1.0 / (power * (power + 1)));
  }
  return {cosine, sine * angle};
}

}  // namespace

void LineFinder::find(std::span<const MenuLine> lines, const Frame& frame, std::span<std::uint64_t> held) {
  test_tracks(lines, frame);
  test_pairs(lines, frame);

  std::array<std::uint64_t, tracker_limit::tracks + 1>
      asking_for{};  // By a number of tracks, the lines that ask for it.
  for (const auto [index, one] : std::views::enumerate(lines))
    asking_for[one.at_least] |= std::uint64_t{1} << index;
  const std::size_t most_asked = std::ranges::max(lines, {}, &MenuLine::at_least).at_least;
  const std::uint64_t without_pair = lines_where(lines, [](const MenuLine& one) { return !one.pair; });

  std::uint32_t flags = 0;
  const auto flags_suit = [&](const MenuLine& one) { return one.flags == 0 || (one.flags & flags) != 0; };
  std::uint64_t flagged = lines_where(lines, flags_suit);
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    // Entry n has the lines that at least n of the tracks so far have met.
    std::array<std::uint64_t, tracker_limit::tracks + 1> reached;
    std::fill_n(reached.begin(), most_asked + 1, 0);
    reached[0] = ~std::uint64_t{0};
    for (std::size_t row = frame.track_begin[event]; row < frame.track_begin[event + 1]; ++row)
      for (std::size_t count = most_asked; count > 0; --count)
        reached[count] |= reached[count - 1] & met_by_track_[row];
    std::uint64_t enough = 0;
    for (std::size_t count = 0; count <= most_asked; ++count) enough |= reached[count] & asking_for[count];

    if (std::exchange(flags, frame.flags[event]) != frame.flags[event])
      flagged = lines_where(lines, flags_suit);
    held[event] = enough & (without_pair | met_by_pair_[event]) & flagged;
  }
}

void LineFinder::test_tracks(std::span<const MenuLine> lines, const Frame& frame) {
  const std::size_t tracks = frame.header.rows(Table::tracks);
  met_by_track_.assign(tracks, lines_where(lines, [](const MenuLine& one) { return !one.track; }));
  for (std::size_t first = 0; first < tracks; first += block_size) {
    const std::size_t count = std::min(block_size, tracks - first);
    auto block = variables_.begin();
    for_each_track_column(frame, [&](auto column, auto /*member*/) {
      std::ranges::copy(column.subspan(first, count), block++->begin());
    });
    for (const auto [index, one] : std::views::enumerate(lines))
      if (one.track)
        one.track->mark(variables_, std::uint64_t{1} << index,
                        std::span(met_by_track_).subspan(first, count));
  }
}

void LineFinder::test_pairs(std::span<const MenuLine> lines, const Frame& frame) {
  met_by_pair_.assign(frame.header.events, 0);
  const std::uint64_t with_pair =
      lines_where(lines, [](const MenuLine& one) { return one.pair.has_value(); });
  if (with_pair == 0) return;
  momenta_.clear();
  for (const auto [pt, phi, slope] :
       std::views::zip(frame.track_pt_mev, frame.track_phi_rad, frame.track_tan_lambda)) {
    const auto [cosine, sine] = direction_of(phi);
    const float length = std::sqrt(1 + slope * slope);
    momenta_.push_back({static_cast<float>(cosine) / length, static_cast<float>(sine) / length,
                        slope / length, pt * length});
  }
  for (std::uint32_t event = 0; event < frame.header.events; ++event)
    for (std::uint32_t second = frame.track_begin[event]; second < frame.track_begin[event + 1]; ++second)
      for (std::uint32_t first = frame.track_begin[event]; first < second; ++first) {
        if ((met_by_track_[first] & met_by_track_[second] & with_pair) == 0) continue;
        pairs_.push_back({event, first, second});
        if (pairs_.size() == block_size) test_pair_block(lines, frame);
      }
  test_pair_block(lines, frame);
}

void LineFinder::test_pair_block(std::span<const MenuLine> lines, const Frame& frame) {
  enum : std::size_t { charge, mass_mev, opening_rad, delta_z0_mm };  // As in `pair_variables`.
  using tracking::square;
  for (const auto [i, pair] : std::views::enumerate(pairs_)) {
    const Momentum a = momenta_[pair.first];
    const Momentum b = momenta_[pair.second];
    // These are the sine and cosine of half the opening angle, which stay exact when that is near 0 or π.
    const float sine = std::sqrt(square(a.x - b.x) + square(a.y - b.y) + square(a.z - b.z)) / 2;
    const float cosine = std::sqrt(square(a.x + b.x) + square(a.y + b.y) + square(a.z + b.z)) / 2;
    variables_[charge][i] =
        static_cast<float>(frame.track_charge[pair.first] + frame.track_charge[pair.second]);
    variables_[mass_mev][i] = 2 * sine * std::sqrt(a.size * b.size);
    variables_[opening_rad][i] = 2 * tracking::angle_of(cosine, sine);
    variables_[delta_z0_mm][i] = std::abs(frame.track_z0_mm[pair.first] - frame.track_z0_mm[pair.second]);
  }
  std::array<std::uint64_t, block_size> met{};
  for (const auto [index, one] : std::views::enumerate(lines))
    if (one.pair) one.pair->mark(variables_, std::uint64_t{1} << index, std::span(met).first(pairs_.size()));
  for (const auto [pair, bits] : std::views::zip(pairs_, met))
    met_by_pair_[pair.event] |= bits & met_by_track_[pair.first] & met_by_track_[pair.second];
  pairs_.clear();
}

}  // namespace mdctrig
