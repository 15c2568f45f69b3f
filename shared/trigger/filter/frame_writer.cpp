#include "mdctrig/filter/frame_writer.hpp"

#include <algorithm>
#include <ranges>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

/// Lays `count` bits into `bits` from `first` on, where all after `first` in that word are 0, and stay so
/// after the last. `word(i)` gives the i-th 64 of them.
template <class Word>
void append_bits(std::uint64_t* bits, std::size_t first, std::size_t count, Word word) {
  std::uint64_t* to = bits + first / 64;
  const unsigned shift = first % 64;
  std::uint64_t carried = *to;
  for (std::size_t i = 0; i < words_for_bits(count); ++i) {
    const std::uint64_t next = word(i);
    *to++ = carried | next << shift;
    carried = next >> 1 >> (63 - shift);  // In two steps, since a shift by 64 is undefined.
  }
  *to = carried;
}

void write_segments(const Decisions::Segments& segments, std::size_t slot, FrameDraft& draft) {
  const std::uint32_t first = segments.begin[slot];
  for (std::size_t event = 0; event <= draft.header.events; ++event)
    draft.segment_begin[event] = segments.begin[slot + event] - first;
  std::copy_n(segments.windows + first, draft.header.segments, draft.segment_windows.begin());
  std::copy_n(segments.templates + first, draft.header.segments, draft.segment_templates.begin());
  std::copy_n(segments.hits + first, draft.header.segments, draft.segment_hits.begin());
}

}  // namespace

void FrameWriter::write(const Rule& rule, const Frame& in, const Decisions* decisions, std::size_t slot,
                        Bytes& out, FilterStatistics& statistics) {
  if (rule.tracking().has_value() != track_stage_.has_value() ||
      rule.menu().empty() == forward_.has(Table::lines))
    throw Error("for tracks or a menu, make the Filter with the Rule's forward()");
  if (rule.menu().empty()) return write_tables(forward_, rule, in, decisions, slot, out, statistics);

  undecided_.clear();
  write_tables(Forward::both.with(content::tracks), rule, in, decisions, slot, undecided_, statistics);
  const Frame decided = menu_stage_.decide(rule.menu(), view_frame(undecided_), forward_.content(), out);
  statistics.rejected += std::ranges::count(decided.outcome, outcome::rejected);
  statistics.lines.resize(rule.menu().lines.size());
  for (const auto [line, accepted] : std::views::zip(decided.line_index, decided.line_accepted)) {
    statistics.lines[line].held += 1;
    statistics.lines[line].accepted += accepted;
  }
}

void FrameWriter::write_tables(Forward tables, const Rule& rule, const Frame& in, const Decisions* decisions,
                               std::size_t slot, Bytes& out, FilterStatistics& statistics) {
  const std::size_t events = in.header.events;
  if (track_stage_) {
    const auto start = std::chrono::steady_clock::now();
    track_stage_->find(*rule.tracking(), in, decisions, slot, statistics);
    statistics.tracking += std::chrono::steady_clock::now() - start;
  }
  plan(rule.conditions(), in, decisions, slot, statistics);
  const std::uint32_t segments =
      decisions == nullptr ? 0
                           : decisions->segments().begin[slot + events] - decisions->segments().begin[slot];
  statistics.segments += segments;

  FrameHeader header = in.header;
  header.decision = rule.hash();
  header.content = (in.header.content & (content::measured | content::truth)) | tables.content();
  header.hits = hit_begin_[events];
  header.segments = tables.has(Table::segments) ? segments : 0;
  header.later_rows = {};
  if (track_stage_) header.rows(Table::tracks) = track_stage_->tracks().size();

  FrameDraft draft(header, out);
  std::ranges::copy(in.numbers, draft.numbers.begin());
  std::copy_n(flags_.begin(), events, draft.flags.begin());
  std::copy_n(hit_begin_.begin(), events + 1, draft.hit_begin.begin());
  const auto compact = [&](std::uint16_t bit, auto column, auto kept) {
    if (!kept.empty() && (bit & content::columns_of(ColumnKind::result)) == 0)
      compact_(std::as_bytes(column), sizeof column[0], forwarded_.data(), std::as_writable_bytes(kept));
  };
  compact(0, in.wires, draft.wires);
  for_each_hit_column(compact, in, draft);
  if (header.segments == 0)
    std::ranges::fill(draft.segment_begin, 0);
  else
    write_segments(decisions->segments(), slot, draft);
  if (track_stage_) track_stage_->write(decisions, slot, draft);
  draft.seal();
}

/// Works out each event's flags, which hits are forwarded, and where each event's will start.
void FrameWriter::plan(const Conditions& conditions, const Frame& in, const Decisions* decisions,
                       std::size_t slot, FilterStatistics& statistics) {
  forwarded_.resize(words_for_bits(in.header.hits) + 2);
  forwarded_[0] = 0;
  for (std::size_t event = 0; event < in.header.events; ++event, ++slot) {
    const bool unjudged = decisions == nullptr || !decisions->judged(slot);
    const bool passthrough = conditions.passes_through(in.header.run, in.numbers[event]);
    flags_[event] = (in.flags[event] & ~flag::whole) | (unjudged ? flag::unjudged : 0) |
                    (passthrough ? flag::passthrough : 0);

    const std::size_t hits = in.wires_of(event).size();
    const bool whole = unjudged || passthrough;
    const bool omitted = !whole && !forward_.has(Table::hits);
    const std::uint32_t kept = whole ? hits : decisions->kept_hits(slot);
    hit_begin_[event + 1] = hit_begin_[event] + (omitted ? 0 : kept);

    const auto append = [&](auto word) { append_bits(forwarded_.data(), in.hit_begin[event], hits, word); };
    if (whole || omitted)
      append([&](std::size_t word) { return whole ? low_bits(hits - 64 * word) : 0; });
    else
      append([keep = decisions->keep_bits(slot)](std::size_t word) { return keep[word]; });

    statistics.kept_hits += kept;
    statistics.spared_hits += passthrough && !unjudged ? hits - decisions->kept_hits(slot) : 0;
    statistics.unjudged += unjudged ? 1 : 0;
    statistics.passthrough += passthrough ? 1 : 0;
  }
  statistics.events += in.header.events;
  statistics.hits += in.header.hits;
}

}  // namespace mdctrig
