#include "mdctrig/link/sequence_tracker.hpp"

#include <algorithm>
#include <utility>

namespace mdctrig::link {

std::size_t SequenceSet::find(std::uint64_t number) const {
  return std::ranges::lower_bound(runs_, number, {}, &Run::last) - runs_.begin();
}

void SequenceSet::add_run(std::size_t index, Run run) {
  runs_.insert(runs_.begin() + index, run);
  if (runs_.size() > max_runs) runs_.erase(runs_.begin());
}

bool SequenceSet::contains(std::uint64_t number) const {
  const std::size_t index = find(number);
  return index < runs_.size() && runs_[index].first <= number;
}

void SequenceSet::insert(std::uint64_t number) {
  const std::size_t above = find(number);
  if (above < runs_.size() && runs_[above].first <= number) return;
  const bool joins_below = above > 0 && runs_[above - 1].last + 1 == number;
  const bool joins_above = above < runs_.size() && runs_[above].first - 1 == number;
  if (joins_below && joins_above) {
    runs_[above - 1].last = runs_[above].last;
    runs_.erase(runs_.begin() + above);
  } else if (joins_below) {
    runs_[above - 1].last = number;
  } else if (joins_above) {
    runs_[above].first = number;
  } else {
    add_run(above, {number, number});
  }
}

void SequenceSet::erase(std::uint64_t number) {
  const std::size_t index = find(number);
  if (index == runs_.size() || runs_[index].first > number) return;
  Run& run = runs_[index];
  if (run.first == run.last) {
    runs_.erase(runs_.begin() + index);
  } else if (run.first == number) {
    ++run.first;
  } else if (const std::uint64_t last = std::exchange(run.last, number - 1); last != number) {
    add_run(index + 1, {number + 1, last});
  }
}

void SequenceSet::forget_below(std::uint64_t number) {
  runs_.erase(runs_.begin(), runs_.begin() + find(number));
}

SequenceTracker::Source& SequenceTracker::hear(std::uint64_t source, Time now) {
  auto entry = sources_.find(source);
  if (entry == sources_.end()) {
    // The table grows only here, so this is the only place that must expire entries.
    std::erase_if(sources_, [&](const auto& old) { return now >= old.second.heard + expiry; });
    if (sources_.size() == max_sources) {
      sources_.erase(
          std::ranges::min_element(sources_, {}, [](const auto& old) { return old.second.heard; }));
    }
    entry = sources_.try_emplace(source).first;
  }
  entry->second.heard = now;
  return entry->second;
}

SequenceTracker::Arrival SequenceTracker::admit(const FrameHeader& header, Time now) {
  if (header.source == 0) return Arrival::fresh;
  Source& source = hear(header.source, now);
  // A frame cannot be answered before it is sent, so `lowest_pending` counts only up to the frame's own
  // number.
  if (const std::uint64_t lowest = std::min(header.lowest_pending, header.sequence);
      lowest > source.lowest_pending) {
    source.lowest_pending = lowest;
    source.done.forget_below(lowest);
  }
  if (header.sequence < source.lowest_pending || source.done.contains(header.sequence)) return Arrival::done;
  if (source.in_progress.contains(header.sequence)) return Arrival::in_progress;
  source.in_progress.insert(header.sequence);
  return Arrival::fresh;
}

void SequenceTracker::finish(std::uint64_t source, std::uint64_t sequence, bool done) {
  const auto entry = sources_.find(source);
  if (entry == sources_.end()) return;
  entry->second.in_progress.erase(sequence);
  if (done) entry->second.done.insert(sequence);
}

std::uint64_t SequenceTracker::expected(const FrameHeader& header, Time now) {
  if (header.source == 0) return header.sequence;
  Source& source = hear(header.source, now);
  return std::exchange(source.next, std::max(source.next, header.sequence + 1));
}

}  // namespace mdctrig::link
