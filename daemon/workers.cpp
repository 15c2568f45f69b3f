#include "workers.hpp"

#include <algorithm>

#include "process.hpp"

namespace mdctrig::daemon {
namespace {

/// Fills `frames` with views of the batch's valid frames, and lists the others in `batch.unreadable`.
void check_frames(FrameBatch& batch, std::vector<Frame>& frames) {
  frames.clear();
  batch.tickets.clear();
  for (const FrameBatch::Input& input : batch.inputs) {
    if (const auto frame = check_input_frame(input.frame.bytes)) {
      batch.tickets.push_back(input.ticket);
      frames.push_back(*frame);
    } else {
      batch.unreadable.emplace_back(input, frame.error());
    }
  }
}

/// Counts hits by layer in one event of 64, which is still thousands of events a second. Counting every hit
/// would add a third to the matching time.
void sample_occupancy(FrameBatch& batch, std::span<const Frame> frames, std::size_t& events_to_skip) {
  batch.sampled_events = 0;
  batch.sampled_hits = {};
  for (const Frame& frame : frames) {
    for (; events_to_skip < frame.header.events; events_to_skip += 64) {
      ++batch.sampled_events;
      for (const Wire wire : frame.wires_of(events_to_skip)) ++batch.sampled_hits[layer_of(wire)];
    }
    events_to_skip -= frame.header.events;
  }
}

void filter_frames(FrameBatch& batch, std::span<const Frame> frames, Filter& filter) {
  link::SendBuffer& output = batch.output;
  assert(output.slots.empty());
  output.slots.reserve(frames.size());
  const Duration cpu_time_before = thread_cpu_time();
  batch.statistics = filter.run(*batch.rule, frames, output.bytes, [&] { output.start_frame(); });
  batch.filter_cpu_time = thread_cpu_time() - cpu_time_before;
  batch.output_bytes = output.bytes.size();
  assert(output.slots.size() == frames.size());
}

}  // namespace

Workers::Workers(const Settings& settings, const Backend& backend, const Chamber& chamber)
    : plain_input_(settings.input.kind == link::Kind::plain) {
  filters_.reserve(settings.threads);
  for (unsigned i = 0; i < settings.threads; ++i) {
    pinned_ &= filters_.emplace_back(backend, chamber, settings.forward).pin();
  }
  for (Filter& filter : filters_) threads_.emplace_back([this, &filter] { work(filter); });
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_waits_.notify_all();
  threads_.clear();
}

void Workers::start(FrameBatches& batches) {
  while (!batches.empty()) {
    {
      const std::lock_guard lock(mutex_);
      batches_.splice(batches_.end(), batches, batches.begin());
      if (next_ == batches_.end()) --next_;
    }
    work_waits_.notify_one();
  }
}

void Workers::collect(FrameBatches& batches) {
  if (!done_signal_.clear()) return;
  const std::lock_guard lock(mutex_);
  for (; !batches_.empty() && batches_.front().done; ++collected_)
    batches.splice(batches.end(), batches_, batches_.begin());
}

FrameBatch* Workers::next_batch() {
  std::unique_lock lock(mutex_);
  work_waits_.wait(lock, [&] { return stopping_ || next_ != batches_.end(); });
  return stopping_ ? nullptr : &*next_++;
}

void Workers::work(Filter& filter) {
  name_thread("mdctrigd-match");
  std::vector<Frame> frames;
  frames.reserve(batch_events);
  std::size_t events_to_skip = 0;
  while (FrameBatch* next = next_batch()) {
    FrameBatch& batch = *next;
    try {
      batch.started = Clock::now();
      check_frames(batch, frames);
      // Frames on a plain link are never acknowledged, so clear any `lowest_pending` that the producer set.
      // It would make consumers drop earlier frames as repeats.
      if (plain_input_) {
        for (Frame& frame : frames) frame.header.lowest_pending = 0;
      }
      sample_occupancy(batch, frames, events_to_skip);
      batch.checked = Clock::now();
      filter_frames(batch, frames, filter);
      batch.inputs.clear();
      batch.finished = Clock::now();
    } catch (...) {
      batch.failure = std::current_exception();
    }

    {
      const std::lock_guard lock(mutex_);
      batch.done = true;
    }
    done_signal_.signal();
  }
}

}  // namespace mdctrig::daemon
