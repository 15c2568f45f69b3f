#include "mdctrig/simulation/simulate_frames.hpp"

#include "mdctrig/io/parallel.hpp"

namespace mdctrig {
namespace {

/// A divisor of a batch, and few enough that nominal events with truth fit one frame.
constexpr std::uint64_t job_events = 256;

struct Job {
  std::uint64_t first = 0;
  std::vector<std::vector<Hit>> recorded;  ///< One for each event.
  std::optional<Readout> readout;          ///< Made on first use: a small sample needs few threads.
  Bytes frames;
  std::uint64_t signal_hits = 0;
};

}  // namespace

std::uint64_t simulate_frames(const Simulation& simulation, const Production& production,
                              const std::function<void(const Frame&)>& deliver) {
  std::vector<Job> jobs(production.threads);
  std::uint64_t next = 0;

  const auto fetch = [&](unsigned thread) {
    Job& job = jobs[thread];
    job.first = next;
    job.recorded.resize(std::min(job_events, production.events - next));
    next += job.recorded.size();
    if (production.overlay != nullptr) {
      for (std::vector<Hit>& hits : job.recorded) production.overlay->next(hits);
    }
    return !job.recorded.empty();
  };
  const auto work = [&](unsigned thread) {
    Job& job = jobs[thread];
    FrameBuilder builder({.content = production.content, .chamber = simulation.chamber().id()});
    std::vector<Hit> hits;
    if (!job.readout) job.readout.emplace();
    job.frames.clear();
    for (std::size_t i = 0; i < job.recorded.size(); ++i) {
      simulation.make_event(job.first + i, job.recorded[i], *job.readout, hits);
      job.signal_hits += hits.size() - std::ranges::count(hits, 0, &Hit::track);
      builder.add(production.run, job.first + i, 0, hits, job.frames);
    }
    builder.flush(job.frames);
  };
  run_in_order(production.threads, {fetch, work, [&](unsigned thread) {
                                      for_each_frame(jobs[thread].frames, std::cref(deliver));
                                    }});
  std::uint64_t signal_hits = 0;
  for (const Job& job : jobs) signal_hits += job.signal_hits;
  return signal_hits;
}

}  // namespace mdctrig
