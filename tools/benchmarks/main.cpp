// Times the chain in memory. tools/bench runs this and sets the figures beside their baselines.
#include <algorithm>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"
#include "workload.hpp"

namespace mdctrig::bench {

constexpr std::size_t more_than_caches = 96 << 20;

Workload::Workload(const std::string& events_path, Library library, Conditions conditions)
    : library(std::move(library)), conditions(std::move(conditions)) {
  EventReader reader(events_path, this->library.chamber());
  while (sample_.size() < more_than_caches && reader.read(sample_)) continue;
  if (sample_.empty()) throw Error("{} has no events", events_path);
}

ByteView Workload::frames(std::size_t events_per_frame) const {
  const std::lock_guard lock(mutex_);
  if (std::exchange(events_per_frame_, events_per_frame) == events_per_frame) return frames_;
  frames_.clear();
  frames_.reserve(2 * more_than_caches);
  FrameBuilder builder({}, events_per_frame);
  for (std::size_t events = 0; frames_.size() < more_than_caches && events < 96 * batch_events;)
    for_each_frame(sample_, [&](const Frame& frame) {
      for (std::size_t event = 0; event < frame.header.events; ++event, ++events)
        builder.add(frame, event, frames_);
    });
  return frames_;
}

std::span<const std::unique_ptr<Batch>> Workload::batches(const Backend& backend) const {
  const std::lock_guard lock(mutex_);
  if (std::exchange(backend_, &backend) == &backend) return batches_;
  batches_.clear();
  const std::uint16_t columns = Rule(backend, library, conditions).columns_read();
  for_each_frame(frames(batch_events), [&](const Frame& frame) {
    if (!frame.has(columns))
      throw Error("the events lack {}", hit_column_names(columns & ~frame.header.content));
    if (!batches_.empty() && batches_.back()->add(frame, columns)) return;
    if (!batches_.emplace_back(backend.make_batch(library.chamber()))->add(frame, columns))
      throw Error("a frame does not fit a batch");
  });
  return batches_;
}

namespace {

/// Times the chain alone: from the hits in a batch to the keep bits and segments in that batch.
void time_chain(benchmark::State& state, const Workload& workload, const Backend& backend) {
  const auto chain = backend.make_chain(workload.library, workload.conditions);
  auto batches = workload.batches(backend);
  // The reference is too slow for caches to matter, so one batch is enough.
  if (backend.name() == "reference") batches = batches.first(1);
  rotate(state, batches.size(), [&](std::size_t i) {
    for (std::size_t event = 0; event < batches[i]->events();) event = chain->run(*batches[i], event);
    return batches[i]->events();
  });
}

/// Times the filter from input frames to output frames, as a worker of the daemon runs it, with one frame in
/// each batch.
void time_filter(benchmark::State& state, const Workload& workload, const Backend& backend) {
  const Rule rule(backend, workload.library, workload.conditions);
  Filter filter(backend, rule.chamber());
  const ByteView input = workload.frames(state.range(0));
  std::vector<Frame> frames;
  for_each_frame(input, [&](const Frame& frame) { frames.push_back(frame); });
  Bytes output;
  FilterStatistics total;
  rotate(state, frames.size(), [&](std::size_t i) {
    output.clear();
    total += filter.run(rule, std::span(&frames[i], 1), output);
    return frames[i].header.events;
  });
  const auto share = [&](auto stage) {
    return benchmark::Counter(
        stage / std::chrono::duration<double>(total.packing + total.matching + total.unpacking),
        benchmark::Counter::kAvgThreads);
  };
  state.counters = {{"items_per_second", state.counters["items_per_second"]},
                    {"packing", share(total.packing)},
                    {"unpacking", share(total.unpacking)}};
}

void time_preparation(benchmark::State& state, const Workload& workload, const Backend& backend) {
  rotate(state, 1, [&](std::size_t) { return Rule(backend, workload.library).hash() != 0 ? 1 : 0; });
}

void add_benchmarks(const Workload& workload, const Backend& backend) {
  const auto add = [&](const char* kind, auto time) {
    const std::string name = fmt::format("{}/{}/{}", kind, backend.name(), backend.hardware());
    return benchmark::RegisterBenchmark(name.c_str(), time, std::cref(workload), std::cref(backend))
        ->UseRealTime();
  };
  add("chain", time_chain)->ThreadRange(1, 8);
  add("filter", time_filter)->RangeMultiplier(4)->Range(1, batch_events)->ThreadRange(1, 8);
  add("prepare", time_preparation);
}

}  // namespace
}  // namespace mdctrig::bench

int main(int argc, char** argv) try {
  using namespace mdctrig;
  benchmark::Initialize(&argc, argv);
  if (argc != 3 && argc != 4)
    throw Error("usage: mdctrig-bench EVENTS LIBRARY.tpl [CONDITIONS.csv] [--benchmark_...]");
  const Library library = load_library(argv[2]);
  const bench::Workload workload(argv[1], library,
                                 load_conditions(argc == 4 ? argv[3] : "", library.chamber()));

  auto backends = cpu_backends();
  backends.push_back(reference_backend());
#ifdef MDCTRIG_CUDA
  if (auto best = choose_backend("auto", workload.library).backend; best->name() == "cuda")
    bench::add_cuda_benchmarks(workload, *backends.emplace_back(std::move(best)));
#endif
  for (const auto& backend : backends) bench::add_benchmarks(workload, *backend);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "mdctrig-bench: %s\n", error.what());
  return 1;
}
