#include "mdctrig/retention/scored_hits.hpp"

namespace mdctrig {

std::vector<Count> ScoredHits::at(std::int32_t threshold, std::size_t events) const {
  std::vector<Count> draws(draws_);
  for (std::size_t next = 0;
       const Event& event : std::span(events_).first(std::min(events, events_.size()))) {
    std::uint32_t kept = 0;
    for (; next < event.end; ++next) kept += scores_[next] >= threshold ? 1 : 0;
    draws[event.draw] += {static_cast<double>(event.hits), static_cast<double>(kept)};
  }
  return draws;
}

}  // namespace mdctrig
