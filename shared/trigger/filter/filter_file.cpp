#include "mdctrig/filter/filter_file.hpp"

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>
#include <utility>

namespace mdctrig {
namespace {

/// A chunk of the file that one thread filters.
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

/// A job is large enough to amortise the scheduling, and small enough to stay in a core's cache.
constexpr std::size_t job_bytes = 256 << 10;
/// After this many events, a file that does not suit the rule is refused without reading the rest.
constexpr std::uint64_t enough_to_refuse = 1000;

}  // namespace

FilterStatistics filter_file(const std::string& path, const Backend& backend, const Rule& rule,
                             unsigned threads, const FrameVisitors& visitors, const ReadOptions& reading,
                             Forward forward) {
  EventReader reader(path, rule.chamber(), reading);
  std::vector<Job> jobs(threads);
  FilterStatistics total;
  unsigned fetched = 0;
  // At most `threads` jobs are in flight, and they finish in order, so the slots of `jobs` can be reused
  // round-robin.
  const auto fetch = [&](tbb::flow_control& control) {
    const unsigned slot = std::exchange(fetched, (fetched + 1) % threads);
    Bytes& input = jobs[slot].input;
    input.clear();
    while (input.size() < job_bytes && reader.read(input)) continue;
    if (input.empty()) control.stop();
    if (visitors.on_reading) for_each_frame(input, [&](const Frame& in) { visitors.on_reading(slot, in); });
    return slot;
  };
  const auto work = [&](unsigned slot) {
    Job& job = jobs[slot];
    if (!job.filter) job.filter.emplace(backend, rule.chamber(), forward);
    job.frames.clear();
    job.output.clear();
    for_each_frame(job.input, [&](const Frame& frame) { job.frames.push_back(frame); });
    job.statistics = job.filter->run(rule, job.frames, job.output);
    if (visitors.in_parallel)
      job.for_each_pair([&](const Frame& in, const Frame& out) { visitors.in_parallel(slot, in, out); });
    return slot;
  };
  const auto deliver = [&](unsigned slot) {
    total += jobs[slot].statistics;
    if (total.events >= enough_to_refuse && !reading.as_daemon) refuse_unsuited(rule, total, path);
    if (visitors.in_order) jobs[slot].for_each_pair(visitors.in_order);
  };
  tbb::task_arena(std::min<int>(threads, tbb::this_task_arena::max_concurrency())).execute([&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(threads, tbb::make_filter<void, unsigned>(serial_in_order, fetch) &
                                        tbb::make_filter<unsigned, unsigned>(parallel, work) &
                                        tbb::make_filter<unsigned, void>(serial_in_order, deliver));
  });
  if (!reading.as_daemon) refuse_unsuited(rule, total, path);
  return total;
}

}  // namespace mdctrig
