#include "mdctrig/filter/unpacker.hpp"

#include "mdctrig/filter/compact.hpp"

namespace mdctrig {

void Unpacker::unpack(const Rule& rule, const Piece& piece, Bytes& out, FilterStatistics& statistics) {
  if (piece.events == 0) return;
  const Frame& in = *piece.frame;
  const BatchMemory& memory = packer_.memory();
  const std::span segment_begin(&memory.segment_begin[piece.first_slot], piece.events + 1);
  const std::uint32_t segments = segment_begin.back() - segment_begin.front();
  statistics.segments += segments;

  FrameHeader header = in.header;
  header.decision = rule.hash();
  header.content &= content::hit_columns;
  if (forward_ != Forward::hits) header.content |= content::segments;
  if (forward_ == Forward::segments) header.content |= content::hits_omitted;
  header.events = piece.events;
  header.segments = forward_ == Forward::hits ? 0 : segments;
  header.hits = plan(rule.conditions(), piece, statistics);

  const bool is_whole = piece.events == in.header.events;
  FrameDraft draft(header, is_whole ? out : parts_);
  copy_all(in.numbers.subspan(piece.first_event, piece.events), draft.numbers.begin());
  std::copy_n(flags_.begin(), piece.events, draft.flags.begin());
  std::copy_n(hit_begin_.begin(), piece.events + 1, draft.hit_begin.begin());
  for (std::size_t i = 0; i < piece.events; ++i) write_hits(rule.conditions(), piece, i, draft);
  if (forward_ != Forward::hits) write_segments(rule, segment_begin, draft);
  draft.seal();

  if (is_whole || piece.first_event + piece.events < in.header.events) return;
  join_frames(parts_, out);
  parts_.clear();
}

/// Works out each event's flags and the place of its hits in the output. Returns the number of those.
std::uint32_t Unpacker::plan(const Conditions& conditions, const Piece& piece, FilterStatistics& statistics) {
  const Frame& in = *piece.frame;
  hit_begin_[0] = 0;
  for (std::size_t i = 0; i < piece.events; ++i) {
    const std::size_t event = piece.first_event + i;
    const bool unjudged = packer_.memory().unjudged[piece.first_slot + i] != 0;
    const bool passthrough = conditions.passes_through(in.header.run, in.numbers[event]);
    flags_[i] = (in.flags[event] & ~flag::whole) | (unjudged ? flag::unjudged : 0) |
                (passthrough ? flag::passthrough : 0);
    const bool whole = unjudged || passthrough;
    const std::uint32_t hits = in.wires_of(event).size();
    const std::uint32_t kept = whole ? hits : kept_hits(conditions, piece.first_slot + i);
    hit_begin_[i + 1] = hit_begin_[i] + (whole || forward_ != Forward::segments ? kept : 0);

    statistics.events += 1;
    statistics.hits += hits;
    statistics.kept_hits += kept;
    statistics.unjudged += unjudged ? 1 : 0;
    statistics.passthrough += passthrough ? 1 : 0;
  }
  return hit_begin_[piece.events];
}

/// Not counting dead wires, which come after the real hits.
std::uint32_t Unpacker::kept_hits(const Conditions& conditions, std::size_t slot) const {
  const BatchMemory& memory = packer_.memory();
  std::uint32_t kept = memory.kept_begin[slot + 1] - memory.kept_begin[slot];
  if (conditions.dead.empty()) return kept;
  const std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(slot)];
  const std::size_t all = memory.hit_begin[slot + 1] - memory.hit_begin[slot];
  for (std::size_t hit = packer_.origins(slot).size(); hit < all; ++hit)
    kept -= bits[hit / 64] >> hit % 64 & 1;
  return kept;
}

void Unpacker::write_hits(const Conditions& conditions, const Piece& piece, std::size_t i,
                          FrameDraft& draft) {
  const Frame& in = *piece.frame;
  const BatchMemory& memory = packer_.memory();
  const std::size_t slot = piece.first_slot + i;
  const std::size_t from = in.hit_begin[piece.first_event + i];
  const std::size_t to = hit_begin_[i];
  const std::size_t count = hit_begin_[i + 1] - to;
  if (count == 0) return;
  const bool whole = (flags_[i] & flag::whole) != 0;
  std::copy_n(whole ? &in.wires[from] : &memory.kept_wires[memory.kept_begin[slot]], count, &draft.wires[to]);
  if ((in.header.content & content::hit_columns) == 0) return;

  const std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(slot)];
  const bool conditioned = !whole && conditions.changes_hits();
  if (conditioned) {
    kept_origins_.resize(count);
    compact(packer_.origins(slot).data(), packer_.origins(slot).size(), bits, kept_origins_.data());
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

void Unpacker::write_segments(const Rule& rule, std::span<const std::uint32_t> begin,
                              FrameDraft& draft) const {
  const BatchMemory& memory = packer_.memory();
  const std::uint32_t first = begin.front();
  const std::size_t count = draft.header.segments;
  std::ranges::transform(begin, draft.segment_begin.begin(),
                         [&](std::uint32_t offset) { return offset - first; });
  std::copy_n(&memory.segment_windows[first], count, draft.segment_windows.begin());
  std::copy_n(&memory.segment_templates[first], count, draft.segment_templates.begin());
  std::copy_n(&memory.segment_hits[first], count, draft.segment_hits.begin());
  if (rule.conditions().dead.empty()) return;
  for (std::size_t i = 0; i < count; ++i)
    draft.segment_hits[i] &= ~rule.conditioner().dead_cells(draft.segment_windows[i]);
}

}  // namespace mdctrig
