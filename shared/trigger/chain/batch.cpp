#include "mdctrig/chain/batch.hpp"

namespace mdctrig {

bool Batch::add(const Frame& frame, std::uint16_t columns) {
  columns &= frame.header.content;
  std::size_t bytes = padded(frame.wires.size_bytes());
  for_each_hit_column(
      [&](auto bit, auto column) { bytes += columns & bit ? padded(column.size_bytes()) : 0; }, frame);
  if (events_ + frame.header.events > batch_events || hits_ + frame.header.hits > batch_hits ||
      column_bytes_ + bytes > batch_column_bytes)
    return false;

  BatchMemory::Slot next{.wires = add_column(std::as_bytes(frame.wires))};
  for_each_hit_column([&](auto bit, auto column,
                          auto& offset) { offset = columns & bit ? add_column(std::as_bytes(column)) : 0; },
                      frame, next.columns);
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    next.hits = frame.wires_of(event).size();
    next.keep_word = keep_words_;
    memory_->slots[events_++] = next;
    keep_words_ += words_for_bits(next.hits);
    next.wires += next.hits * sizeof(Wire);
    for_each_hit_column([&](auto bit, auto column,
                            auto& offset) { offset += columns & bit ? next.hits * sizeof column[0] : 0; },
                        frame, next.columns);
  }
  hits_ += frame.header.hits;
  return true;
}

std::uint32_t Batch::add_column(ByteView column) {
  const std::uint32_t offset = input_bytes();
  std::ranges::copy(column, &memory_->columns[column_bytes_]);
  column_bytes_ += padded(column.size());
  return offset;
}

}  // namespace mdctrig
