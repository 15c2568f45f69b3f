#pragma once

#include <deque>
#include <mutex>

#include "background_thread.hpp"
#include "mdctrig/link/end.hpp"
#include "mdctrig/watch/track_probe.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

/// Why the watch is off under this rule. Empty if it is on.
std::string_view why_unwatched(const Settings& settings, const Rule& rule);

/// Measures the retention on a sample of the input, with a TrackProbe. It works on a low-priority thread, and
/// takes only as many events as its share of a core allows, so it neither delays nor changes the stream.
class Watch {
 public:
  /// Fewer tracks than this give no figures. A stream without tracks has a few that are made of background.
  static constexpr std::uint64_t least_tracks = 200;

  /// Of the latest sampled events that one decision has judged.
  struct Figures {
    std::uint64_t decision = 0;
    std::uint64_t tracks = 0;
    Figure retention = {};
    std::vector<Figure> by_superlayer = {};
    link::Duration cpu_time{};  ///< Since the daemon started.
  };

  /// Called on the loop's thread with each input frame, of which it takes few. The rule's field must be
  /// known.
  void offer(const link::SharedBytes& frame, const std::shared_ptr<const Rule>& rule, link::Time now);
  /// Any thread may call this.
  Figures figures() const;

 private:
  struct Event {
    std::uint64_t tracks;
    std::vector<Count> by_superlayer;
  };

  void sample(ByteView bytes, const Rule& rule);
  Figures summarise() const;

  std::atomic<link::Time> next_sample_;
  mutable std::mutex mutex_;  ///< Guards `figures_`.
  Figures figures_;

  // Only the watch's thread uses these.
  std::optional<TrackProbe> probe_;
  std::uint64_t decision_ = 0;
  std::deque<Event> events_;
  std::size_t next_event_ = 0;
  Bytes chosen_;

  BackgroundThread thread_{"mdctrigd-watch", Priority::low, 1};
};

}  // namespace mdctrig::daemon
