#include "mdctrig/simulation/simulate_frames.hpp"

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

namespace mdctrig {
namespace {

/// The events in one job. The number divides a batch, and is small enough that nominal events with truth fit
/// one frame.
constexpr std::uint64_t job_events = 256;

struct Job {
  std::uint64_t first = 0;
  std::vector<std::vector<Hit>> recorded;  ///< One for each event.
  Readout readout;
  Bytes frames;
  std::uint64_t signal_hits = 0;
};

void simulate_job(const Simulation& simulation, const Production& production, Job& job) {
  FrameBuilder builder({.content = production.content, .chamber = simulation.chamber().id()});
  std::vector<Hit> hits;
  job.frames.clear();
  job.signal_hits = 0;
  for (std::size_t i = 0; i < job.recorded.size(); ++i) {
    simulation.make_event(job.first + i, job.recorded[i], job.readout, hits);
    job.signal_hits += hits.size() - std::ranges::count(hits, 0, &Hit::track);
    builder.add(production.run, job.first + i, 0, hits, job.frames);
  }
  builder.flush(job.frames);
}

}  // namespace

std::uint64_t simulate_frames(const Simulation& simulation, const Production& production,
                              const std::function<void(const Frame&)>& deliver) {
  const int threads = std::min<int>(production.threads, tbb::this_task_arena::max_concurrency());
  std::vector<Job> jobs(threads);  // Jobs finish in order, so these can be reused in turn.
  std::uint64_t next = 0;
  std::uint64_t signal_hits = 0;

  const auto fetch = [&](tbb::flow_control& control) -> Job* {
    if (next == production.events) {
      control.stop();
      return nullptr;
    }
    Job& job = jobs[next / job_events % jobs.size()];
    job.first = next;
    job.recorded.resize(std::min(job_events, production.events - next));
    next += job.recorded.size();
    if (production.overlay != nullptr) {
      for (std::vector<Hit>& hits : job.recorded) production.overlay->next(hits);
    }
    return &job;
  };
  const auto work = [&](Job* job) {
    simulate_job(simulation, production, *job);
    return job;
  };
  const auto finish = [&](const Job* job) {
    signal_hits += job->signal_hits;
    for_each_frame(job->frames, std::cref(deliver));
  };
  tbb::task_arena(threads).execute([&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(jobs.size(), tbb::make_filter<void, Job*>(serial_in_order, fetch) &
                                            tbb::make_filter<Job*, Job*>(parallel, work) &
                                            tbb::make_filter<Job*, void>(serial_in_order, finish));
  });
  return signal_hits;
}

}  // namespace mdctrig
