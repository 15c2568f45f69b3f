#include "batcher.hpp"

namespace mdctrig::daemon {

void Batcher::add(const link::Ticket& ticket, const FrameHeader& header, ByteView frame, Time now) {
  const auto fits = [&](const Job& job) {
    return job.events + header.events <= batch_events && job.hits + header.hits <= batch_hits &&
           job.input.size() + frame.size() <= batch_bytes;
  };
  if (!open_.empty() && !fits(open_.front())) close(ClosedBy::capacity, now);
  if (open_.empty()) open(now);

  Job& job = open_.front();
  append(job.input, frame);
  job.tickets.push_back(ticket);
  job.events += header.events;
  job.hits += header.hits;
  if (job.arrivals.empty() || job.arrivals.back().time != now ||
      job.arrivals.back().created_ns != header.created_ns) {
    job.arrivals.push_back({now, header.created_ns, 0});
  }
  job.arrivals.back().events += header.events;
  if (job.events == batch_events) close(ClosedBy::capacity, now);
}

bool Batcher::take(Jobs& jobs, Time now) {
  if (closed_.empty() && now >= deadline()) close(ClosedBy::deadline, now);
  if (closed_.empty()) return false;
  jobs.splice(jobs.end(), closed_, closed_.begin());
  return true;
}

Time Batcher::deadline() const {
  if (open_.empty()) return link::never;
  const Job& job = open_.front();
  const auto work = std::chrono::round<Duration>(recent_work_ * job.events / recent_events_);
  return job.opened + deadline_ - std::min(work, deadline_ / 2);
}

void Batcher::recycle(Jobs& jobs) {
  for (Job& job : jobs) {
    recent_work_ = 0.9 * recent_work_ + (job.finished - job.started);
    recent_events_ = 0.9 * recent_events_ + job.events;
    job.rule.reset();
  }
  spare_.splice(spare_.begin(),
                jobs);  // The last one used is the first used again: it is still in the cache.
}

void Batcher::use(std::shared_ptr<const Rule> rule, Time now) {
  if (!open_.empty()) close(ClosedBy::reload, now);
  rule_ = std::move(rule);
}

void Batcher::open(Time now) {
  if (spare_.empty()) spare_.emplace_back().input.reserve(batch_bytes);
  open_.splice(open_.end(), spare_, spare_.begin());
  Job& job = open_.front();
  job.rule = rule_;
  job.input.clear();
  job.tickets.clear();
  job.arrivals.clear();
  job.events = job.hits = 0;
  job.opened = now;
  job.done = false;
}

void Batcher::close(ClosedBy cause, Time now) {
  open_.front().closed = now;
  open_.front().closed_by = cause;
  closed_.splice(closed_.end(), open_);
}

}  // namespace mdctrig::daemon
