// The CUDA backend's own stages, run by plain loops, so that they are tested where there is no GPU.
#pragma once

#include <cstring>

#include "mdctrig/chain/backend.hpp"
#include "mdctrig/chain/cuda/chain.hpp"
#include "mdctrig/chain/host_batch.hpp"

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
    for_each(words_for_bits(count), [&](unsigned word) {
      std::uint64_t bits = 0;
      for_each(std::min(64U, count - 64 * word),
               [&](unsigned i) { bits |= std::uint64_t{test(64 * word + i)} << i; });
      words[word] = bits;
    });
  }
  template <class Word, class Body>
  void for_each_set_bit(std::span<const Word> words, Body body) {
    unsigned rank = sum(words.size(), [&](unsigned i) { return std::popcount(words[i]); });
    for_each(words.size_bytes() * 8, [&](unsigned bit) {
      if ((words[bit / (8 * sizeof(Word))] >> bit % (8 * sizeof(Word)) & 1) != 0) body(bit, --rank);
    });
  }
};

class CudaOnHostChain : public Chain {
 public:
  CudaOnHostChain(const Library& library, const Conditions& conditions)
      : owned_(cuda::make_tables(library, conditions)) {}

  std::size_t run(Batch& batch, std::size_t first) const override {
    const cuda::Tables tables = put_tables(owned_, [](const auto& array) { return std::span(array); });
    const std::size_t positions = batch.events() * tables.windows.size();
    HostBatch device;
    // All start as rubbish, since a device's memory holds what the last batch left.
    std::vector<std::uint32_t> counts(batch.events(), ~0U);
    std::vector<std::uint32_t> starts(positions / cuda::word_bits, ~0U);
    std::vector<std::uint16_t> fired_templates(positions, 1), merged_templates(positions, 1);
    std::vector<Mask> hits(positions, ~Mask{0});
    std::vector<std::uint32_t> shared(cuda::shared_words(tables), ~0U);
    const cuda::DeviceArrays arrays{&device.memory(),       counts.data(),           starts.data(),
                                    fired_templates.data(), merged_templates.data(), hits.data()};
    std::ranges::fill(device.memory().keep.values, ~std::uint64_t{0});

    SerialTeam team;
    std::memcpy(arrays.memory, &batch.memory(), batch.input_bytes());
    team.for_each(batch.events(),
                  [&](unsigned event) { cuda::decide_event(team, tables, arrays, shared.data(), event); });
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
  std::string name() const override { return "cuda_stages"; }
  std::string hardware() const override { return "host"; }
  std::unique_ptr<Batch> make_batch(const Chamber& /*chamber*/) const override {
    return std::make_unique<HostBatch>();
  }
  std::unique_ptr<const Chain> make_chain(const Library& library,
                                          const Conditions& conditions) const override {
    return std::make_unique<CudaOnHostChain>(library, conditions);
  }
  Compactor compactor() const override { return cpu_backend()->compactor(); }
};

}  // namespace mdctrig::testing
