#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace mdctrig {

/// The events for which a menu's line held, and those of them that its prescale accepted.
struct LineCount {
  std::uint64_t held = 0;
  std::uint64_t accepted = 0;
};

struct FilterStatistics {
  std::uint64_t events = 0;
  std::uint64_t hits = 0;
  std::uint64_t kept_hits = 0;    ///< With all hits of the events that go on whole.
  std::uint64_t spared_hits = 0;  ///< Those of them that the chain dropped and the prescale passed.
  std::uint64_t segments = 0;
  std::uint64_t tracks = 0;
  std::uint64_t timed_tracks = 0;  ///< The tracks whose fit used drift times.

  // Events.
  std::uint64_t unjudged = 0;
  std::uint64_t lacking_columns = 0;  ///< Unjudged because the library needs a column that they lack.
  std::uint64_t passthrough = 0;
  std::uint64_t rejected = 0;
  std::uint64_t past_limit = 0;     ///< Past a limit of the tracker.
  std::uint64_t untimed = 0;        ///< Without tdc, so that the conditions' time window did not apply.
  std::uint64_t range_checked = 0;  ///< A sample, whose tdc and adc were compared with the library's ranges.
  std::uint64_t out_of_range = 0;   ///< Those of the sample that were far from them.
  std::vector<LineCount> lines = {};  ///< In the order of the menu.

  std::chrono::nanoseconds packing{};    ///< From frames into the batch.
  std::chrono::nanoseconds matching{};   ///< The backend's stages.
  std::chrono::nanoseconds tracking{};   ///< Finding and fitting tracks.
  std::chrono::nanoseconds unpacking{};  ///< From keep bits and segments into frames.

  FilterStatistics& operator+=(const FilterStatistics& other) {
    using Self = FilterStatistics;
    for (const auto count :
         {&Self::events, &Self::hits, &Self::kept_hits, &Self::spared_hits, &Self::segments, &Self::tracks,
          &Self::timed_tracks, &Self::past_limit, &Self::unjudged, &Self::lacking_columns, &Self::passthrough,
          &Self::rejected, &Self::untimed, &Self::range_checked, &Self::out_of_range})
      this->*count += other.*count;
    for (const auto time : {&Self::packing, &Self::matching, &Self::tracking, &Self::unpacking})
      this->*time += other.*time;
    if (lines.size() < other.lines.size()) lines.resize(other.lines.size());
    for (std::size_t i = 0; i < other.lines.size(); ++i)
      lines[i] = {lines[i].held + other.lines[i].held, lines[i].accepted + other.lines[i].accepted};
    return *this;
  }
};

}  // namespace mdctrig
