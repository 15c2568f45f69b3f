#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

/// What output frames carry.
enum class Forward { both, hits, segments };

struct FilterStatistics {
  std::uint64_t events = 0;
  std::uint64_t hits = 0;
  std::uint64_t kept_hits = 0;
  std::uint64_t segments = 0;
  std::uint64_t unjudged = 0;
  std::uint64_t passthrough = 0;
  std::chrono::nanoseconds packing{};
  std::chrono::nanoseconds matching{};
  std::chrono::nanoseconds unpacking{};

  FilterStatistics& operator+=(const FilterStatistics& other);
};

/// Turns input frames into output frames through one batch: pack, match, unpack. The daemon and the offline
/// tools all decide here. One thread uses a filter at a time; on a GPU, each filter has a stream of its own.
/// It allocates only while its buffers grow to the size of the traffic.
class Filter {
 public:
  Filter(const Backend& backend, const Chamber& chamber, Forward forward = Forward::both);
  Filter(Filter&&) noexcept;
  ~Filter();

  /// See Batch::pin. It takes sizeof(BatchMemory) bytes.
  bool pin();

  /// Appends to `out` one frame for each of `frames`, which are checked and of the rule's chamber.
  /// Throws only if the device fails.
  FilterStatistics run(const Rule& rule, std::span<const Frame> frames, Bytes& out,
                       const std::function<void()>& before_frame = {});

 private:
  struct Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace mdctrig
