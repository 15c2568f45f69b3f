// mdctrigd on the chosen backend, but with the fault that $FAULT names:
//   pin     no batch can be pinned
//   sticky  the device fails for good at the second batch; a GPU really does
//   hang    the second batch never ends
#include <atomic>
#include <cstdlib>
#include <thread>

#include "daemon/daemon.hpp"
#include "mdctrig/io/error.hpp"

void break_device();

namespace {

using namespace mdctrig;

class FaultyMatcher final : public Matcher {
 public:
  FaultyMatcher(std::unique_ptr<const Matcher> real, std::function<void()> fail)
      : real_(std::move(real)), fail_(std::move(fail)) {}

  std::size_t match(Batch& batch, std::size_t first) const override {
    if (batches_++ > 0) fail_();
    return real_->match(batch, first);
  }

 private:
  std::unique_ptr<const Matcher> real_;
  std::function<void()> fail_;
  mutable std::atomic<int> batches_ = 0;
};

class FaultyBackend final : public Backend {
 public:
  FaultyBackend(std::unique_ptr<Backend> real, std::string fault)
      : real_(std::move(real)), fault_(std::move(fault)) {}

  std::string name() const override { return real_->name(); }
  std::string hardware() const override { return real_->hardware(); }

  std::unique_ptr<Batch> make_batch(const Chamber& chamber) const override {
    if (fault_ == "pin") throw Error("cannot pin {} bytes of host memory", sizeof(BatchMemory));
    return real_->make_batch(chamber);
  }

  std::unique_ptr<const Matcher> make_matcher(const Library& library) const override {
    return std::make_unique<FaultyMatcher>(real_->make_matcher(library), [this] { fail(); });
  }

 private:
  void fail() const {
    if (fault_ == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
#ifdef MDCTRIG_CUDA
    if (name() == "cuda") return break_device();
#endif
    throw Error("the device is broken");
  }

  std::unique_ptr<Backend> real_;
  std::string fault_;
};

}  // namespace

int main(int argc, char** argv) {
  return mdctrig::daemon::run(argc, argv, [](const std::string& name, const Library& library, int device) {
    const char* fault = std::getenv("FAULT");
    BackendChoice choice = choose_backend(name, library, device);
    choice.backend =
        std::make_unique<FaultyBackend>(std::move(choice.backend), fault == nullptr ? "" : fault);
    return choice;
  });
}
