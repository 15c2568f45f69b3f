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

/// Room for 1024 STCF events with `tdc` and `adc`. Credit is a few times this, and memory follows credit.
inline constexpr std::size_t batch_bytes = 6 << 20;

enum class ClosedBy { capacity, deadline, reload };

/// The frames of one batch, and then their results, on their way through the daemon.
struct FrameBatch {
  /// Events that came together and were stamped together.
  struct Arrival {
    Time time;
    std::uint64_t created_ns;
    std::uint32_t events;
  };
  struct Input {
    link::Ticket ticket;
    link::SharedBytes frame;  ///< Within the message that brought it.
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
  std::size_t output_bytes = 0;       ///< Still known once `output` has been handed on.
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

/// A batch belongs to whoever has it in a list. Splicing hands it on, and neither allocates nor moves it.
using FrameBatches = std::list<FrameBatch>;

/// Groups whole frames into batches. Owns no clock and no thread.
///
/// A core takes a millisecond over a full batch, which would come on top of the deadline. So a batch closes
/// early by the time that its events are expected to take, though never by more than half the deadline.
class Batcher {
 public:
  Batcher(std::shared_ptr<const Rule> rule, Duration deadline)
      : rule_(std::move(rule)), deadline_(deadline) {}

  /// Puts a frame into the open batch, or into a new one if it does not fit.
  void add(const link::Ticket& ticket, const FrameHeader& header, const link::SharedBytes& frame, Time now);
  /// Moves the oldest batch that is ready to the end of `batches`. False if none is. A batch past its
  /// deadline closes only here, so it goes on filling for as long as nobody could start on it.
  bool take(FrameBatches& batches, Time now);
  /// When `take` will succeed without further frames.
  Time deadline() const;
  /// Takes finished batches back, and learns from them how long an event takes and how large its result is.
  void recycle(FrameBatches& batches);

  /// Every frame from now on is decided by `rule`. Those before keep the rule that their batch opened with.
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
  FrameBatches open_;  ///< None or one.
  FrameBatches closed_;
  FrameBatches spare_;
};

}  // namespace mdctrig::daemon
