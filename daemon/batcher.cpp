#include "batcher.hpp"

namespace mdctrig::daemon {

void Batcher::add(const link::Ticket& ticket, const FrameHeader& header, const link::SharedBytes& frame,
                  Time now) {
  const auto fits = [&](const FrameBatch& batch) {
    return batch.events + header.events <= batch_events && batch.hits + header.hits <= batch_hits &&
           batch.bytes + header.size <= batch_bytes;
  };
  if (!open_.empty() && !fits(open_.front())) close(ClosedBy::capacity, now);
  if (open_.empty()) open(now);

  FrameBatch& batch = open_.front();
  batch.inputs.push_back({ticket, frame});
  batch.bytes += header.size;
  batch.events += header.events;
  batch.hits += header.hits;
  assert(batch.events <= batch_events);
  if (batch.arrivals.empty() || batch.arrivals.back().time != now ||
      batch.arrivals.back().created_ns != header.created_ns) {
    batch.arrivals.push_back({now, header.created_ns, 0});
  }
  batch.arrivals.back().events += header.events;
  if (batch.events == batch_events) close(ClosedBy::capacity, now);
}

bool Batcher::take(FrameBatches& batches, Time now) {
  if (closed_.empty() && now >= deadline()) close(ClosedBy::deadline, now);
  if (closed_.empty()) return false;
  // The loop's thread allocates the results, so that they all come from one heap, and memory freed from one
  // worker's results is reused for another's.
  FrameBatch& batch = closed_.front();
  constexpr double margin = 1.25;
  batch.output.bytes.reserve(
      static_cast<std::size_t>(margin * batch.bytes * recent_output_bytes_ / recent_input_bytes_));
  batches.splice(batches.end(), closed_, closed_.begin());
  return true;
}

Time Batcher::deadline() const {
  if (open_.empty()) return link::never;
  const FrameBatch& batch = open_.front();
  const auto work = std::chrono::round<Duration>(recent_work_ * batch.events / recent_events_);
  // A worker that shares its core can be delayed by several times its batch's matching time, so we allow for
  // that. Closing early costs little: a CPU matches small batches as fast per event as large ones, and a GPU
  // is so fast that its batches still fill.
  constexpr int allowance = 8;
  return batch.opened + deadline_ - std::min(allowance * work, deadline_ * (allowance - 1) / allowance);
}

void Batcher::recycle(FrameBatches& batches) {
  constexpr double decay = 0.9;
  for (FrameBatch& batch : batches) {
    recent_work_ = decay * recent_work_ + (batch.finished - batch.started);
    recent_events_ = decay * recent_events_ + batch.events;
    recent_input_bytes_ = decay * recent_input_bytes_ + batch.bytes;
    recent_output_bytes_ = decay * recent_output_bytes_ + batch.output_bytes;
    batch.rule.reset();
    batch.unreadable.clear();
  }
  // Reuse the most recent batch first, since it is still in the cache.
  spare_.splice(spare_.begin(), batches);
}

void Batcher::use(std::shared_ptr<const Rule> rule, Time now) {
  if (!open_.empty()) close(ClosedBy::reload, now);
  rule_ = std::move(rule);
}

void Batcher::open(Time now) {
  if (spare_.empty()) spare_.emplace_back();
  open_.splice(open_.end(), spare_, spare_.begin());
  FrameBatch& batch = open_.front();
  batch.rule = rule_;
  batch.inputs.clear();
  batch.arrivals.clear();
  batch.events = batch.hits = batch.bytes = 0;
  batch.opened = now;
  batch.done = false;
}

void Batcher::close(ClosedBy cause, Time now) {
  open_.front().closed = now;
  open_.front().closed_by = cause;
  closed_.splice(closed_.end(), open_);
}

}  // namespace mdctrig::daemon
