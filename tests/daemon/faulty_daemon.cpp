// mdctrigd on the chosen backend, but with the fault that $FAULT names, if any:
//   pin     no batch can be pinned
//   sticky  the device fails for good at the second batch; a GPU really does
//   hang    the second batch never ends
//   slow    every batch takes 10 ms
//   free    freeing a library never ends
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "daemon/daemon.hpp"
#include "mdctrig/io/error.hpp"

void break_device();

namespace {

using namespace mdctrig;

bool fault_is(std::string_view name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && fault == name;
}

void hang() { std::this_thread::sleep_for(std::chrono::hours(1)); }

class FaultyChain final : public Chain {
 public:
  FaultyChain(std::unique_ptr<const Chain> real, std::function<void()> fail)
      : real_(std::move(real)), fail_(std::move(fail)) {}
  ~FaultyChain() override {
    if (!fault_is("free")) return;
    std::puts("freeing a library");
    std::fflush(stdout);
    hang();
  }

  std::size_t run(Batch& batch, std::size_t first) const override {
    if (fault_is("slow")) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (batches_++ > 0) fail_();
    return real_->run(batch, first);
  }
  void judge(Batch& batch, std::span<Verdict> verdicts) const override { real_->judge(batch, verdicts); }

 private:
  std::unique_ptr<const Chain> real_;
  std::function<void()> fail_;
  mutable std::atomic<int> batches_ = 0;
};

class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(std::unique_ptr<Backend> real) : real_(std::move(real)) {}

  std::string name() const override { return real_->name(); }
  std::string hardware() const override { return real_->hardware(); }
  Compactor compactor() const override { return real_->compactor(); }

  std::unique_ptr<Batch> make_batch(const Chamber& chamber) const override {
    if (fault_is("pin")) throw Error("cannot pin {} bytes of host memory", sizeof(BatchMemory));
    return real_->make_batch(chamber);
  }

  std::unique_ptr<const Chain> make_chain(const Library& library,
                                          const Conditions& conditions) const override {
    return std::make_unique<FaultyChain>(real_->make_chain(library, conditions), [this] { fail(); });
  }

 private:
  void fail() const {
    if (fault_is("hang")) hang();
    if (!fault_is("sticky")) return;
#ifdef MDCTRIG_CUDA
    if (name() == "cuda") return break_device();
#endif
    throw Error("the device is broken");
  }

  std::unique_ptr<Backend> real_;
};

}  // namespace

int main(int argc, char** argv) {
  return mdctrig::daemon::run(argc, argv, [](const std::string& name, const Library& library, int device) {
    BackendChoice choice = choose_backend(name, library, device);
    choice.backend = std::make_unique<FaultyBackend>(std::move(choice.backend));
    return choice;
  });
}
