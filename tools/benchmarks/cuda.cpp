// Measures the two limits on the CUDA backend's speed: the kernels alone, and the PCIe transfers alone.
#include "mdctrig/chain/cuda/device_batch.hpp"
#include "mdctrig/io/bytes.hpp"
#include "workload.hpp"

namespace mdctrig::bench {
namespace {

using cuda::DeviceBatch;

std::span<const std::unique_ptr<Batch>> decided_batches(const Workload& workload, const Backend& backend) {
  auto batches = workload.batches(backend);
  const auto chain = backend.make_chain(workload.library, workload.conditions);
  for (const auto& batch : batches) chain->run(*batch, 0);
  return batches;
}

std::size_t output_bytes_of(Batch& batch) {
  std::size_t total = 0;
  cuda::for_each_output(batch.memory(), batch.memory(), batch.events(),
                        [&](const void*, void*, std::size_t bytes) { total += bytes; });
  return total;
}

/// Times the kernels on batches that are already in device memory, one batch after the other.
void time_kernels(benchmark::State& state, const Workload& workload, const Backend& backend) {
  const auto batches = decided_batches(workload, backend);
  auto& first = static_cast<DeviceBatch&>(*batches.front());
  const cuda::Tables tables = first.load(
      std::make_shared<const cuda::HostTables>(cuda::make_tables(workload.library, workload.conditions)));
  rotate(state, 1, [&](std::size_t) {
    std::size_t events = 0;
    for (const auto& batch : batches) {
      const cuda::DeviceArrays arrays = static_cast<DeviceBatch&>(*batch).arrays();
      cuda::check(launch_decide(tables, arrays, batch->events(), first.stream()), "launch");
      cuda::check(launch_gather(tables, arrays, 0, batch->events(), first.stream()), "launch");
      events += batch->events();
    }
    first.wait();
    return events;
  });
}

/// Times uploading each batch's input while downloading as many bytes as a batch's output. The two directions
/// run at once, and neither waits for a kernel.
void time_copies(benchmark::State& state, const Workload& workload, const Backend& backend) {
  const auto batches = decided_batches(workload, backend);
  const std::size_t output_bytes = output_bytes_of(*batches.front());
  const cuda::Stream up = cuda::new_stream();
  const cuda::Stream down = cuda::new_stream();
  rotate(state, 1, [&](std::size_t) {
    std::size_t events = 0;
    for (const auto& batch : batches) {
      BatchMemory* device = static_cast<DeviceBatch&>(*batch).arrays().memory;
      cuda::check(
          cudaMemcpyAsync(device, &batch->memory(), batch->input_bytes(), cudaMemcpyHostToDevice, up.get()),
          "copy");
      cuda::check(cudaMemcpyAsync(&batch->memory().segment_hits, &device->segment_hits, output_bytes,
                                  cudaMemcpyDeviceToHost, down.get()),
                  "copy");
      events += batch->events();
    }
    cuda::check(cudaDeviceSynchronize(), "copy");
    return events;
  });
  const auto events = static_cast<double>(batches.front()->events());
  state.counters["bytes_up"] = batches.front()->input_bytes() / events;
  state.counters["bytes_down"] = output_bytes / events;
}

}  // namespace

void add_cuda_benchmarks(const Workload& workload, const Backend& backend) {
  const auto add = [&](const char* name, auto time) {
    benchmark::RegisterBenchmark(name, time, std::cref(workload), std::cref(backend))->UseRealTime();
  };
  add("kernels", time_kernels);
  add("copies", time_copies);
}

}  // namespace mdctrig::bench
