#include "mdctrig/simulation/overlay.hpp"

#include "mdctrig/io/error.hpp"

namespace mdctrig {

Overlay::Overlay(std::string path, Chamber chamber) : path_(std::move(path)), chamber_(std::move(chamber)) {
  read_block();
}

void Overlay::read_block() {
  constexpr std::size_t block_bytes = 16 << 20;
  offset_ = 0;
  if (whole_file_) return;
  const bool from_start = !reader_;
  if (from_start) reader_.emplace(path_, chamber_);
  block_.clear();
  while (reader_ && block_.size() < block_bytes) {
    if (!reader_->read(block_)) reader_.reset();
  }
  whole_file_ = from_start && !reader_;
  if (!block_.empty()) return;
  if (from_start) throw Error("{}: there is no event to overlay", path_);
  read_block();
}

void Overlay::next(std::vector<Hit>& hits) {
  if (offset_ == block_.size()) read_block();
  const Frame frame = view_frame(ByteView(block_).subspan(offset_));
  for (std::size_t i = frame.hit_begin[event_]; i < frame.hit_begin[event_ + 1]; ++i) {
    const Hit hit = hit_at(frame, i);
    if (!chamber_.has(hit.wire)) {
      throw Error("{}: event {} has a hit on layer {}, wire {}, which {} lacks", path_, frame.numbers[event_],
                  layer_of(hit.wire), number_of(hit.wire), chamber_.describe());
    }
    if (hit.track == 0) hits.push_back({hit.wire, hit.tdc});
  }
  if (++event_ == frame.header.events) {
    event_ = 0;
    offset_ += frame.header.size;
  }
}

}  // namespace mdctrig
