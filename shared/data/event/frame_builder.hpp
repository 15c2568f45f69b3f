#pragma once

#include <vector>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Returns hit `index` of a frame. Values whose columns the frame lacks are 0.
Hit hit_at(const Frame& frame, std::size_t index);

/// Gathers events into input frames. A frame closes when it has `events_per_frame` events, or when the next
/// event would take it past 4 MiB or belongs to another run. The call that closes a frame appends the frame
/// to its `out` argument.
class FrameBuilder {
 public:
  /// Frames get the identity, chamber and hit columns of `header`. Other values of a hit are dropped.
  explicit FrameBuilder(const FrameHeader& header, std::size_t events_per_frame = max_frame_events);

  /// Throws if the event alone is too large for a frame.
  void add(std::int64_t run, std::uint64_t number, std::uint32_t flags, std::span<const Hit> hits,
           Bytes& out);
  /// Adds an event whose hits are already in columns. The hits are copied only when the frame closes, so all
  /// events of one frame must refer to the same `columns`.
  void add(std::int64_t run, std::uint64_t number, std::uint32_t flags,
           const FrameColumns<ReadColumn>& columns, std::span<const RowRange> hits, Bytes& out);
  /// Copies an event and its hits from `frame`, without the result tables. If `frame` has another chamber,
  /// other hit columns or another decision than the frame being built, that frame is closed first.
  void add(const Frame& frame, std::size_t event, Bytes& out);
  /// Sets FrameHeader::decision for the events added from now on. If the value changes, the frame being built
  /// is closed first.
  void set_decision(std::uint64_t decision, Bytes& out);
  /// Closes the frame being built, unless it is empty.
  void flush(Bytes& out);

 private:
  template <class T>
  using Column = std::vector<T>;
  void open_event(std::int64_t run, std::uint64_t number, std::uint32_t flags, std::size_t hits, Bytes& out);
  void close_event(Bytes& out);

  FrameHeader header_;
  std::size_t events_per_frame_;
  FrameColumns<Column> columns_;
  FrameColumns<ReadColumn> lent_;
  std::vector<RowRange> lent_hits_;
};

}  // namespace mdctrig
