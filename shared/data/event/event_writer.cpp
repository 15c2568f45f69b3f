#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

EventWriter::EventWriter(const std::string& path, const std::string& segment_path)
    : format_(event_format(path)), file_(path) {
  if (segment_path.empty()) return;
  require_segment_csv(segment_path);
  segments_.emplace(segment_path).write(segment_csv_header);
}

void EventWriter::write(const Frame& frame) {
  if (frame.header.chamber != chamber_.value_or(frame.header.chamber))
    throw Error("cannot write {}: the events are of two chambers, and a file holds one", file_.path());
  chamber_ = frame.header.chamber;
  if (format_ == EventFormat::hits)
    file_.write(frame.bytes);
  else
    write_rows(frame);
  if (!segments_) return;
  text_.clear();
  append_segment_rows(frame, text_);
  segments_->write(text_);
}

void EventWriter::write_rows(const Frame& frame) {
  const auto refuse = [&](const std::string& objection) {
    if (!objection.empty()) throw Error("cannot write {}: {}", file_.path(), objection);
  };
  text_.assign(columns_ ? "" : columns_.emplace(HitCsvColumns::of(frame)).header());
  refuse(objection_to_hit_rows(frame, *columns_));
  if (!segments_) refuse(objection_to_hits_alone(frame));
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    if (frame.wires_of(event).empty())
      ++events_without_rows_;
    else if (!events_.insert(frame.header.run, frame.numbers[event]))
      refuse(objection_to_repeat(frame, event));
    append_hit_rows(frame, event, *columns_, text_);
  }
  file_.write(text_);
}

void EventWriter::commit() {
  if (format_ == EventFormat::csv && !columns_) file_.write(HitCsvColumns().header());
  // A full disk then shows before either file is replaced.
  if (segments_) segments_->flush();
  file_.commit();
  if (segments_) segments_->commit();
}

}  // namespace mdctrig
