#include "mdctrig/chain/backend.hpp"

#include "mdctrig/chain/cuda/devices.hpp"
#include "mdctrig/chain/cuda/resident.hpp"

namespace mdctrig {
namespace {

/// The runtime keeps a current device for each thread, and any thread may call us.
void use(int device) { cuda::check(cudaSetDevice(device), "use the device"); }

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, device), "ask for a device's properties");
  return properties;
}

int find_device(int number) {
  int driver = 0;
  cuda::check(cudaDriverGetVersion(&driver), "find its driver");
  cuda::check_driver(driver, CUDART_VERSION);
  int count = 0;
  cuda::check(cudaGetDeviceCount(&count), "count its devices");
  std::vector<cuda::PciAddress> addresses;
  for (int device = 0; device < count; ++device) {
    const cudaDeviceProp properties = properties_of(device);
    addresses.push_back({properties.pciDomainID, properties.pciBusID, properties.pciDeviceID});
  }
  return cuda::runtime_number(number, addresses);
}

void reserve_shared_memory(const cuda::Tables& tables, const cudaDeviceProp& device) {
  cudaFuncAttributes kernel{};
  cuda::check(cudaFuncGetAttributes(&kernel, cuda::decide_kernel_address()),
              fmt::format("load its kernels on {}, of compute capability {}.{}", device.name, device.major,
                          device.minor));
  const int needed = cuda::shared_words(tables) * sizeof(std::uint32_t);
  if (needed <= kernel.maxDynamicSharedSizeBytes) return;
  // The limit is only ever raised, since the batches of another library may be under way.
  const int most = device.sharedMemPerBlockOptin - kernel.sharedSizeBytes;
  if (needed > most)
    throw Error("this chamber and library need {} bytes of shared memory, and {} has {}", needed, device.name,
                most);
  cuda::check(
      cudaFuncSetAttribute(cuda::decide_kernel_address(), cudaFuncAttributeMaxDynamicSharedMemorySize, most),
      "reserve shared memory");
}

class CudaChain : public Chain {
 public:
  CudaChain(const Library& library, const Conditions& conditions, int device,
            const cudaDeviceProp& properties)
      : tables_(library, conditions), device_(device) {
    reserve_shared_memory(tables_.get(), properties);
  }

  // All is queued at once, so while one batch's thread waits here, the others' copies and kernels overlap it.
  std::size_t run(Batch& any_batch, std::size_t first) const override {
    auto& batch = static_cast<cuda::DeviceBatch&>(any_batch);
    if (first == batch.events()) return first;
    use(device_);
    if (first == 0) {
      batch.upload();
      launch_decide(tables_.get(), batch.arrays(), batch.events(), batch.stream());
    }
    launch_gather(tables_.get(), batch.arrays(), first, batch.events(), batch.stream());
    cuda::launch_publish(batch.arrays().memory, &batch.memory(), batch.events(), batch.stream());
    batch.wait();
    return cuda::end_of_pass(batch, first);
  }

 private:
  cuda::DeviceTables tables_;
  int device_;
};

class CudaBackend : public Backend {
 public:
  explicit CudaBackend(int number) : device_(find_device(number)), properties_(properties_of(device_)) {
    use(device_);
    // By default a wait spins, and would take a core from the daemon's loop.
    cuda::check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "make its waits sleep");
  }

  std::string name() const override { return "cuda"; }
  std::string hardware() const override { return properties_.name; }
  std::unique_ptr<Batch> make_batch(const Chamber& chamber) const override {
    use(device_);
    return std::make_unique<cuda::DeviceBatch>(chamber);
  }
  std::unique_ptr<const Chain> make_chain(const Library& library,
                                          const Conditions& conditions) const override {
    use(device_);
    return std::make_unique<CudaChain>(library, conditions, device_, properties_);
  }
  Compactor compactor() const override { return cpu_backend()->compactor(); }

 private:
  int device_;
  cudaDeviceProp properties_;
};

}  // namespace

std::unique_ptr<Backend> cuda_backend(int device) { return std::make_unique<CudaBackend>(device); }

}  // namespace mdctrig
