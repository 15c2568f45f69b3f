#include "mdctrig/filter/filter.hpp"

#include <algorithm>

#include "mdctrig/filter/compact.hpp"
#include "mdctrig/io/error.hpp"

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

/// A frame nearly always goes through the batch in one piece. One that does not (dead wires outgrew the hit
/// space, or a pass ran out of segment space) is written piece by piece, and the pieces are joined.
class Filter::Stages {
 public:
  Stages(std::unique_ptr<Batch> batch, Forward forward) : batch_(std::move(batch)), forward_(forward) {
    pieces_.reserve(batch_events);
  }

  bool pin() { return batch_->pin(); }

  FilterStatistics run(const Rule& rule, std::span<const Frame> frames, Bytes& out) {
    rule_ = &rule;
    statistics_ = {};
    auto last = std::chrono::steady_clock::now();
    const auto lap = [&] {
      const auto start = std::exchange(last, std::chrono::steady_clock::now());
      return last - start;
    };

    for (std::size_t next_event = 0; !frames.empty();) {
      pack(frames, next_event);
      statistics_.packing += lap();
      for (std::size_t begin = 0, end = 0; begin < batch_->events(); begin = end) {
        end = rule.matcher().match(*batch_, begin);
        statistics_.matching += lap();
        for (const Piece& piece : pieces_) unpack(piece.within(begin, end), out);
        statistics_.unpacking += lap();
      }
    }
    return statistics_;
  }

 private:
  /// Consecutive events of one frame, and the slots that they have in the batch.
  struct Piece {
    const Frame* frame;
    std::size_t first_event;
    std::size_t first_slot;
    std::size_t events;

    Piece within(std::size_t begin_slot, std::size_t end_slot) const {
      const std::size_t begin = std::clamp(begin_slot, first_slot, first_slot + events);
      const std::size_t end = std::clamp(end_slot, first_slot, first_slot + events);
      return {frame, first_event + begin - first_slot, begin, end - begin};
    }
  };

  /// Fills the batch from `next_event` of the first frame on, and drops the frames that it finishes.
  void pack(std::span<const Frame>& frames, std::size_t& next_event) {
    batch_->clear();
    pieces_.clear();
    origins_.clear();
    for (; !frames.empty(); frames = frames.subspan(1), next_event = 0) {
      const Frame& frame = frames.front();
      const std::size_t slot = batch_->events();
      const std::size_t events = rule_->conditions().changes_hits() ? pack_conditioned(frame, next_event)
                                                                    : pack_plain(frame, next_event);
      pieces_.push_back({&frame, next_event, slot, events});
      next_event += events;
      if (next_event < frame.header.events) return;
    }
  }

  std::size_t pack_plain(const Frame& frame, std::size_t first) {
    const std::span begin = frame.hit_begin.subspan(first);
    std::size_t events = begin.size() - 1;
    if (batch_->events() > 0 && !batch_->fits(events, begin.back() - begin.front())) return 0;
    // Only a stored output frame can be too large for an empty batch.
    while (!batch_->fits(events, begin[events] - begin.front())) --events;
    if (events == 0) refuse(frame, first);
    batch_->add(begin.first(events + 1), frame.wires);
    return events;
  }

  std::size_t pack_conditioned(const Frame& frame, std::size_t first) {
    if (batch_->events() > 0 && !batch_->fits(frame.header.events, frame.header.hits)) return 0;
    std::size_t event = first;
    for (; event < frame.header.events; ++event) {
      rule_->conditioner().apply(frame, event, conditioned_);
      if (!batch_->fits(1, conditioned_.wires.size())) break;
      origin_begin_[batch_->events()] = origins_.size();
      origins_.resize(origins_.size() + conditioned_.origins.size());
      std::ranges::copy_backward(conditioned_.origins, origins_.end());
      batch_->add(conditioned_.wires);
      origin_begin_[batch_->events()] = origins_.size();
    }
    if (batch_->events() == 0) refuse(frame, first);
    return event - first;
  }

  [[noreturn]] static void refuse(const Frame& frame, std::size_t event) {
    throw Error("event {} has too many hits for a frame of 4 MiB", frame.numbers[event]);
  }

  void unpack(const Piece& piece, Bytes& out) {
    if (piece.events == 0) return;
    if (piece.events == piece.frame->header.events) return write(piece, out);
    write(piece, parts_);
    if (piece.first_event + piece.events < piece.frame->header.events) return;
    join_frames(parts_, out);
    parts_.clear();
  }

  /// Appends a piece's results to `out`, as a frame.
  void write(const Piece& piece, Bytes& out) {
    const Frame& in = *piece.frame;
    const BatchMemory& memory = batch_->memory();
    const std::span segment_begin(&memory.segment_begin[piece.first_slot], piece.events + 1);
    const std::uint32_t segments = segment_begin.back() - segment_begin.front();
    statistics_.segments += segments;

    FrameHeader header = in.header;
    header.decision = rule_->hash();
    header.content &= content::hit_columns;
    if (forward_ != Forward::hits) header.content |= content::segments;
    if (forward_ == Forward::segments) header.content |= content::hits_omitted;
    header.events = piece.events;
    header.segments = forward_ == Forward::hits ? 0 : segments;
    header.hits = plan(piece);

    FrameDraft draft(header, out);
    copy_all(in.numbers.subspan(piece.first_event, piece.events), draft.numbers.begin());
    std::copy_n(flags_.begin(), piece.events, draft.flags.begin());
    std::copy_n(hit_begin_.begin(), piece.events + 1, draft.hit_begin.begin());
    for (std::size_t i = 0; i < piece.events; ++i) write_hits(piece, i, draft);
    if (forward_ != Forward::hits) write_segments(segment_begin, draft);
    draft.seal();
  }

  /// Works out each event's flags and the place of its hits in the output. Returns the number of those.
  std::uint32_t plan(const Piece& piece) {
    const Frame& in = *piece.frame;
    hit_begin_[0] = 0;
    for (std::size_t i = 0; i < piece.events; ++i) {
      const std::size_t event = piece.first_event + i;
      const bool unjudged = batch_->memory().unjudged[piece.first_slot + i] != 0;
      const bool passthrough = rule_->conditions().passes_through(in.header.run, in.numbers[event]);
      flags_[i] = (in.flags[event] & ~flag::whole) | (unjudged ? flag::unjudged : 0) |
                  (passthrough ? flag::passthrough : 0);
      const bool whole = unjudged || passthrough;
      const std::uint32_t hits = in.wires_of(event).size();
      const std::uint32_t kept = whole ? hits : kept_hits(piece.first_slot + i);
      hit_begin_[i + 1] = hit_begin_[i] + (whole || forward_ != Forward::segments ? kept : 0);

      statistics_.events += 1;
      statistics_.hits += hits;
      statistics_.kept_hits += kept;
      statistics_.unjudged += unjudged ? 1 : 0;
      statistics_.passthrough += passthrough ? 1 : 0;
    }
    return hit_begin_[piece.events];
  }

  /// Not counting dead wires, which come after the real hits.
  std::uint32_t kept_hits(std::size_t slot) const {
    const BatchMemory& memory = batch_->memory();
    std::uint32_t kept = memory.kept_begin[slot + 1] - memory.kept_begin[slot];
    if (rule_->conditions().dead.empty()) return kept;
    const std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(slot)];
    const std::size_t all = memory.hit_begin[slot + 1] - memory.hit_begin[slot];
    for (std::size_t hit = origins_of(slot).size(); hit < all; ++hit) kept -= bits[hit / 64] >> hit % 64 & 1;
    return kept;
  }

  std::span<const std::uint32_t> origins_of(std::size_t slot) const {
    return std::span(origins_).subspan(origin_begin_[slot], origin_begin_[slot + 1] - origin_begin_[slot]);
  }

  void write_hits(const Piece& piece, std::size_t i, FrameDraft& draft) {
    const Frame& in = *piece.frame;
    const BatchMemory& memory = batch_->memory();
    const std::size_t slot = piece.first_slot + i;
    const std::size_t from = in.hit_begin[piece.first_event + i];
    const std::size_t to = hit_begin_[i];
    const std::size_t count = hit_begin_[i + 1] - to;
    if (count == 0) return;
    const bool whole = (flags_[i] & flag::whole) != 0;
    std::copy_n(whole ? &in.wires[from] : &memory.kept_wires[memory.kept_begin[slot]], count,
                &draft.wires[to]);
    if ((in.header.content & content::hit_columns) == 0) return;

    const std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(slot)];
    const bool conditioned = !whole && rule_->conditions().changes_hits();
    if (conditioned) {
      kept_origins_.resize(count);
      compact(origins_of(slot).data(), origins_of(slot).size(), bits, kept_origins_.data());
    }
    for_each_hit_column(
        [&](auto bit, auto source, auto target) {
          if (!in.has(bit)) return;
          if (whole)
            std::copy_n(&source[from], count, &target[to]);
          else if (conditioned)
            std::ranges::transform(kept_origins_, &target[to],
                                   [&](std::uint32_t origin) { return source[origin]; });
          else
            compact(&source[from], in.wires_of(piece.first_event + i).size(), bits, &target[to]);
        },
        in, draft);
  }

  void write_segments(std::span<const std::uint32_t> begin, FrameDraft& draft) const {
    const BatchMemory& memory = batch_->memory();
    const std::uint32_t first = begin.front();
    const std::size_t count = draft.header.segments;
    std::ranges::transform(begin, draft.segment_begin.begin(),
                           [&](std::uint32_t offset) { return offset - first; });
    std::copy_n(&memory.segment_windows[first], count, draft.segment_windows.begin());
    std::copy_n(&memory.segment_templates[first], count, draft.segment_templates.begin());
    std::copy_n(&memory.segment_hits[first], count, draft.segment_hits.begin());
    if (rule_->conditions().dead.empty()) return;
    for (std::size_t i = 0; i < count; ++i)
      draft.segment_hits[i] &= ~rule_->conditioner().dead_cells(draft.segment_windows[i]);
  }

  std::unique_ptr<Batch> batch_;
  Forward forward_;
  const Rule* rule_ = nullptr;
  FilterStatistics statistics_;
  std::vector<Piece> pieces_;
  Bytes parts_;

  // Under conditions: for each real hit in the batch, its index in its frame.
  ConditionedEvent conditioned_;
  Buffer<std::uint32_t> origins_;
  Buffer<std::uint32_t> kept_origins_;
  std::array<std::uint32_t, batch_events + 1> origin_begin_{};

  // Of the piece being written.
  std::array<std::uint32_t, batch_events> flags_{};
  std::array<std::uint32_t, batch_events + 1> hit_begin_{};
};

Filter::Filter(const Backend& backend, const Chamber& chamber, Forward forward)
    : stages_(std::make_unique<Stages>(backend.make_batch(chamber), forward)) {}
Filter::Filter(Filter&&) noexcept = default;
Filter::~Filter() = default;

bool Filter::pin() { return stages_->pin(); }

FilterStatistics Filter::run(const Rule& rule, std::span<const Frame> frames, Bytes& out) {
  return stages_->run(rule, frames, out);
}

}  // namespace mdctrig
