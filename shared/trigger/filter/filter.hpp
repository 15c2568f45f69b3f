#pragma once

#include <functional>
#include <memory>

#include "mdctrig/filter/choose_backend.hpp"
#include "mdctrig/filter/frame_writer.hpp"
#include "mdctrig/filter/range_check.hpp"

namespace mdctrig {

/// Turns input frames into output frames, through one batch and a rule's chain. The daemon and the offline
/// tools all decide here. One thread uses a filter at a time; on a GPU, each filter has a stream of its own.
/// It allocates only while its buffers grow to the size of the traffic, and for a batch that overflows.
class Filter {
 public:
  Filter(const Backend& backend, const Chamber& chamber, Forward forward = Forward::both)
      : grid_hash_(chamber.grid_hash()),
        batch_(backend.make_batch(chamber)),
        writer_(backend.compactor(), forward) {}

  /// See Batch::pin. It takes sizeof(BatchMemory) bytes.
  bool pin() { return batch_->pin(); }

  /// Appends to `out` one frame for each of `frames`, which are checked and of the rule's chamber.
  /// `before_frame` may first append something else, such as a link's header. Throws if the device fails, if
  /// the rule is for another chamber, or on a frame with more hits than any input may have.
  FilterStatistics run(const Rule& rule, std::span<const Frame> frames, Bytes& out,
                       const std::function<void()>& before_frame = {});
  /// Replaces `verdicts` by one for each hit of `frame`, and makes no output. The statistics count no kept
  /// hits and no segments. Throws as `run` does.
  FilterStatistics judge(const Rule& rule, const Frame& frame, Buffer<Verdict>& verdicts);

 private:
  std::span<const Frame> fill_batch(const Rule& rule, std::span<const Frame> frames,
                                    FilterStatistics& statistics);

  std::uint64_t grid_hash_;
  std::unique_ptr<Batch> batch_;
  RangeCheck range_check_;
  Decisions decisions_;
  FrameWriter writer_;
};

/// Throws an Error that names `source` if its events, which gave `statistics`, do not suit the rule: they
/// have no tdc for its time window, or most have tdc or adc far from what its network was trained on. The
/// daemon cannot refuse its input, and counts these instead. `way_out` ends the message.
void refuse_unsuited(const Rule& rule, const FilterStatistics& statistics, std::string_view source,
                     std::string_view way_out = ", or give --as-daemon to decide as the daemon did");

}  // namespace mdctrig
