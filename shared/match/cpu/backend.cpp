#include "mdctrig/match/backend.hpp"

#include "mdctrig/match/cpu/kernel.hpp"
#include "mdctrig/match/host_batch.hpp"

namespace mdctrig {
namespace {

struct CpuBatch : HostBatch {
  explicit CpuBatch(const Chamber& chamber) : work(GridLayout(chamber, cpu::block_positions)) {}
  cpu::Workspace work;
};

class CpuMatcher : public Matcher {
 public:
  CpuMatcher(const Library& library, cpu::Kernel kernel) : tables_(library), kernel_(kernel) {}
  std::size_t match(Batch& batch, std::size_t first) const override {
    return kernel_.match(tables_, static_cast<CpuBatch&>(batch).work, batch, first);
  }

 private:
  cpu::Tables tables_;
  cpu::Kernel kernel_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(cpu::Kernel kernel) : kernel_(kernel) {}
  std::string name() const override { return "cpu"; }
  std::string hardware() const override { return kernel_.instruction_set; }
  std::unique_ptr<Batch> make_batch(const Chamber& chamber) const override {
    return std::make_unique<CpuBatch>(chamber);
  }
  std::unique_ptr<const Matcher> make_matcher(const Library& library) const override {
    return std::make_unique<CpuMatcher>(library, kernel_);
  }

 private:
  cpu::Kernel kernel_;
};

}  // namespace

std::vector<std::unique_ptr<Backend>> cpu_backends() {
  std::vector<std::unique_ptr<Backend>> backends;
  for (const cpu::Kernel& kernel : cpu::host_kernels())
    backends.push_back(std::make_unique<CpuBackend>(kernel));
  return backends;
}

std::unique_ptr<Backend> cpu_backend() { return std::move(cpu_backends().front()); }

}  // namespace mdctrig
