#pragma once

#include <cstdint>

#include "mdctrig/chain/batch_memory.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Up to 1024 events in memory that a backend can reach, with that backend's working space. One thread uses a
/// batch at a time. To use more cores or CUDA streams, make more batches.
class Batch {
 public:
  virtual ~Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// Faults in all pages of `memory()` and locks them in RAM. Returns false if the operating system refuses
  /// the lock; the batch still works.
  virtual bool pin() = 0;

  void clear() { events_ = hits_ = column_bytes_ = keep_words_ = 0; }
  /// Appends a frame's events, with their wires and the hit columns named by the content bits `columns`. If
  /// the events do not fit, returns false and changes nothing.
  [[nodiscard]] bool add(const Frame& frame, std::uint16_t columns);

  std::size_t events() const { return events_; }
  /// The number of keep bits in use: one for each hit, plus the padding to a whole word after each event.
  std::size_t keep_bits() const { return 64 * keep_words_; }
  /// The bytes at the start of the memory that hold the input.
  std::size_t input_bytes() const { return offsetof(BatchMemory, columns) + column_bytes_; }
  BatchMemory& memory() { return *memory_; }
  const BatchMemory& memory() const { return *memory_; }

 protected:
  Batch() = default;
  void adopt(void* memory) { memory_ = static_cast<BatchMemory*>(memory); }

 private:
  std::uint32_t add_column(ByteView column);

  BatchMemory* memory_ = nullptr;
  std::size_t events_ = 0;
  std::size_t hits_ = 0;
  std::size_t column_bytes_ = 0;
  std::size_t keep_words_ = 0;
};

}  // namespace mdctrig
