#pragma once

#include <vector>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Hit `index` of a frame, with 0 for what the frame does not carry.
Hit hit_at(const Frame& frame, std::size_t index);

/// Gathers events into input frames. A frame closes by itself when it has its events, or when the next event
/// would take it past 4 MiB or is of another run; it is then appended to the `out` of that call.
class FrameBuilder {
 public:
  /// Frames get the identity, chamber and hit columns of `header`. Other values of a hit are dropped.
  explicit FrameBuilder(const FrameHeader& header, std::size_t events_per_frame = max_frame_events);

  /// Throws if the event alone is too large for a frame.
  void add(std::int64_t run, std::uint64_t number, std::uint32_t flags, std::span<const Hit> hits,
           Bytes& out);
  /// The same for hits that lie in columns already, which are copied only when the frame closes. All of a
  /// frame's events must then lie in the same `columns`.
  void add(std::int64_t run, std::uint64_t number, std::uint32_t flags,
           const FrameColumns<ReadColumn>& columns, std::span<const RowRange> hits, Bytes& out);
  /// Copies an event's hits, and none of the result tables. The frame being built takes on the chamber, hit
  /// columns and decision of `frame`, after closing if they differ.
  void add(const Frame& frame, std::size_t event, Bytes& out);
  /// Gives the events from now on this FrameHeader::decision. The frame being built closes if it has another.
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
