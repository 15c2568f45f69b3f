#include "mdctrig/filter/filter_file.hpp"

#include <optional>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/parallel.hpp"

namespace mdctrig {
namespace {

/// One thread's share of the file at a time.
struct Job {
  std::optional<Filter> filter;  ///< Made on first use: a small file needs few threads.
  Bytes input;
  Bytes output;
  std::vector<Frame> frames;
  FilterStatistics statistics;

  template <class Visit>
  void for_each_pair(Visit visit) const {
    auto in = frames.begin();
    for_each_frame(output, [&](const Frame& out) { visit(*in++, out); });
  }
};

/// Enough to amortise taking turns, and little enough to stay in a core's cache.
constexpr std::size_t job_bytes = 256 << 10;

}  // namespace

FilterStatistics filter_file(const std::string& path, const Backend& backend, const Rule& rule,
                             unsigned threads, const FrameVisitors& visitors) {
  EventReader reader(path, rule.chamber());
  std::vector<Job> jobs(threads);
  FilterStatistics total;
  const auto fetch = [&](unsigned thread) {
    Bytes& input = jobs[thread].input;
    input.clear();
    while (input.size() < job_bytes && reader.read(input)) continue;
    return !input.empty();
  };
  const auto work = [&](unsigned thread) {
    Job& job = jobs[thread];
    if (!job.filter) job.filter.emplace(backend, rule.chamber());
    job.frames.clear();
    job.output.clear();
    for_each_frame(job.input, [&](const Frame& frame) { job.frames.push_back(frame); });
    job.statistics = job.filter->run(rule, job.frames, job.output);
    if (visitors.in_parallel)
      job.for_each_pair([&](const Frame& in, const Frame& out) { visitors.in_parallel(thread, in, out); });
  };
  const auto deliver = [&](unsigned thread) {
    total += jobs[thread].statistics;
    if (visitors.in_order) jobs[thread].for_each_pair(visitors.in_order);
  };
  run_in_order(threads, {fetch, work, deliver});
  return total;
}

}  // namespace mdctrig
