#include "mdctrig/stream/recorder.hpp"

#include <algorithm>
#include <utility>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

Recorder::Recorder(const RecorderOptions& options, const FrameVisitor& stored) : options_(options) {
  // Segments go first: after a kill between the two, a frame found in the event file is not taken again.
  if (!options.segments.empty())
    sinks_.push_back(open_segment_csv_sink(options.segments, options.appending, notes_));
  if (options.events.empty()) return;
  events_as_csv_ = event_format(options.events) == EventFormat::csv;
  const auto found = [&](const FrameHeader& frame) {
    if (!chamber_) chamber_ = frame.chamber;
    stored(frame);
  };
  sinks_.push_back((events_as_csv_ ? open_hit_csv_sink : open_frame_sink)(options.events, options.appending,
                                                                          found, notes_));
}

std::string Recorder::objection(const Frame& frame) {
  if (frame.header.chamber != chamber_.value_or(frame.header.chamber))
    return fmt::format("the frame is of another chamber ({:016x}) than the receiver's file ({:016x})",
                       frame.header.chamber, *chamber_);
  if (frame.has(content::hits_omitted) && events_as_csv_ && options_.segments.empty()) {
    // From the first frame on, it is a setting, and rejecting every frame would lose them all.
    if (!chamber_)
      throw Error("{}: the daemon forwards segments only, which need --segments or a .hits file",
                  options_.events);
    return "the frame has segments only, and the receiver stores hits only";
  }
  for (const auto& sink : sinks_) {
    if (std::string objection = sink->objection(frame, repeated_); !objection.empty()) return objection;
  }
  return {};
}

std::string Recorder::add(const Frame& frame) {
  if (sinks_.empty()) return {};
  repeated_.assign(frame.header.events, false);
  if (std::string why = objection(frame); !why.empty()) {
    if (options_.rejected.empty()) return why;
    if (!rejected_)
      rejected_ = open_frame_sink(options_.rejected, options_.appending, [](const FrameHeader&) {}, notes_);
    rejected_->add(frame, repeated_);
    rejected_->commit();
    rejected_->settle(true);
    return why + "; it is kept in " + options_.rejected;
  }
  for (const auto& sink : sinks_) sink->add(frame, repeated_);
  chamber_ = frame.header.chamber;
  has_pending_ = true;
  for (std::size_t event = 0; events_as_csv_ && event < frame.header.events; ++event) {
    repeated_events_ += repeated_[event] ? 1 : 0;
    events_without_rows_ += frame.wires_of(event).empty() ? 1 : 0;
  }
  return {};
}

void Recorder::commit() {
  if (!std::exchange(has_pending_, false)) return;
  try {
    for (const auto& sink : sinks_) sink->commit();
  } catch (...) {
    for (const auto& sink : sinks_) sink->settle(false);
    throw;
  }
  for (const auto& sink : sinks_) sink->settle(true);
}

void Recorder::finish() {
  for (const auto& sink : sinks_) sink->finish();
}

}  // namespace mdctrig
