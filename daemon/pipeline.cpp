#include "pipeline.hpp"

#include <algorithm>
#include <ranges>

#include "log.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig::daemon {
namespace {

using link::Sockets;

/// Enough events for four batches a thread: one arriving, one waiting, one being matched and one on its way
/// to a consumer.
link::Load credit_budget(unsigned threads) {
  return {std::max(4 * threads, 6U) * batch_events, std::max(threads + 2, 4U) * batch_bytes};
}

link::Options for_daemon(link::Options options, std::string_view name, const Chamber& chamber) {
  options.log = link_log(name);
  options.chamber = chamber.id();
  return options;
}

}  // namespace

Pipeline::Pipeline(const Settings& settings, const Backend& backend, const std::shared_ptr<const Rule>& rule,
                   Metrics& metrics, RejectFolder& rejects)
    : metrics_(metrics),
      budget_(credit_budget(settings.threads)),
      late_after_(settings.batch_deadline + lateness),
      unwanted_(rejects),
      batcher_(rule, settings.batch_deadline),
      workers_(settings, backend, rule->chamber()),
      settings_(settings),
      watched_rule_(why_unwatched(settings, *rule).empty() ? rule : nullptr),
      unsuited_log_(link_log("input")) {
  const link::Options input = for_daemon(settings.input, "input", rule->chamber());
  input_ =
      Sockets::open(input, link::Role::receiver, max_input_frame_bytes, Sockets::OnMismatch::keep_trying);
  const auto accept = [this](const link::Ticket& ticket, const FrameHeader& header,
                             const link::SharedBytes& frame, Time now) {
    batcher_.add(ticket, header, frame, now);
    if (tap_) tap_->offer(frame, header.events);
    if (watched_rule_) watch_.offer(frame, watched_rule_, now);
  };
  inbox_ = link::make_inbox(input,
                            {.budget = budget_,
                             .max_frame_bytes = max_input_frame_bytes,
                             .accept = accept,
                             .set_aside = std::bind_front(&RejectFolder::set_aside, &rejects)},
                            *input_);

  link::Options output = for_daemon(settings.output, "output", rule->chamber());
  output.frame_version = frame_version_for(settings.forward.content());
  const auto settled = [this](const link::Ticket& ticket, std::optional<std::string_view> rejection) {
    if (!rejection) return inbox_->acknowledge(ticket);
    inbox_->reject(ticket, fmt::format("a consumer rejected the result: {}", *rejection), Clock::now());
  };
  output_ =
      Sockets::open(output, link::Role::sender, max_output_frame_bytes, Sockets::OnMismatch::keep_trying);
  link::Settling settling{.settled = settled,
                          .delivered = [this](Duration time) { metrics_.stages[deliver].observe(time); },
                          .tries_others = true};
  // A plain link's producer keeps no copy and cannot be told of a rejection, so we save rejected results.
  if (input.kind == link::Kind::plain) settling.unwanted = std::bind_front(&UnwantedResults::add, &unwanted_);
  outbox_ = link::make_outbox(output, std::move(settling), *output_);
  if (!settings.tap.endpoints.empty())
    tap_ = std::make_unique<Tap>(for_daemon(settings.tap, "tap", rule->chamber()));
  metrics_.budget_events.set(budget_.events);
}

void Pipeline::use(const std::shared_ptr<const Rule>& rule) {
  batcher_.use(rule, Clock::now());
  watched_rule_ = why_unwatched(settings_, *rule).empty() ? rule : nullptr;
}

// The stages run from the output back to the input, so credit that a delivery frees is granted in the same
// step.
Time Pipeline::step() {
  FrameBatches batches;
  workers_.collect(batches);
  Time now = Clock::now();
  for (FrameBatch& batch : batches) forward(batch, now);
  batcher_.recycle(batches);
  Time next = output_->pump(*outbox_, now);

  now = Clock::now();
  next = std::min(next, unwanted_.act(*inbox_, now));
  next = std::min(next, input_->pump(*inbox_, now));
  while (can_start_batch() && batcher_.take(batches, now)) workers_.start(batches);
  if (can_start_batch()) next = std::min(next, batcher_.deadline());

  if (saturated_) metrics_.backpressure_ns.add((now - last_step_) / std::chrono::nanoseconds(1));
  saturated_ = inbox_->saturated();
  last_step_ = now;
  metrics_.pending_events.set(pending().events);
  return next;
}

void Pipeline::forward(FrameBatch& batch, Time now) {
  try {
    if (batch.failure) std::rethrow_exception(batch.failure);
  } catch (const std::exception& error) {
    throw Error("matching failed, and nothing of that batch was sent or acknowledged: {}", error.what());
  }
  for (const auto& [input, fault] : batch.unreadable)
    inbox_->reject(input.ticket, fault, input.frame.bytes, now);
  outbox_->add(std::exchange(batch.output, {}), batch.tickets, now);
  count(batch, now);
  warn_if_unsuited(batch.statistics, now);
}

void Pipeline::warn_if_unsuited(const FilterStatistics& statistics, Time now) {
  const auto warn = [&](const char* line) { unsuited_log_.write(link::Severity::warning, line, now); };
  if (statistics.lacking_columns != 0) {
    warn("events lack a column that the library needs, so they go on whole and flagged unjudged");
  } else if (statistics.untimed != 0) {
    warn("events have no tdc, so the conditions' time window does not apply to them");
  } else if (statistics.range_checked >= 8 && 2 * statistics.out_of_range > statistics.range_checked) {
    warn("tdc or adc is far from what the library was trained on, so tracks may be lost");
  }
}

void Pipeline::count(const FrameBatch& batch, Time now) {
  const FilterStatistics& statistics = batch.statistics;
  metrics_.events.add(statistics.events);
  metrics_.hits.add(statistics.hits);
  metrics_.kept_hits.add(statistics.kept_hits - statistics.spared_hits);
  metrics_.segments.add(statistics.segments);
  metrics_.tracks.add(statistics.tracks);
  metrics_.timed_tracks.add(statistics.timed_tracks);
  metrics_.past_limit.add(statistics.past_limit);
  metrics_.unknown_wire.add(statistics.unjudged - statistics.lacking_columns);
  metrics_.missing_column.add(statistics.lacking_columns);
  metrics_.untimed.add(statistics.untimed);
  metrics_.range_checked.add(statistics.range_checked);
  metrics_.out_of_range.add(statistics.out_of_range);
  metrics_.passthrough.add(statistics.passthrough);
  metrics_.rejected.add(statistics.rejected);
  for (const auto [line, count] : std::views::zip(batch.rule->menu().lines, statistics.lines)) {
    LineCounters& counters = metrics_.lines[line.name];
    counters.held.add(count.held);
    counters.accepted.add(count.accepted);
  }
  metrics_.filter_cpu_ns.add(batch.filter_cpu_time / std::chrono::nanoseconds(1));
  metrics_.sampled_events.add(batch.sampled_events);
  for (int layer = 0; layer < max_layers; ++layer)
    metrics_.sampled_hits[layer].add(batch.sampled_hits[layer]);

  metrics_.batches[static_cast<std::size_t>(batch.closed_by)].add();
  metrics_.batch_fill.observe(static_cast<double>(batch.events) / batch_events);
  metrics_.stages[fill].observe(batch.closed - batch.opened);
  metrics_.stages[queue].observe(batch.started - batch.closed);
  metrics_.stages[check].observe(batch.checked - batch.started);
  metrics_.stages[pack].observe(statistics.packing);
  metrics_.stages[match].observe(statistics.matching);
  metrics_.stages[track].observe(statistics.tracking);
  metrics_.stages[unpack].observe(statistics.unpacking);

  const auto wall_ns = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() /
                                                  std::chrono::nanoseconds(1));
  for (const FrameBatch::Arrival& arrival : batch.arrivals) {
    metrics_.latency.observe(now - arrival.time, arrival.events);
    if (now - arrival.time > late_after_) metrics_.late_events.add(arrival.events);
    if (arrival.created_ns == 0) continue;
    metrics_.end_to_end_latency.observe(
        std::chrono::nanoseconds(wall_ns - std::min(wall_ns, arrival.created_ns)), arrival.events);
  }
}

Bytes Pipeline::undelivered() const {
  Bytes results = outbox_->copy_of_held();
  append(results, unwanted_.unsaved());
  return results;
}

void Pipeline::start_draining() {
  unwanted_.hurry();
  inbox_->withdraw_credit();
  batcher_.start_draining();
}

bool Pipeline::close(Time deadline) {
  const auto time_left = [&] {
    return std::max<Duration>(deadline - Clock::now(), std::chrono::milliseconds(20));
  };
  inbox_->leave(Clock::now());
  outbox_->leave(Clock::now());
  input_->close(std::min<Duration>(time_left(), std::chrono::milliseconds(500)));
  return output_->close(time_left());
}

}  // namespace mdctrig::daemon
