#include "pipeline.hpp"

#include <algorithm>

#include "mdctrig/io/error.hpp"
#include "service.hpp"

namespace mdctrig::daemon {
namespace {

using link::Sockets;

/// A batch for each thread and one waiting behind it, one filling, and three on their way in and out.
link::Load credit_budget(unsigned threads) {
  return {(2 * threads + 4) * batch_events, std::max(threads + 2, 4U) * batch_bytes};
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
      batcher_(rule, settings.batch_deadline),
      workers_(settings, backend, rule->chamber()) {
  const link::Options input = for_daemon(settings.input, "input", rule->chamber());
  input_ =
      Sockets::open(input, link::Role::receiver, max_input_frame_bytes, Sockets::OnMismatch::keep_trying);
  inbox_ = link::make_inbox(input,
                            {.budget = budget_,
                             .max_frame_bytes = max_input_frame_bytes,
                             .accept = std::bind_front(&Batcher::add, &batcher_),
                             .set_aside = std::bind_front(&RejectFolder::set_aside, &rejects)},
                            *input_);

  const link::Options output = for_daemon(settings.output, "output", rule->chamber());
  const auto settled = [this, log = link::BoundedLog(output.log)](
                           const link::Ticket& ticket, std::optional<std::string_view> rejection) mutable {
    if (!rejection) return inbox_->acknowledge(ticket);
    const std::string why = fmt::format("a consumer rejected the result: {}", *rejection);
    log.write(link::Severity::warning, why, Clock::now());
    inbox_->pass_rejection(ticket, why);
  };
  output_ =
      Sockets::open(output, link::Role::sender, max_output_frame_bytes, Sockets::OnMismatch::keep_trying);
  outbox_ = link::make_outbox(
      output,
      {.settled = settled, .delivered = [this](Duration time) { metrics_.stages[deliver].observe(time); }},
      *output_);
  metrics_.budget_events.set(budget_.events);
}

// Downstream first: what leaves frees credit, which the same step then grants.
Time Pipeline::step() {
  Jobs jobs;
  workers_.collect(jobs);
  Time now = Clock::now();
  for (Job& job : jobs) forward(job, now);
  batcher_.recycle(jobs);
  Time next = output_->pump(*outbox_, now);

  now = Clock::now();
  next = std::min(next, input_->pump(*inbox_, now));
  while (can_start_batch() && batcher_.take(jobs, now)) {
    jobs.front().output = outbox_->spare_buffer();
    workers_.start(jobs);
  }
  if (can_start_batch()) next = std::min(next, batcher_.deadline());

  if (saturated_) metrics_.backpressure_ns.add((now - last_step_) / std::chrono::nanoseconds(1));
  saturated_ = inbox_->saturated();
  last_step_ = now;
  metrics_.pending_events.set(pending().events);
  return next;
}

void Pipeline::forward(Job& job, Time now) {
  try {
    if (job.failure) std::rethrow_exception(job.failure);
  } catch (const std::exception& error) {
    throw Error("matching failed, and nothing of that batch was sent or acknowledged: {}", error.what());
  }
  for (const auto& [ticket, fault, frame] : job.unreadable) inbox_->reject(ticket, fault, frame, now);
  outbox_->add(job.output, job.tickets, now);
  count(job, now);
}

void Pipeline::count(const Job& job, Time now) {
  const FilterStatistics& statistics = job.statistics;
  metrics_.events.add(statistics.events);
  metrics_.hits.add(statistics.hits);
  metrics_.kept_hits.add(statistics.kept_hits);
  metrics_.segments.add(statistics.segments);
  metrics_.unjudged.add(statistics.unjudged);
  metrics_.passthrough.add(statistics.passthrough);
  metrics_.sampled_events.add(job.sampled_events);
  for (int layer = 0; layer < max_layers; ++layer) metrics_.sampled_hits[layer].add(job.sampled_hits[layer]);

  metrics_.batches[static_cast<std::size_t>(job.closed_by)].add();
  metrics_.batch_fill.observe(static_cast<double>(job.events) / batch_events);
  metrics_.stages[fill].observe(job.closed - job.opened);
  metrics_.stages[queue].observe(job.started - job.closed);
  metrics_.stages[check].observe(job.checked - job.started);
  metrics_.stages[pack].observe(statistics.packing);
  metrics_.stages[match].observe(statistics.matching);
  metrics_.stages[unpack].observe(statistics.unpacking);

  const auto wall_ns = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() /
                                                  std::chrono::nanoseconds(1));
  for (const Job::Arrival& arrival : job.arrivals) {
    metrics_.latency.observe(now - arrival.time, arrival.events);
    if (arrival.created_ns == 0) continue;
    metrics_.end_to_end_latency.observe(
        std::chrono::nanoseconds(wall_ns - std::min(wall_ns, arrival.created_ns)), arrival.events);
  }
}

void Pipeline::start_draining() {
  inbox_->withdraw_credit();
  batcher_.hurry();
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
