#include "mdctrig/training/levels.hpp"

#include <algorithm>
#include <cmath>

namespace mdctrig::train {
namespace {

std::ptrdiff_t background_hits(const Events& events, std::size_t event) {
  return std::count(events.labels.begin() + events.hit_begin[event],
                    events.labels.begin() + events.hit_begin[event + 1], background);
}

}  // namespace

double usual_background(const Events& events) {
  std::vector<std::ptrdiff_t> counts;
  for (std::size_t event = 0; event < events.size(); ++event)
    if (const auto count = background_hits(events, event); count > 0) counts.push_back(count);
  if (counts.empty()) return 1;
  const auto median = counts.begin() + (counts.size() - 1) / 2;
  std::ranges::nth_element(counts, median);
  return *median;
}

std::vector<int> background_levels(const Events& events, double usual) {
  std::vector<int> levels(events.size());
  for (std::size_t event = 0; event < events.size(); ++event)
    levels[event] = static_cast<int>(std::lround(background_hits(events, event) / usual));
  return levels;
}

}  // namespace mdctrig::train
