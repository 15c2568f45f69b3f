// The chain of stages that decides an event (condition → match → confirm → emit), and the backends that run
// the chain.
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

  /// Runs one pass: decides the batch's events from `first` on, until the batch's space for segments runs
  /// out. A pass decides at least one event. Returns `first` for the next pass; the first pass starts at 0.
  /// The batch must come from the same backend and be for the same chamber. Throws only if the device fails,
  /// after which no result can be trusted.
  virtual std::size_t run(Batch& batch, std::size_t first) const = 0;
  /// Writes a verdict for each hit of the batch, in place of keep bits and segments. A hit's verdict has the
  /// index of its keep bit, so `verdicts` has room for `batch.keep_bits()`. Throws as `run` does.
  virtual void judge(Batch& batch, std::span<Verdict> verdicts) const = 0;
};

/// A function that copies the values of `column` whose bit is set in `keep`. Each value has `width` bytes.
/// The copied values fill `kept` exactly, and no memory outside `column` and `kept` is touched.
using Compactor = void (*)(ByteView column, std::size_t width, const std::uint64_t* keep,
                           std::span<std::byte> kept);

/// An implementation of the chain for one kind of hardware. Every backend gives exactly the same output.
class Backend {
 public:
  virtual ~Backend() = default;

  /// "reference", "cpu" or "cuda".
  virtual std::string name() const = 0;
  /// The instruction set or the device.
  virtual std::string hardware() const = 0;
  /// Throws an Error that gives the size if the batch's memory cannot be pinned.
  virtual std::unique_ptr<Batch> make_batch(const Chamber& chamber) const = 0;
  virtual std::unique_ptr<const Chain> make_chain(const Library& library,
                                                  const Conditions& conditions) const = 0;
  /// The compactor runs on the host for every backend, so columns that no stage reads are never copied to a
  /// GPU.
  virtual Compactor compactor() const = 0;
};

std::unique_ptr<Backend> reference_backend();
/// The CPU backend for the best instruction set of this host.
std::unique_ptr<Backend> cpu_backend();
/// A CPU backend for each instruction set of this host, best first.
std::vector<std::unique_ptr<Backend>> cpu_backends();
/// Throws, with the reason, if this build has no CUDA or the device cannot be used. Devices are numbered as
/// by nvidia-smi, among those that CUDA_VISIBLE_DEVICES leaves.
std::unique_ptr<Backend> cuda_backend(int device);

}  // namespace mdctrig
