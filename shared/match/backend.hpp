#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mdctrig/library/library.hpp"
#include "mdctrig/match/batch.hpp"

namespace mdctrig {

/// A library prepared for one backend, device copies included. Immutable: threads may share one.
class Matcher {
 public:
  virtual ~Matcher() = default;

  /// Matches the batch's events from `first` on, as far as its segment space lasts, which is at least one
  /// event. Returns `first` for the next pass; the first pass starts at 0. The batch must come from the same
  /// backend and be for the same chamber. Throws only if the device fails, after which no result can be
  /// trusted.
  virtual std::size_t match(Batch& batch, std::size_t first) const = 0;
};

/// Where matching runs. Every backend gives exactly the same output.
class Backend {
 public:
  virtual ~Backend() = default;

  /// "reference", "cpu" or "cuda".
  virtual std::string name() const = 0;
  /// The instruction set or the device.
  virtual std::string hardware() const = 0;
  /// Throws, naming the size, if the device cannot pin its memory.
  virtual std::unique_ptr<Batch> make_batch(const Chamber& chamber) const = 0;
  virtual std::unique_ptr<const Matcher> make_matcher(const Library& library) const = 0;
};

std::unique_ptr<Backend> reference_backend();
/// On the best instruction set of this host.
std::unique_ptr<Backend> cpu_backend();
/// One for each instruction set of this host, best first.
std::vector<std::unique_ptr<Backend>> cpu_backends();
/// Throws, with the reason, if this build has no CUDA or the device cannot be used.
std::unique_ptr<Backend> cuda_backend(int device);

struct BackendChoice {
  std::unique_ptr<Backend> backend;
  std::string description;  ///< Which backend, on what, and for "auto" why.
};

/// Opens "reference", "cpu", "cuda" or "auto". A GPU is taken only if it agrees with the reference on a test
/// batch under `library`. If it does not, "auto" takes the CPU and "cuda" throws.
BackendChoice choose_backend(const std::string& name, const Library& library, int device = 0);

}  // namespace mdctrig
