#include "mdctrig/simulation/overlay.hpp"

#include <utility>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

Overlay::Overlay(std::string path, Chamber chamber, int events_at_a_time, ReadOptions reading)
    : path_(std::move(path)),
      chamber_(std::move(chamber)),
      events_at_a_time_(events_at_a_time),
      reading_(std::move(reading)) {
  read_block();
  columns_ = view_frame(block_).header.content & content::measured;
}

bool Overlay::read_block() {
  constexpr std::size_t block_bytes = 16 << 20;
  offset_ = 0;
  if (whole_file_) return false;
  const bool from_start = !reader_;
  if (from_start) reader_.emplace(path_, chamber_, reading_);
  block_.clear();
  while (reader_ && block_.size() < block_bytes) {
    if (!reader_->read(block_)) reader_.reset();
  }
  whole_file_ = from_start && !reader_;
  if (!block_.empty()) return !from_start;
  if (from_start) throw Error("{}: there is no event to overlay", path_);
  return read_block();
}

void Overlay::next(std::vector<Hit>& hits) {
  hits.clear();
  bool started_again = false;
  for (int taken = 0; taken < events_at_a_time_; ++taken) {
    if (offset_ == block_.size() && !read_block()) {
      if (std::exchange(started_again, true))
        throw Error("{} has only {} of the {} events that --background asks for", path_, taken,
                    events_at_a_time_);
      hits.clear();
      taken = 0;
    }
    append_event(hits);
  }
}

void Overlay::append_event(std::vector<Hit>& hits) {
  const Frame frame = view_frame(ByteView(block_).subspan(offset_));
  if (!frame.has(columns_))
    throw Error("{}: event {} lacks a column that the first has ({})", path_, frame.numbers[event_],
                hit_column_names(columns_));
  for (std::size_t i = frame.hit_begin[event_]; i < frame.hit_begin[event_ + 1]; ++i) {
    const Hit hit = hit_at(frame, i);
    if (!chamber_.has(hit.wire)) {
      throw Error("{}: event {} has a hit on layer {}, wire {}, which {} lacks", path_, frame.numbers[event_],
                  layer_of(hit.wire), number_of(hit.wire), chamber_.describe());
    }
    if (hit.track == 0) hits.push_back({.wire = hit.wire, .tdc = hit.tdc, .adc = hit.adc});
  }
  if (++event_ == frame.header.events) {
    event_ = 0;
    offset_ += frame.header.size;
  }
}

}  // namespace mdctrig
