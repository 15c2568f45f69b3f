// The chain of stages that decides an event, condition → match → confirm → emit, and the places where it
// runs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mdctrig/chain/batch.hpp"
#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/chain/verdict.hpp"
#include "mdctrig/library/library.hpp"

namespace mdctrig {

/// A library and conditions prepared for one backend, device copies included. Immutable: threads may share
/// one.
class Chain {
 public:
  virtual ~Chain() = default;

  /// Decides the batch's events from `first` on, as far as its segment space lasts, which is at least one
  /// event. Returns `first` for the next pass; the first pass starts at 0. The batch must come from the same
  /// backend and be for the same chamber. Throws only if the device fails, after which no result can be
  /// trusted.
  virtual std::size_t run(Batch& batch, std::size_t first) const = 0;
  /// Writes a verdict for each hit of the batch, in place of keep bits and segments. A hit's verdict has the
  /// index of its keep bit, so `verdicts` has room for `batch.keep_bits()`. Throws as `run` does.
  virtual void judge(Batch& batch, std::span<Verdict> verdicts) const = 0;
};

/// Copies those of a column's values, of `width` bytes each, whose bit is set in `keep`. They fill `kept`
/// exactly, and nothing outside the two columns is touched.
using Compactor = void (*)(ByteView column, std::size_t width, const std::uint64_t* keep,
                           std::span<std::byte> kept);

/// Where the chain runs. Every backend gives exactly the same output.
class Backend {
 public:
  virtual ~Backend() = default;

  /// "reference", "cpu" or "cuda".
  virtual std::string name() const = 0;
  /// The instruction set or the device.
  virtual std::string hardware() const = 0;
  /// Throws, naming the size, if the device cannot pin its memory.
  virtual std::unique_ptr<Batch> make_batch(const Chamber& chamber) const = 0;
  virtual std::unique_ptr<const Chain> make_chain(const Library& library,
                                                  const Conditions& conditions) const = 0;
  /// It runs on the host for every backend, so that columns which no stage reads never cross the bus.
  virtual Compactor compactor() const = 0;
};

std::unique_ptr<Backend> reference_backend();
/// On the best instruction set of this host.
std::unique_ptr<Backend> cpu_backend();
/// One for each instruction set of this host, best first.
std::vector<std::unique_ptr<Backend>> cpu_backends();
/// Throws, with the reason, if this build has no CUDA or the device cannot be used. Devices are numbered as
/// by nvidia-smi, among those that CUDA_VISIBLE_DEVICES leaves.
std::unique_ptr<Backend> cuda_backend(int device);

}  // namespace mdctrig
