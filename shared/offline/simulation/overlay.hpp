#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

/// Recorded background: the events of a file in order, a fixed number at a time, over and over.
///
/// Every pass makes the same sets, and leaves out the events that fill none. So two simulated events share
/// all of their background or none, and a sample can be split by it.
class Overlay {
 public:
  /// Throws if the file has no event.
  Overlay(std::string path, Chamber chamber, int events_at_a_time,
          ReadOptions reading = {.reads_truth = true});

  /// The measured columns that the file has.
  std::uint16_t columns() const { return columns_; }

  /// Replaces `hits` with those of the next set of events, but for any labelled as signal. Throws for a wire
  /// that the chamber lacks, and if the file has too few events for a set.
  void next(std::vector<Hit>& hits);

 private:
  /// False if it had to start again at the top of the file.
  bool read_block();
  void append_event(std::vector<Hit>& hits);

  std::string path_;
  Chamber chamber_;
  int events_at_a_time_;
  ReadOptions reading_;
  std::uint16_t columns_ = 0;
  std::optional<EventReader> reader_;
  bool whole_file_ = false;  ///< The block holds it all, and is never read again.
  Bytes block_;
  std::size_t offset_ = 0;  ///< Of the current frame in the block.
  std::size_t event_ = 0;
};

}  // namespace mdctrig
