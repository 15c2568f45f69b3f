#include "mdctrig/event/frame_builder.hpp"

#include <algorithm>
#include <cassert>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

Hit hit_at(const Frame& frame, std::size_t index) {
  Hit hit{frame.wires[index]};
  for_each_hit_column(
      [&](auto bit, auto column, auto& value) {
        if (frame.has(bit)) value = column[index];
      },
      frame, hit);
  return hit;
}

FrameBuilder::FrameBuilder(const FrameHeader& header, std::size_t events_per_frame)
    : header_(header), events_per_frame_(std::clamp<std::size_t>(events_per_frame, 1, max_frame_events)) {
  header_.content &= content::hit_columns;
  for (const TableInfo& table : table_infos) header_.rows(table.table) = 0;
}

void FrameBuilder::add(std::int64_t run, std::uint64_t number, std::uint32_t flags, std::span<const Hit> hits,
                       Bytes& out) {
  open_event(run, number, flags, hits.size(), out);
  const auto extend = [&]<class T>(std::vector<T>& column, T Hit::* value) {
    column.resize(header_.hits);
    std::ranges::transform(hits, column.end() - std::ssize(hits), value);
  };
  extend(columns_.wires, &Hit::wire);
  for_each_hit_column(
      [&](auto bit, auto& column, auto member) {
        if (header_.content & bit) extend(column, member);
      },
      columns_, hit_members);
  close_event(out);
}

void FrameBuilder::add(const Frame& frame, std::size_t event, Bytes& out) {
  const std::uint16_t kept_content = frame.header.content & (content::hit_columns | content::hits_omitted);
  if (header_.content != kept_content || header_.chamber != frame.header.chamber) flush(out);
  header_.content = kept_content;
  header_.chamber = frame.header.chamber;
  header_.has_unknown_columns |= frame.header.has_unknown_columns;
  set_decision(frame.header.decision, out);

  open_event(frame.header.run, frame.numbers[event], frame.flags[event], frame.wires_of(event).size(), out);
  const auto extend = [&](auto /*bit*/, auto values, auto& column) {
    if (!values.empty())
      column.insert(column.end(), values.data() + frame.hit_begin[event],
                    values.data() + frame.hit_begin[event + 1]);
  };
  extend(0, frame.wires, columns_.wires);
  for_each_hit_column(extend, frame, columns_);
  close_event(out);
}

void FrameBuilder::add(std::int64_t run, std::uint64_t number, std::uint32_t flags,
                       const FrameColumns<ReadColumn>& columns, std::span<const RowRange> hits, Bytes& out) {
  std::size_t count = 0;
  for (const RowRange range : hits) count += range.size();
  open_event(run, number, flags, count, out);
  lent_ = columns;
  lent_hits_.append_range(hits);
  close_event(out);
}

void FrameBuilder::set_decision(std::uint64_t decision, Bytes& out) {
  if (decision != header_.decision) flush(out);
  header_.decision = decision;
}

void FrameBuilder::open_event(std::int64_t run, std::uint64_t number, std::uint32_t flags, std::size_t hits,
                              Bytes& out) {
  const auto fits = [&] {
    FrameHeader grown = header_;
    grown.events += 1;
    grown.hits += std::min(hits, max_input_frame_bytes);
    return frame_size(grown) <= max_input_frame_bytes;
  };
  if (run != header_.run || !fits()) flush(out);
  if (!fits()) throw Error("event {} has {} hits, too many for a frame of 4 MiB", number, hits);
  header_.run = run;
  header_.events += 1;
  header_.hits += hits;
  if (columns_.hit_begin.empty()) columns_.hit_begin.push_back(0);
  columns_.numbers.push_back(number);
  columns_.flags.push_back(flags);
  columns_.hit_begin.push_back(header_.hits);
}

void FrameBuilder::close_event(Bytes& out) {
  if (header_.events == events_per_frame_) flush(out);
}

void FrameBuilder::flush(Bytes& out) {
  if (header_.events == 0) return;
  FrameDraft frame(header_, out);
  for_each_column(
      [&](const ColumnInfo& column, auto& own, auto lent, auto to) {
        auto next = std::ranges::copy(own, to.begin()).out;
        if (own.size() < header_.length_of(column))
          for (const auto [begin, end] : lent_hits_)
            next = std::ranges::copy(lent.subspan(begin, end - begin), next).out;
        assert(next == to.end());
        own.clear();
      },
      columns_, lent_, frame);
  lent_hits_.clear();
  frame.seal();
  header_.events = header_.hits = 0;
}

}  // namespace mdctrig
