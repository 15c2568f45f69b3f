#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/filtered_mark.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

EventWriter::EventWriter(const std::string& path) : format_(event_format(path)), file_(path) {}

void EventWriter::write(const Frame& frame) {
  if (!first_) first_ = frame.header;
  if (frame.header.chamber != first_->chamber)
    throw Error("cannot write {}: the events are of two chambers, and a file holds one", file_.path());
  if (format_ == EventFormat::hits)
    file_.write(frame.bytes);
  else
    write_rows(frame);
}

void EventWriter::write_rows(const Frame& frame) {
  const auto refuse = [&](const std::string& objection) {
    if (!objection.empty()) throw Error("cannot write {}: {}", file_.path(), objection);
  };
  refuse(objection_to_hit_rows(frame, first_->content & content::hit_columns));
  text_.assign(size_ == 0 ? hit_csv_header(first_->content) : "");
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    if (frame.wires_of(event).empty())
      ++events_without_rows_;
    else if (!events_.insert(frame.header.run, frame.numbers[event]))
      refuse(objection_to_repeat(frame, event));
    append_hit_rows(frame, event, text_);
  }
  if (!marked_ && frame.header.hits != 0 && frame.is_filtered()) {
    mark_filtered(file_.descriptor(), size_, text_);
    marked_ = true;
  }
  file_.write(text_);
  size_ += text_.size();
}

void EventWriter::commit() {
  if (format_ == EventFormat::csv && size_ == 0) file_.write(hit_csv_header(0));
  file_.commit();
}

}  // namespace mdctrig
