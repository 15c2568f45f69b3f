// A CUDA runtime that checks its caller, with two devices.
//
// Work stays in its stream until the host waits for that stream, so whoever forgets a wait reads old bytes.
// New memory holds rubbish. An error in a kernel sticks to its device. With $EMULATED_GPU_LOG set, each
// allocation and each release is written to standard error.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "tests/emulated_gpu/fenced_memory.hpp"
#include "tests/emulated_gpu/launch.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
struct CUstream_st {
  std::vector<std::function<cudaError_t()>> work;
};

namespace emulated_gpu {
namespace {

/// The most static shared memory that our kernels use, as tests/system/test_builds.py checks.
constexpr std::size_t static_shared_bytes = 3072;
/// The shared memory that a block may use without opting in to more.
constexpr std::size_t default_shared_bytes = 48 << 10;

struct Allocation : FencedMemory {
  using FencedMemory::FencedMemory;
  bool holds(const void* address, std::size_t size) const {
    const auto* const first = static_cast<const std::byte*>(address);
    return first >= bytes().data() && first + size <= bytes().data() + bytes().size();
  }
};
using Heap = std::list<Allocation>;

bool holds(const Heap& heap, const void* address, std::size_t size) {
  return std::ranges::any_of(heap, [&](const Allocation& one) { return one.holds(address, size); });
}

struct Device {
  /// Null if the stream is another device's.
  CUstream_st* find(cudaStream_t stream) {
    if (stream == nullptr) return &default_stream;
    return std::ranges::any_of(streams, [&](const CUstream_st& own) { return &own == stream; }) ? stream
                                                                                                : nullptr;
  }

  cudaError_t queue(cudaStream_t stream, std::function<cudaError_t()> work) {
    if (find(stream) == nullptr) return cudaErrorInvalidResourceHandle;
    find(stream)->work.push_back(std::move(work));
    return cudaSuccess;
  }

  cudaError_t finish(CUstream_st& stream) {
    for (const auto& work : std::exchange(stream.work, {}))
      if (sticky_error == cudaSuccess) sticky_error = work();
    return sticky_error;
  }

  cudaDeviceProp properties;
  Heap memory;
  CUstream_st default_stream;
  std::list<CUstream_st> streams;
  std::map<const void*, std::size_t> allowed_shared_bytes;  ///< The limit of each kernel that has raised it.
  cudaError_t sticky_error = cudaSuccess;
};

struct Host {
  std::mutex mutex;  ///< Held through each call, and so while a kernel runs.
  Heap pinned_memory;
  /// CUDA's order is the reverse of the bus order here, so that a test fails if the code mixes up the two.
  Device devices[2]{{{"emulated T4", 7, 5, 0, 0x81, 0, 64 << 10}},
                    {{"emulated H100", 9, 0, 0, 0x3b, 0, 227 << 10}}};
};

/// Never destroyed, since other threads may still call while the process exits.
Host& host() {
  static Host& only = *new Host;
  return only;
}

thread_local std::optional<int> current_device;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t noted(cudaError_t status) { return status == cudaSuccess ? status : last_error = status; }

/// The common wrapper of every runtime call that needs a device.
template <class Call>
cudaError_t on_device(Call call) {
  if (!current_device) fail("a thread that chose no device would start a context on the first");
  const std::scoped_lock lock(host().mutex);
  Device& device = host().devices[*current_device];
  return noted(device.sticky_error != cudaSuccess ? device.sticky_error : call(device));
}

void log(const char* verb, std::size_t bytes) {
  if (std::getenv("EMULATED_GPU_LOG")) std::fprintf(stderr, "emulated GPU: %s %zu bytes\n", verb, bytes);
}

cudaError_t allocate(Heap& heap, void** address, std::size_t bytes) {
  log("allocates", bytes);
  *address = heap.emplace_back(bytes).bytes().data();
  return cudaSuccess;
}

/// As on a GPU, this first waits for every stream of the device.
cudaError_t release(Device& device, Heap& heap, void* address) {
  const auto found =
      std::ranges::find(heap, address, [](const Allocation& one) -> void* { return one.bytes().data(); });
  if (found == heap.end()) fail("memory is freed twice, or on another device than its own");
  device.finish(device.default_stream);
  for (CUstream_st& stream : device.streams) device.finish(stream);
  log("frees", found->bytes().size());
  heap.erase(found);
  return cudaSuccess;
}

}  // namespace

void require_reachable(const void* address) {
  on_device([&](Device& device) {
    if (!holds(device.memory, address, 1) && !holds(host().pinned_memory, address, 1))
      fail("a kernel is given memory that is neither its device's nor pinned");
    return cudaSuccess;
  });
}

void queue_kernel(const void* address, const Configuration& configuration, std::function<void()> kernel) {
  on_device([&](Device& device) {
    if (configuration.blocks == 0 || configuration.threads == 0 || configuration.threads > 1024)
      return cudaErrorInvalidConfiguration;
    const auto allowed =
        device.allowed_shared_bytes.try_emplace(address, default_shared_bytes - static_shared_bytes);
    if (configuration.shared_bytes > allowed.first->second) return cudaErrorInvalidValue;
    return device.queue(configuration.stream, [configuration, kernel = std::move(kernel)] {
      return run_grid(configuration, kernel) ? cudaSuccess : cudaErrorLaunchFailure;
    });
  });
}

}  // namespace emulated_gpu

using namespace emulated_gpu;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  return std::array{"no error",       "invalid argument",        "invalid configuration",
                    "invalid device", "invalid resource handle", "a kernel failed"}
      .at(error);
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = std::size(host().devices);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (device < 0 || device >= std::ssize(host().devices)) return noted(cudaErrorInvalidDevice);
  *properties = host().devices[device].properties;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= std::ssize(host().devices)) return noted(cudaErrorInvalidDevice);
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device.value_or(0);
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) {
  return on_device([](Device&) { return cudaSuccess; });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  *attributes = {static_shared_bytes};
  return on_device([](Device&) { return cudaSuccess; });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*attribute*/, int value) {
  return on_device([&](Device& device) {
    if (value + static_shared_bytes > device.properties.sharedMemPerBlockOptin) return cudaErrorInvalidValue;
    device.allowed_shared_bytes[kernel] = value;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return on_device([&](Device& device) { return allocate(device.memory, address, bytes); });
}

cudaError_t cudaFree(void* address) {
  return on_device([&](Device& device) { return release(device, device.memory, address); });
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return on_device([&](Device&) { return allocate(host().pinned_memory, address, bytes); });
}

cudaError_t cudaFreeHost(void* address) {
  return on_device([&](Device& device) { return release(device, host().pinned_memory, address); });
}

cudaError_t cudaMemset(void* address, int value, std::size_t bytes) {
  return on_device([&](Device& device) {
    if (!holds(device.memory, address, bytes)) return cudaErrorInvalidValue;
    return device.queue(nullptr, [=] {
      std::memset(address, value, bytes);
      return cudaSuccess;
    });
  });
}

// As on a GPU, an upload from pageable memory returns once the bytes are staged, and before they arrive.
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return on_device([&](Device& device) {
    const bool up = kind == cudaMemcpyHostToDevice;
    if (!holds(device.memory, up ? to : from, bytes)) return cudaErrorInvalidValue;
    if (!up) {  // It waits for none of our streams, so what they have yet to write is missing.
      std::memcpy(to, from, bytes);
      return cudaSuccess;
    }
    return device.queue(nullptr, [to, staged = std::string(static_cast<const char*>(from), bytes)] {
      staged.copy(static_cast<char*>(to), staged.size());
      return cudaSuccess;
    });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return on_device([&](Device& device) {
    const bool up = kind == cudaMemcpyHostToDevice;
    if (!holds(device.memory, up ? to : from, bytes)) return cudaErrorInvalidValue;
    if (!holds(host().pinned_memory, up ? from : to, bytes))
      fail("a copy on a stream has host memory that is not pinned, and would not overlap other work");
    return device.queue(stream, [=] {
      std::memcpy(to, from, bytes);
      return cudaSuccess;
    });
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (flags != cudaStreamNonBlocking)
    fail("only streams that never wait for the default stream are emulated");
  return on_device([&](Device& device) {
    *stream = &device.streams.emplace_back();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return on_device([&](Device& device) {
    if (device.find(stream) == nullptr) fail("a stream is destroyed on another device than its own");
    if (!stream->work.empty()) fail("a stream is destroyed with work that nobody waited for");
    device.streams.remove_if([&](const CUstream_st& own) { return &own == stream; });
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return on_device([&](Device& device) {
    return device.find(stream) ? device.finish(*device.find(stream)) : cudaErrorInvalidResourceHandle;
  });
}
