#include "watch.hpp"

#include <algorithm>

#include "log.hpp"
#include "mdctrig/event/selection.hpp"
#include "process.hpp"

namespace mdctrig::daemon {
namespace {

/// For each second of CPU time that the watch takes, this many seconds pass before it takes another sample.
constexpr int rest_factor = 80;
/// Time in which the watch was idle counts toward its rest, but only this much.
constexpr auto most_saved = std::chrono::seconds(4);
constexpr std::size_t events_from_a_frame = 64;
constexpr std::size_t remembered_events = 3000;

}  // namespace

std::string_view why_unwatched(const Settings& settings, const Rule& rule) {
  if (!settings.watch) return "the setting watch is off";
  return field_of(rule.chamber(), rule.conditions()) ? "" : "the conditions name no field";
}

void Watch::offer(const link::SharedBytes& frame, const std::shared_ptr<const Rule>& rule, link::Time now) {
  const link::Time due = next_sample_.load(std::memory_order_relaxed);
  if (now < due) return;
  next_sample_ = link::never;
  const auto work = [this, frame, rule, rested_since = std::max(due, now - most_saved)] {
    const link::Duration before = figures().cpu_time;
    try {
      sample(frame.bytes, *rule);
    } catch (const std::exception& error) {
      return log(Level::error, fmt::format("the watch has failed, and the stream goes on: {}", error.what()));
    }
    Figures latest = summarise();
    latest.cpu_time = thread_cpu_time();
    next_sample_ = rested_since + rest_factor * (latest.cpu_time - before);
    const std::lock_guard lock(mutex_);
    figures_ = std::move(latest);
  };
  if (!thread_.post(work)) next_sample_ = due;
}

Watch::Figures Watch::figures() const {
  const std::lock_guard lock(mutex_);
  return figures_;
}

void Watch::sample(ByteView bytes, const Rule& rule) {
  const auto frame = check_input_frame(bytes);
  if (!frame) return;
  if (std::exchange(decision_, rule.hash()) != rule.hash()) {
    probe_.emplace(rule.library(), rule.conditions());
    events_.clear();
  }
  // The sample moves through the frames, in case their first events are unlike the others.
  std::vector<std::size_t> places(std::min<std::size_t>(events_from_a_frame, frame->header.events));
  for (std::size_t& place : places) place = next_event_++ % frame->header.events;
  chosen_.clear();
  copy_events(*frame, places, content::measured, chosen_);

  probe_->probe(view_frame(chosen_), [&](std::size_t /*event*/, std::span<const ProbedTrack> tracks) {
    Event& event =
        events_.emplace_back(tracks.size(), std::vector<Count>(rule.chamber().superlayers().size()));
    for (const ProbedTrack& track : tracks)
      for (std::size_t i = 0; i < event.by_superlayer.size(); ++i)
        event.by_superlayer[i] += track.by_superlayer[i];
    if (events_.size() > remembered_events) events_.pop_front();
  });
}

Watch::Figures Watch::summarise() const {
  Figures result{.decision = decision_};
  for (const Event& event : events_) result.tracks += event.tracks;
  if (result.tracks < least_tracks) return result;
  std::vector<Count> draws(events_.size());
  const auto figure_of = [&](auto count) {
    std::ranges::transform(events_, draws.begin(), count);
    return share_kept(draws);
  };
  result.retention = figure_of([](const Event& event) { return total_of(event.by_superlayer); });
  for (std::size_t i = 0; i < events_.front().by_superlayer.size(); ++i)
    result.by_superlayer.push_back(figure_of([i](const Event& event) { return event.by_superlayer[i]; }));
  return result;
}

}  // namespace mdctrig::daemon
