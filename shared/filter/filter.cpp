#include "mdctrig/filter/filter.hpp"

#include <utility>

#include "mdctrig/filter/unpacker.hpp"

namespace mdctrig {

FilterStatistics& FilterStatistics::operator+=(const FilterStatistics& other) {
  events += other.events;
  hits += other.hits;
  kept_hits += other.kept_hits;
  segments += other.segments;
  unjudged += other.unjudged;
  passthrough += other.passthrough;
  packing += other.packing;
  matching += other.matching;
  unpacking += other.unpacking;
  return *this;
}

struct Filter::Stages {
  Stages(std::unique_ptr<Batch> batch, Forward forward)
      : batch(std::move(batch)), unpacker(packer, forward) {}

  std::unique_ptr<Batch> batch;
  Packer packer{*batch};
  Unpacker unpacker;
};

Filter::Filter(const Backend& backend, const Chamber& chamber, Forward forward)
    : stages_(std::make_unique<Stages>(backend.make_batch(chamber), forward)) {}
Filter::Filter(Filter&&) noexcept = default;
Filter::~Filter() = default;

bool Filter::pin() { return stages_->batch->pin(); }

FilterStatistics Filter::run(const Rule& rule, std::span<const Frame> frames, Bytes& out,
                             const std::function<void()>& before_frame) {
  auto& [batch, packer, unpacker] = *stages_;
  FilterStatistics statistics;
  auto lap = [last = std::chrono::steady_clock::now()]() mutable {
    const auto start = std::exchange(last, std::chrono::steady_clock::now());
    return last - start;
  };
  for (std::size_t next_event = 0; !frames.empty();) {
    packer.pack(rule, frames, next_event);
    statistics.packing += lap();
    for (std::size_t begin = 0, end = 0; begin < batch->events(); begin = end) {
      end = rule.matcher().match(*batch, begin);
      statistics.matching += lap();
      for (const Piece& piece : packer.pieces()) {
        const Piece part = piece.within(begin, end);
        if (before_frame && part.events != 0 && part.first_event + part.events == part.frame->header.events)
          before_frame();
        unpacker.unpack(rule, part, out, statistics);
      }
      statistics.unpacking += lap();
    }
  }
  return statistics;
}

}  // namespace mdctrig
