#pragma once

#include <array>

#include "mdctrig/link/inbox.hpp"
#include "mdctrig/link/outbox.hpp"
#include "mdctrig/link/sockets.hpp"
#include "metrics.hpp"
#include "reject_folder.hpp"
#include "tap.hpp"
#include "unwanted_results.hpp"
#include "watch.hpp"
#include "workers.hpp"

namespace mdctrig::daemon {

/// The event path: input link, batches, workers, output link. It lives on the loop's thread and never waits.
///
/// An input frame is acknowledged only once a consumer has acknowledged its result. Until then it counts
/// against the producers' credit, so any kind of overload slows the producers down.
class Pipeline {
 public:
  /// Pins the batch memory, then binds the links.
  Pipeline(const Settings& settings, const Backend& backend, const std::shared_ptr<const Rule>& rule,
           Metrics& metrics, RejectFolder& rejects);

  /// Call `step` when one of these descriptors is readable, or at the time that the last `step` returned.
  std::array<int, 3> descriptors() const {
    return {input_->descriptor(), output_->descriptor(), workers_.descriptor()};
  }
  /// Does all pending work, and returns when to call again. If matching has failed, it throws before anything
  /// of that batch or a later one is sent or acknowledged.
  Time step();

  void use(const std::shared_ptr<const Rule>& rule);
  /// Withdraws the producers' credit, and stops waiting for batches to fill.
  void start_draining();
  /// Sends the last acknowledgements and goodbyes. Returns false if output was still queued at `deadline`.
  bool close(Time deadline);

  link::Sockets& input() { return *input_; }
  link::Sockets& output() { return *output_; }
  /// Null unless the settings ask for a tap.
  Tap* tap() { return tap_.get(); }
  const Watch& watch() const { return watch_; }
  const Workers& workers() const { return workers_; }
  /// The frames that were taken in and are not yet delivered.
  link::Load pending() const { return inbox_->held(); }
  /// The results that no consumer has acknowledged, and that are not saved.
  Bytes undelivered() const;
  bool saturated() const { return saturated_; }

 private:
  bool can_start_batch() const { return workers_.has_room() && outbox_->held().bytes < budget_.bytes; }
  void forward(FrameBatch& batch, Time now);
  void count(const FrameBatch& batch, Time now);
  void warn_if_unsuited(const FilterStatistics& statistics, Time now);

  Metrics& metrics_;
  link::Load budget_;
  Duration late_after_;
  UnwantedResults unwanted_;
  Batcher batcher_;
  Workers workers_;
  const Settings& settings_;
  std::shared_ptr<const Rule> watched_rule_;  ///< Null while the watch is off.
  Watch watch_;
  std::unique_ptr<link::Sockets> input_;
  std::unique_ptr<link::Sockets> output_;
  std::unique_ptr<Tap> tap_;
  std::unique_ptr<link::Inbox> inbox_;
  std::unique_ptr<link::Outbox> outbox_;
  link::BoundedLog unsuited_log_;
  Time last_step_;
  bool saturated_ = false;
};

}  // namespace mdctrig::daemon
