#pragma once

#include <array>
#include <exception>
#include <list>
#include <memory>
#include <vector>

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/link/end.hpp"
#include "mdctrig/link/send_buffer.hpp"

namespace mdctrig::daemon {

using link::Clock;
using link::Duration;
using link::Time;

/// Room for 1024 STCF events with `tdc` and `adc`. The producers' credit is a few times this, and the
/// daemon's memory grows with the credit.
inline constexpr std::size_t batch_bytes = 6 << 20;

enum class ClosedBy { capacity, deadline, reload };

/// The frames of one batch, and then their results, on their way through the daemon.
struct FrameBatch {
  /// Events with the same arrival time and producer's time stamp, which therefore share a latency.
  struct Arrival {
    Time time;
    std::uint64_t created_ns;
    std::uint32_t events;
  };
  struct Input {
    link::Ticket ticket;
    link::SharedBytes frame;  ///< Points into the ZeroMQ message that brought it.
  };

  // Filled by the batcher.
  std::shared_ptr<const Rule> rule;
  std::vector<Input> inputs;  ///< A worker empties this, which frees the messages.
  std::vector<Arrival> arrivals;
  std::size_t events = 0;
  std::size_t hits = 0;
  std::size_t bytes = 0;
  Time opened;
  Time closed;
  ClosedBy closed_by{};

  // Filled by a worker.
  link::SendBuffer output;
  std::size_t output_bytes = 0;       ///< The size of `output`, kept after it is handed on.
  std::vector<link::Ticket> tickets;  ///< One for each frame of `output`.
  std::vector<std::pair<Input, FrameFault>> unreadable;
  FilterStatistics statistics;
  std::uint32_t sampled_events = 0;
  std::array<std::uint32_t, max_layers> sampled_hits{};  ///< By layer.
  Time started;
  Time checked;
  Time finished;
  Duration filter_cpu_time{};
  std::exception_ptr failure;
  bool done = false;
};

/// A batch belongs to whoever owns the list that it is in. Splicing hands it on without allocating or moving
/// it.
using FrameBatches = std::list<FrameBatch>;

/// Groups whole frames into batches. Owns no clock and no thread.
///
/// A core takes about a millisecond to match a full batch, which would otherwise add to the deadline. So a
/// batch closes early, by eight times its expected matching time, but by at most 7/8 of the deadline.
class Batcher {
 public:
  Batcher(std::shared_ptr<const Rule> rule, Duration deadline)
      : rule_(std::move(rule)), deadline_(deadline) {}

  /// Puts a frame into the open batch, or into a new one if it does not fit.
  void add(const link::Ticket& ticket, const FrameHeader& header, const link::SharedBytes& frame, Time now);
  /// Moves the oldest ready batch to the end of `batches`, or returns false if none is ready. A batch past
  /// its deadline closes only in this call, so it goes on filling while no worker is free.
  bool take(FrameBatches& batches, Time now);
  /// The time at which the open batch becomes ready, even if no more frames arrive.
  Time deadline() const;
  /// Takes finished batches back for reuse, and updates the estimates of matching time and result size.
  void recycle(FrameBatches& batches);

  /// Switches to `rule` for all later frames. Earlier frames keep the rule that their batch opened with.
  void use(std::shared_ptr<const Rule> rule, Time now);
  /// From now on, no batch waits to fill.
  void start_draining() { deadline_ = {}; }

 private:
  void open(Time now);
  void close(ClosedBy cause, Time now);

  std::shared_ptr<const Rule> rule_;
  Duration deadline_;
  // Sums over past batches, with exponentially falling weights.
  std::chrono::duration<double> recent_work_{};
  double recent_events_ = 1;
  double recent_input_bytes_ = 1;
  double recent_output_bytes_ = 1;
  FrameBatches open_;  ///< Holds at most one batch.
  FrameBatches closed_;
  FrameBatches spare_;
};

}  // namespace mdctrig::daemon
