#include "mdctrig/match/backend.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/match/cuda/resident.hpp"

namespace mdctrig {
namespace {

/// The runtime keeps a current device for each thread, and any thread may call us.
void use(int device) { cuda::check(cudaSetDevice(device), "use the device"); }

class CudaMatcher : public Matcher {
 public:
  CudaMatcher(const Library& library, int device) : tables_(library), device_(device) {}

  // All is queued at once, so while one batch's thread waits here, the others' copies and kernels overlap it.
  std::size_t match(Batch& any_batch, std::size_t first) const override {
    auto& batch = static_cast<cuda::DeviceBatch&>(any_batch);
    if (first == batch.events()) return first;
    use(device_);
    if (first == 0) {
      batch.upload();
      launch_match(tables_.get(), batch.arrays(), batch.events(), batch.stream());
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
  explicit CudaBackend(int device) : device_(device) {
    int driver = 0;
    cuda::check(cudaDriverGetVersion(&driver), "find its driver");
    if (driver == 0) throw Error("no CUDA driver is installed");
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, device), fmt::format("open device {}", device));
    hardware_ = properties.name;
    use(device);
    cuda::prepare_kernels();
  }

  std::string name() const override { return "cuda"; }
  std::string hardware() const override { return hardware_; }
  std::unique_ptr<Batch> make_batch(const Chamber& chamber) const override {
    use(device_);
    return std::make_unique<cuda::DeviceBatch>(chamber);
  }
  std::unique_ptr<const Matcher> make_matcher(const Library& library) const override {
    use(device_);
    return std::make_unique<CudaMatcher>(library, device_);
  }

 private:
  int device_;
  std::string hardware_;
};

}  // namespace

std::unique_ptr<Backend> cuda_backend(int device) { return std::make_unique<CudaBackend>(device); }

}  // namespace mdctrig
