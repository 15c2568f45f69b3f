#pragma once

#include <array>
#include <exception>
#include <list>
#include <memory>
#include <vector>

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/link/end.hpp"

namespace mdctrig::daemon {

using link::Clock;
using link::Duration;
using link::Time;

/// Room for 1024 STCF events with `tdc` and `adc`. Credit is a few times this, and memory follows credit.
inline constexpr std::size_t batch_bytes = 6 << 20;

enum class ClosedBy { capacity, deadline, reload };

/// One batch on its way through the daemon. Whoever has it in a list owns it; its buffers are used again.
struct Job {
  /// Events that came together and were stamped together.
  struct Arrival {
    Time time;
    std::uint64_t created_ns;
    std::uint32_t events;
  };
  struct Unreadable {
    link::Ticket ticket;
    FrameFault fault;
    ByteView frame;
  };

  // Filled by the batcher.
  std::shared_ptr<const Rule> rule;
  Bytes input;                        ///< Whole frames, back to back.
  std::vector<link::Ticket> tickets;  ///< One a frame. A worker removes those of unreadable frames.
  std::vector<Arrival> arrivals;
  std::size_t events = 0;
  std::size_t hits = 0;
  Time opened;
  Time closed;
  ClosedBy closed_by{};

  // Filled by a worker.
  Bytes output;
  std::vector<Unreadable> unreadable;
  FilterStatistics statistics;
  std::uint32_t sampled_events = 0;
  std::array<std::uint32_t, max_layers> sampled_hits{};  ///< By layer.
  Time started;
  Time checked;
  Time finished;
  std::exception_ptr failure;
  bool done = false;
};

/// Jobs move between lists by splicing, which neither allocates nor moves them.
using Jobs = std::list<Job>;

/// Groups whole frames into batches. Owns no clock and no thread.
///
/// A core takes a millisecond over a full batch, which would come on top of the deadline. So a batch closes
/// early by the time that its events are expected to take, though never by more than half the deadline.
class Batcher {
 public:
  Batcher(std::shared_ptr<const Rule> rule, Duration deadline)
      : rule_(std::move(rule)), deadline_(deadline) {}

  /// Copies a frame into the open batch, or into a new one if it does not fit.
  void add(const link::Ticket& ticket, const FrameHeader& header, ByteView frame, Time now);
  /// Moves the oldest batch that is ready to the end of `jobs`. False if none is. A batch past its deadline
  /// closes only here, so it goes on filling for as long as nobody could start on it.
  bool take(Jobs& jobs, Time now);
  /// When `take` will succeed without further frames.
  Time deadline() const;
  /// Takes finished jobs back, and learns from them how long an event takes.
  void recycle(Jobs& jobs);

  /// Every frame from now on is decided by `rule`. Those before keep the rule that their batch opened with.
  void use(std::shared_ptr<const Rule> rule, Time now);
  /// From now on, no batch waits to fill.
  void hurry() { deadline_ = {}; }

 private:
  void open(Time now);
  void close(ClosedBy cause, Time now);

  std::shared_ptr<const Rule> rule_;
  Duration deadline_;
  // Of the last few batches, fading.
  std::chrono::duration<double> recent_work_{};
  double recent_events_ = 1;
  Jobs open_;  ///< None or one.
  Jobs closed_;
  Jobs spare_;
};

}  // namespace mdctrig::daemon
