#pragma once

#include <algorithm>
#include <vector>

#include "mdctrig/chain/verdict.hpp"
#include "mdctrig/io/bytes.hpp"
#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// The scores of one kind of hit, such as a sample's signal. They tell what any threshold would keep, without
/// another run of the chain.
class ScoredHits {
 public:
  /// Adds one event. Only the hits whose index passes `is_wanted` are included.
  template <class IsWanted>
  void add(std::uint32_t draw, std::span<const Verdict> verdicts, IsWanted is_wanted) {
    Event event{draw, 0, scores_.size()};
    scores_.resize(event.end + verdicts.size());
    for (std::size_t hit = 0; hit < verdicts.size(); ++hit) {  // Branches would be mispredicted.
      const int wanted = is_wanted(hit) ? 1 : 0;
      scores_[event.end] = verdicts[hit].score;
      event.hits += wanted;
      event.end += verdicts[hit].fate == Fate::kept || verdicts[hit].fate == Fate::network ? wanted : 0;
    }
    scores_.resize(event.end);
    events_.push_back(event);
    draws_ = std::max(draws_, draw + 1);
  }

  /// For each draw, the number of hits and the number that `threshold` keeps. Only the first `events` events
  /// are counted.
  std::vector<Count> at(std::int32_t threshold, std::size_t events = SIZE_MAX) const;
  std::size_t events() const { return events_.size(); }

 private:
  struct Event {
    std::uint32_t draw;
    std::uint32_t hits;
    /// The end of the event's scores in `scores_`. Hits dropped before the network have no score.
    std::size_t end;
  };
  std::vector<Event> events_;
  Buffer<std::int32_t> scores_;
  std::uint32_t draws_ = 0;
};

}  // namespace mdctrig
