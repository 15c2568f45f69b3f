// The CUDA matcher's own steps, run by plain loops, so that they are tested where there is no GPU.
#pragma once

#include <cstring>

#include "mdctrig/match/backend.hpp"
#include "mdctrig/match/cuda/steps.hpp"
#include "mdctrig/match/host_batch.hpp"

namespace mdctrig::testing {

/// Goes backward where it can, since no step may depend on the order of its threads.
struct SerialTeam {
  static constexpr unsigned threads = 128;

  template <class Body>
  void for_each(unsigned count, Body body) {
    while (count > 0) body(--count);
  }
  template <class Term>
  unsigned sum(unsigned count, Term term) {
    unsigned total = 0;
    for_each(count, [&](unsigned i) { total += term(i); });
    return total;
  }
  template <class Test>
  void pack_bits(unsigned count, Test test, std::uint64_t* words) {
    std::fill_n(words, (count + 63) / 64, 0);
    for_each(count, [&](unsigned i) { words[i / 64] |= std::uint64_t{test(i)} << i % 64; });
  }
  template <class Word, class Body>
  void for_each_set_bit(std::span<const Word> words, Body body) {
    unsigned rank = sum(words.size(), [&](unsigned i) { return std::popcount(words[i]); });
    for_each(words.size_bytes() * 8, [&](unsigned bit) {
      if ((words[bit / (8 * sizeof(Word))] >> bit % (8 * sizeof(Word)) & 1) != 0) body(bit, --rank);
    });
  }
};

class CudaOnHostMatcher : public Matcher {
 public:
  explicit CudaOnHostMatcher(const Library& library) : owned_(cuda::make_tables(library)) {}

  std::size_t match(Batch& batch, std::size_t first) const override {
    const cuda::Tables tables = put_tables(owned_, [](const auto& array) { return std::span(array); });
    const std::size_t positions = batch.events() * tables.windows.size();
    HostBatch device;
    std::vector<cuda::Counts> counts(batch.events());
    std::vector<std::uint32_t> fired(positions / cuda::word_bits, ~0U);
    std::vector<std::uint16_t> first_templates(positions);
    std::vector<Mask> retained(positions);
    std::vector<std::uint32_t> shared(cuda::EventPlanes::words(tables), ~0U);
    const cuda::DeviceArrays arrays{&device.memory(), counts.data(), fired.data(), first_templates.data(),
                                    retained.data()};

    SerialTeam team;
    std::memcpy(arrays.memory, &batch.memory(), cuda::input_bytes(batch));
    team.for_each(batch.events(),
                  [&](unsigned event) { cuda::match_event(team, tables, arrays, shared.data(), event); });
    team.for_each(batch.events() - first,
                  [&](unsigned i) { cuda::gather_event(team, tables, arrays, first, first + i); });
    cuda::for_each_output(
        device.memory(), batch.memory(), batch.events(),
        [](const void* from, void* to, std::size_t bytes) { std::memcpy(to, from, bytes); });
    return cuda::end_of_pass(batch, first);
  }

 private:
  cuda::BasicTables<cuda::Owned> owned_;
};

class CudaOnHost : public Backend {
 public:
  std::string name() const override { return "cuda_steps"; }
  std::string hardware() const override { return "host"; }
  std::unique_ptr<Batch> make_batch(const Chamber& /*chamber*/) const override {
    return std::make_unique<HostBatch>();
  }
  std::unique_ptr<const Matcher> make_matcher(const Library& library) const override {
    return std::make_unique<CudaOnHostMatcher>(library);
  }
};

}  // namespace mdctrig::testing
