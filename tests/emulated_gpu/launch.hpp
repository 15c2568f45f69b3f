// What a kernel's source calls on the emulated device.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <type_traits>

namespace emulated_gpu {

/// Ends the process with a message. This is for the faults that a real GPU might let pass.
[[noreturn]] void fail(const char* fault);

/// The indices and dynamic shared memory of the CUDA thread that is running.
struct Place {
  struct Index {
    unsigned x;
  } thread, block, grid;
  void* dynamic_shared_memory;
};
extern Place place;

void barrier();
unsigned ballot(unsigned lanes, bool vote);
void trap();

/// What stands between `<<<` and `>>>`.
struct Configuration {
  unsigned blocks;
  unsigned threads;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

/// Runs `kernel` once for each thread of each block. False if a thread trapped.
bool run_grid(const Configuration& configuration, const std::function<void()>& kernel);

void queue_kernel(const void* address, const Configuration& configuration, std::function<void()> kernel);
/// Fails unless a kernel on the current device can reach the address.
void require_reachable(const void* address);

/// The build rewrites `kernel<<<configuration>>>(arguments)` as `launch(kernel, {configuration})(arguments)`.
template <class... Parameters>
auto launch(void (*kernel)(Parameters...), Configuration configuration) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...) && (sizeof(Parameters) + ... + 0) <= 4096);
  return [=](Parameters... arguments) {
    [[maybe_unused]] const auto check = []<class T>(const T& argument) {
      if constexpr (std::is_pointer_v<T>) require_reachable(argument);
    };
    (check(arguments), ...);
    queue_kernel(reinterpret_cast<const void*>(kernel), configuration, [=] { kernel(arguments...); });
  };
}

}  // namespace emulated_gpu
