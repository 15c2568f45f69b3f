#include "mdctrig/training/overlapping_backgrounds.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <ranges>
#include <unordered_map>

#include "mdctrig/retention/shared_background.hpp"

namespace mdctrig::train {
namespace {

using Wires = std::vector<Wire>;  // Scrambled and sorted, so that the first few are a random choice.

/// The share of the smaller background, beyond what chance gives, that two events must have in common.
constexpr double least_share = 0.25;
/// Fewer common hits than this can be chance, unless they are nearly all the hits that both events have.
constexpr double fewest_common = 24;
/// About this many wires of each background go into the index.
constexpr std::size_t indexed_wires = 64;

Wires background_of(const Events& events, std::size_t event) {
  Wires wires;
  for (std::size_t hit = events.hit_begin[event]; hit < events.hit_begin[event + 1]; ++hit)
    if (events.labels[hit] == background) wires.push_back(scrambled(events.wires[hit]));
  std::ranges::sort(wires);
  wires.erase(std::ranges::unique(wires).begin(), wires.end());
  return wires;
}

class Overlaps {
 public:
  explicit Overlaps(std::span<const Wires> backgrounds) : backgrounds_(backgrounds) {
    std::vector<std::size_t> sizes;
    for (const Wires& wires : backgrounds) {
      for (const Wire wire : wires) ++events_with_[wire];
      all_hits_ += static_cast<double>(wires.size());
      sizes.push_back(wires.size());
    }
    std::ranges::sort(sizes);
    index_end_ = std::min<std::size_t>(
        0x10000, 0x10000 * indexed_wires / std::max<std::size_t>(sizes[sizes.size() / 4], 1));
  }

  /// Returns the earlier backgrounds that this event's background overlaps. Call it for each event in turn.
  std::vector<std::size_t> earlier_than(std::size_t event) {
    const Wires& wires = backgrounds_[event];
    const std::span indexed(wires.begin(), wires.size() <= indexed_wires
                                               ? wires.end()
                                               : std::ranges::lower_bound(wires, index_end_));
    common_.assign(indexed_sizes_.size(), 0);
    for (const Wire wire : indexed)
      for (const std::uint16_t other : index_[wire]) ++common_[other];

    const double chance = chance_of(wires);
    std::vector<std::size_t> found;
    for (std::size_t other = 0; other < common_.size(); ++other) {
      if (common_[other] < 3) continue;
      const double smaller = std::min<double>(indexed.size(), indexed_sizes_[other]);
      const double expected =
          std::min(smaller, chance * backgrounds_[other].size() * indexed.size() / wires.size());
      // This first test is looser than `overlap`, since the index holds only a part of each background.
      if (common_[other] - expected >= 0.8 * least_share * (smaller - expected) &&
          overlap(wires, backgrounds_[other], chance))
        found.push_back(other);
    }
    if (event < SharedBackground::capacity) {
      for (const Wire wire : indexed) index_[wire].push_back(event);
      indexed_sizes_.push_back(indexed.size());
    }
    return found;
  }

 private:
  /// The chance that a background hit of another event is on one of these wires. Noisy wires make it large.
  double chance_of(const Wires& wires) const {
    double hits = 0;
    for (const Wire wire : wires) hits += events_with_[wire] - 1;
    return hits / std::max(1.0, all_hits_ - static_cast<double>(wires.size()));
  }

  bool overlap(const Wires& a, const Wires& b, double chance_of_a) {
    both_.clear();
    std::ranges::set_intersection(a, b, std::back_inserter(both_));
    const auto [smaller, larger] =
        std::minmax<double>({static_cast<double>(a.size()), static_cast<double>(b.size())});
    const auto common = static_cast<double>(both_.size());
    const double expected = std::min(smaller, chance_of_a * static_cast<double>(b.size()));
    const double excess = common - expected;
    return excess >= fewest_common ? excess >= least_share * (smaller - expected)
                                   : excess >= 2 && common >= 0.75 * larger;
  }

  std::span<const Wires> backgrounds_;
  std::vector<std::uint32_t> events_with_ = std::vector<std::uint32_t>(0x10000);  ///< By wire.
  double all_hits_ = 0;
  std::size_t index_end_ = 0;  ///< The index has the wires below this, and all of a small background.
  std::vector<std::vector<std::uint16_t>> index_{0x10000};  ///< By wire: the backgrounds that have it.
  std::vector<std::uint16_t> indexed_sizes_;                ///< By background.
  std::vector<std::uint16_t> common_;
  Wires both_;
};

}  // namespace

void join_overlapping_backgrounds(const Events& events, int chamber_wires, std::span<std::uint64_t> names) {
  // Events of one name have the same background, so only the first of them is compared.
  std::unordered_map<std::uint64_t, std::size_t> place_of;
  std::vector<std::uint64_t> first_names;
  std::vector<Wires> backgrounds;
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (!place_of.emplace(names[event], backgrounds.size()).second) continue;
    first_names.push_back(names[event]);
    backgrounds.push_back(all_look_alike(events.wires_of(event).size(), chamber_wires)
                              ? Wires()
                              : background_of(events, event));
  }
  if (backgrounds.empty()) return;
  Overlaps overlaps(backgrounds);
  boost::disjoint_sets_with_storage<> groups(backgrounds.size());
  for (std::size_t event = 0; event < backgrounds.size(); ++event)
    for (const std::size_t other : overlaps.earlier_than(event)) groups.union_set(event, other);
  for (std::uint64_t& name : names) name = first_names[groups.find_set(place_of[name])];
}

}  // namespace mdctrig::train
