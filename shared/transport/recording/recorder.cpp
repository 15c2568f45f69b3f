#include "mdctrig/recording/recorder.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

Recorder::Recorder(const RecorderOptions& options, const FrameVisitor& stored) : options_(options) {
  const bool had_events = std::filesystem::is_regular_file(options.events);
  NumberSet in_events;
  options.results.require_csv();
  if (!options.events.empty()) {
    events_as_csv_ = event_format(options.events) == EventFormat::csv;
    const auto found = [&](const FrameHeader& frame) {
      if (!chamber_) chamber_ = frame.chamber;
      in_events.insert(frame.source, frame.sequence);
      stored(frame);
    };
    sinks_.push_back((events_as_csv_ ? open_hit_csv_sink : open_frame_sink)(options.events, options.appending,
                                                                            found, notes_));
  }
  // A frame that the event file lacks will be sent again, perhaps decided by another library. So the frame's
  // rows must be removed from the result tables.
  const auto lacking = [&](const FrameHeader& frame) {
    return had_events && frame.source != 0 && !in_events.contains(frame.source, frame.sequence);
  };
  // The result tables are written before the event file. Once the event file has a frame, a resent copy is
  // dropped, and missing result rows could never be added.
  for (const TableInfo& table : table_infos)
    if (const std::string& path = options.results[table.table]; !path.empty())
      sinks_.insert(sinks_.begin(),
                    open_result_csv_sink(table.table, path, options.appending, lacking, notes_));
}

std::optional<Objection> Recorder::objection(const Frame& frame) {
  if (frame.header.chamber != chamber_.value_or(frame.header.chamber))
    return Objection{
        fmt::format("the frame is of another chamber ({:016x}) than the receiver's file ({:016x})",
                    frame.header.chamber, *chamber_)};
  if (events_as_csv_ && options_.results.content() == 0)
    if (std::string reason = objection_to_hits_alone(frame); !reason.empty()) return Objection{reason};
  for (const auto& sink : sinks_)
    if (auto objection = sink->objection(frame, repeated_)) return objection;
  return {};
}

std::optional<Objection> Recorder::add(const Frame& frame) {
  if (sinks_.empty()) return {};
  repeated_.assign(frame.header.events, false);
  if (auto why = objection(frame)) {
    if (options_.rejected.empty()) return why;
    if (!rejected_)
      rejected_ = open_frame_sink(options_.rejected, options_.appending, [](const FrameHeader&) {}, notes_);
    rejected_->add(frame, repeated_);
    rejected_->commit();
    rejected_->settle(true);
    why->reason += "; it is kept in " + options_.rejected;
    return why;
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
    for (const auto& sink : sinks_) sink->checkpoint();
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
