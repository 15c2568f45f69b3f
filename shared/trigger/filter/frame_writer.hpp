#pragma once

#include <array>

#include "mdctrig/filter/decisions.hpp"
#include "mdctrig/filter/forward.hpp"
#include "mdctrig/filter/rule.hpp"
#include "mdctrig/filter/statistics.hpp"
#include "mdctrig/filter/track_stage.hpp"
#include "mdctrig/menu/menu_stage.hpp"

namespace mdctrig {

/// The end of the emit stage, and the only writer of output: compacts every column once, from the input
/// frame straight into the output frame.
class FrameWriter {
 public:
  FrameWriter(Compactor compact, Forward forward) : compact_(compact), forward_(forward) {
    if (forward.needs_tracks()) track_stage_.emplace(compact);
  }

  /// Appends the output for `in`, whose events are those of `decisions` from `slot` on. Without decisions,
  /// all go on whole and unjudged. Throws unless the rule and the writer agree on whether there are tracks
  /// and lines.
  void write(const Rule& rule, const Frame& in, const Decisions* decisions, std::size_t slot, Bytes& out,
             FilterStatistics& statistics);

 private:
  /// The same as `write`, but for the menu: no event is rejected, and the frame has these tables.
  void write_tables(Forward tables, const Rule& rule, const Frame& in, const Decisions* decisions,
                    std::size_t slot, Bytes& out, FilterStatistics& statistics);
  void plan(const Conditions& conditions, const Frame& in, const Decisions* decisions, std::size_t slot,
            FilterStatistics& statistics);

  Compactor compact_;
  Forward forward_;
  std::optional<TrackStage> track_stage_;
  MenuStage menu_stage_;
  Bytes undecided_;  ///< The frame that the menu decides on.

  // The plan for the frame being written.
  std::array<std::uint32_t, max_frame_events> flags_{};
  std::array<std::uint32_t, max_frame_events + 1> hit_begin_{};
  Buffer<std::uint64_t> forwarded_;  ///< A bit for each hit of the frame.
};

}  // namespace mdctrig
