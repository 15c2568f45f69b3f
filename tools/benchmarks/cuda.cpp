// What bounds the CUDA matcher: its kernels on their own, and the bus on its own.
#include "mdctrig/io/bytes.hpp"
#include "mdctrig/match/cuda/resident.hpp"
#include "plain_kernel.hpp"
#include "workload.hpp"

namespace mdctrig::bench {
namespace {

using cuda::DeviceBatch;

std::span<const std::unique_ptr<Batch>> matched_batches(const Workload& workload, const Backend& backend) {
  auto batches = workload.batches(backend);
  const auto matcher = backend.make_matcher(workload.library);
  for (const auto& batch : batches) matcher->match(*batch, 0);
  return batches;
}

/// The size and a digest of a batch's output.
std::pair<std::size_t, std::uint64_t> output_of(Batch& batch) {
  std::pair<std::size_t, std::uint64_t> output;
  cuda::for_each_output(batch.memory(), batch.memory(), batch.events(),
                        [&](const void* from, void*, std::size_t bytes) {
                          output.first += bytes;
                          output.second += hash({static_cast<const std::byte*>(from), bytes});
                        });
  return output;
}

/// Matching and compaction, from device memory to device memory, one batch after the other.
void time_kernels(benchmark::State& state, const Workload& workload, const Backend& backend, bool plain) {
  const auto batches = matched_batches(workload, backend);
  const cuda::DeviceTables tables(workload.library);
  const auto templates = workload.library.templates();
  const cuda::Memory on_device = cuda::device_copy(templates.data(), templates.size_bytes());
  auto& sample = static_cast<DeviceBatch&>(*batches.front());
  const auto expected = output_of(sample);
  rotate(state, 1, [&](std::size_t) {
    std::size_t events = 0;
    for (const auto& batch : batches) {
      const cuda::DeviceArrays arrays = static_cast<DeviceBatch&>(*batch).arrays();
      if (plain)
        launch_plain_match({static_cast<const Template*>(on_device.get()), templates.size()}, tables.get(),
                           arrays, batch->events(), sample.stream());
      else
        launch_match(tables.get(), arrays, batch->events(), sample.stream());
      launch_gather(tables.get(), arrays, 0, batch->events(), sample.stream());
      events += batch->events();
    }
    sample.wait();
    return events;
  });
  cuda::launch_publish(sample.arrays().memory, &sample.memory(), sample.events(), sample.stream());
  sample.wait();
  if (output_of(sample) != expected) state.SkipWithError("this kernel's output differs");
}

/// Each batch's input up and as many bytes as its output down, both ways at once, with nothing to wait for.
void time_copies(benchmark::State& state, const Workload& workload, const Backend& backend) {
  const auto batches = matched_batches(workload, backend);
  const std::size_t output_bytes = output_of(*batches.front()).first;
  const cuda::Stream up = cuda::new_stream();
  const cuda::Stream down = cuda::new_stream();
  rotate(state, 1, [&](std::size_t) {
    std::size_t events = 0;
    for (const auto& batch : batches) {
      BatchMemory* device = static_cast<DeviceBatch&>(*batch).arrays().memory;
      cuda::check(cudaMemcpyAsync(device, &batch->memory(), cuda::input_bytes(*batch), cudaMemcpyHostToDevice,
                                  up.get()),
                  "copy");
      cuda::check(cudaMemcpyAsync(&batch->memory().kept_wires, &device->kept_wires, output_bytes,
                                  cudaMemcpyDeviceToHost, down.get()),
                  "copy");
      events += batch->events();
    }
    cuda::check(cudaDeviceSynchronize(), "copy");
    return events;
  });
  const auto events = static_cast<double>(batches.front()->events());
  state.counters["bytes_up"] = cuda::input_bytes(*batches.front()) / events;
  state.counters["bytes_down"] = output_bytes / events;
}

}  // namespace

void add_cuda_benchmarks(const Workload& workload, const Backend& backend) {
  const auto add = [&](const char* name, auto time, auto... more) {
    benchmark::RegisterBenchmark(name, time, std::cref(workload), std::cref(backend), more...)->UseRealTime();
  };
  add("kernels/screened", time_kernels, false);
  add("kernels/plain", time_kernels, true);
  add("copies", time_copies);
}

}  // namespace mdctrig::bench
