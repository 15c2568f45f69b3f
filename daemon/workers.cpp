#include "workers.hpp"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <system_error>
#include <utility>

namespace mdctrig::daemon {
namespace {

/// Fills `frames` with views of the job's sound frames, and moves the tickets of the others aside.
void check_frames(Job& job, std::vector<Frame>& frames) {
  frames.clear();
  job.unreadable.clear();
  ByteView rest = job.input;
  for (const link::Ticket& ticket : job.tickets) {
    const ByteView frame = rest.first(ticket.bytes);
    rest = rest.subspan(frame.size());
    if (const FrameFault fault = check_frame(frame, max_input_frame_bytes); fault != FrameFault::none) {
      job.unreadable.push_back({ticket, fault, frame});
    } else {
      job.tickets[frames.size()] = ticket;
      frames.push_back(view_frame(frame));
    }
  }
  job.tickets.resize(frames.size());
}

/// Counting every hit would take a third as long as matching it. One event in 64 is thousands a second.
void sample_occupancy(Job& job, std::span<const Frame> frames, std::size_t& events_to_skip) {
  job.sampled_events = 0;
  job.sampled_hits = {};
  for (const Frame& frame : frames) {
    for (; events_to_skip < frame.header.events; events_to_skip += 64) {
      ++job.sampled_events;
      for (const Wire wire : frame.wires_of(events_to_skip)) ++job.sampled_hits[layer_of(wire)];
    }
    events_to_skip -= frame.header.events;
  }
}

/// Half of the hits, and segments at about two bytes a hit. Asking for more would take the outbox past the
/// spare buffers that it keeps. In steps of a power of two, so that the heap can use again what is freed.
std::size_t likely_output_bytes(const Job& job) { return std::bit_ceil(job.input.size() / 2 + 2 * job.hits); }

}  // namespace

Workers::Workers(const Settings& settings, const Backend& backend, const Chamber& chamber)
    : plain_input_(settings.input.kind == link::Kind::plain) {
  filters_.reserve(settings.threads);
  for (unsigned i = 0; i < settings.threads; ++i) {
    pinned_ &= filters_.emplace_back(backend, chamber, settings.forward).pin();
  }
  done_signal_ = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  if (done_signal_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  for (Filter& filter : filters_) threads_.emplace_back([this, &filter] { work(filter); });
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_waits_.notify_all();
  threads_.clear();
  close(done_signal_);
}

void Workers::start(Jobs& jobs) {
  while (!jobs.empty()) {
    {
      const std::lock_guard lock(mutex_);
      jobs_.splice(jobs_.end(), jobs, jobs.begin());
      if (next_ == jobs_.end()) --next_;
    }
    work_waits_.notify_one();
  }
}

void Workers::collect(Jobs& jobs) {
  eventfd_t count = 0;
  if (eventfd_read(done_signal_, &count) != 0) return;
  const std::lock_guard lock(mutex_);
  for (; !jobs_.empty() && jobs_.front().done; ++collected_) jobs.splice(jobs.end(), jobs_, jobs_.begin());
}

bool Workers::stalled() {
  return collected_ < std::exchange(started_at_last_look_, collected_ + jobs_.size());
}

void Workers::work(Filter& filter) {
  pthread_setname_np(pthread_self(), "mdctrigd-match");
  std::vector<Frame> frames;
  frames.reserve(batch_events);
  std::size_t events_to_skip = 0;
  for (;;) {
    std::unique_lock lock(mutex_);
    work_waits_.wait(lock, [&] { return stopping_ || next_ != jobs_.end(); });
    if (stopping_) return;
    Job& job = *next_++;
    lock.unlock();

    try {
      job.started = Clock::now();
      check_frames(job, frames);
      // Nothing acknowledges a plain producer's frames, so a claim that some were would make consumers drop
      // them.
      if (plain_input_) std::ranges::for_each(frames, [](Frame& frame) { frame.header.lowest_pending = 0; });
      sample_occupancy(job, frames, events_to_skip);
      job.checked = Clock::now();
      job.output.reserve(likely_output_bytes(job));
      job.statistics = filter.run(*job.rule, frames, job.output);
      job.finished = Clock::now();
    } catch (...) {
      job.failure = std::current_exception();
    }

    lock.lock();
    job.done = true;
    lock.unlock();
    eventfd_write(done_signal_, 1);
  }
}

}  // namespace mdctrig::daemon
