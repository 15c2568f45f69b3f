#include "mdctrig/filter/track_stage.hpp"

#include <algorithm>

namespace mdctrig {

TrackStage::TrackStage(Compactor compact) : compact_(compact) {
  tracks_.reserve(max_frame_events * tracker_limit::tracks);
  found_track_.reserve(max_event_hits(0));
}

void TrackStage::find(const TrackerSetup& setup, const Frame& in, const Decisions* decisions,
                      std::size_t slot, FilterStatistics& statistics) {
  tracks_.clear();
  found_track_.clear();
  for (std::size_t event = 0; event < in.header.events; ++event, ++slot) {
    const bool judged = decisions != nullptr && decisions->judged(slot);
    const bool past_limit =
        judged && !find_in_event(setup, in, event, decisions->keep_bits(slot), decisions->kept_hits(slot));
    outcomes_[event] = past_limit ? outcome::past_limit : outcome::accepted;
    track_begin_[event + 1] = tracks_.size();
    kept_begin_[event + 1] = found_track_.size();
    statistics.past_limit += past_limit ? 1 : 0;
  }
  statistics.tracks += tracks_.size();
  statistics.timed_tracks += std::ranges::count(tracks_, 1, &FoundTrack::timed);
}

bool TrackStage::find_in_event(const TrackerSetup& setup, const Frame& in, std::size_t event,
                               const std::uint64_t* keep, std::size_t kept) {
  found_track_.resize(found_track_.size() + kept);
  const std::span found_track = std::span(found_track_).last(kept);
  if (kept > tracker_limit::hits) {
    std::ranges::fill(found_track, 0);
    return false;
  }
  const auto kept_of = [&]<class T>(std::span<const T> column, std::vector<T>& room) -> std::span<const T> {
    if (column.empty() || kept == 0) return {};
    compact_(std::as_bytes(column.subspan(in.hit_begin[event], in.wires_of(event).size())), sizeof(T), keep,
             std::as_writable_bytes(std::span(room).first(kept)));
    return std::span(room).first(kept);
  };
  const std::optional tracks =
      tracker_.find(setup, kept_of(in.wires, wires_), kept_of(in.tdc, tdc_), found_track);
  if (tracks) tracks_.append_range(*tracks);
  return tracks.has_value();
}

void TrackStage::write(const Decisions* decisions, std::size_t slot, FrameDraft& draft) const {
  const std::size_t events = draft.header.events;
  std::copy_n(outcomes_.begin(), events, draft.outcome.begin());
  std::copy_n(track_begin_.begin(), events + 1, draft.track_begin.begin());
  for_each_track_column(
      draft, [&](auto column, auto member) { std::ranges::transform(tracks_, column.begin(), member); });

  for (std::size_t event = 0; event < events; ++event, ++slot) {
    const std::uint8_t* of_kept = found_track_.data() + kept_begin_[event];
    const std::span hits = draft.found_track.subspan(draft.hit_begin[event],
                                                     draft.hit_begin[event + 1] - draft.hit_begin[event]);
    if (draft.flags[event] & flag::unjudged) {
      std::ranges::fill(hits, 0);
    } else if (draft.flags[event] &
               flag::passthrough) {  // The event also has the hits that the chain dropped.
      const std::uint64_t* keep = decisions->keep_bits(slot);
      for (std::size_t hit = 0; hit < hits.size(); ++hit)
        hits[hit] = keep[hit / 64] >> hit % 64 & 1 ? *of_kept++ : 0;
    } else {
      std::copy_n(of_kept, hits.size(), hits.begin());
    }
  }
}

}  // namespace mdctrig
