#pragma once

#include <bitset>
#include <cstdint>
#include <map>

namespace mdctrig {

/// A set of numbers for each of several series, such as the events of a run or the frames of a source. It
/// takes about two bits a number, if the numbers are close together.
class NumberSet {
 public:
  bool contains(std::uint64_t series, std::uint64_t number) const {
    const auto found = blocks_.find({series, number / block});
    return found != blocks_.end() && found->second[number % block];
  }
  /// Returns false if the number was already in the set.
  bool insert(std::uint64_t series, std::uint64_t number) {
    auto bit = blocks_[{series, number / block}][number % block];
    const bool is_new = !bit;
    bit = true;
    return is_new;
  }

 private:
  static constexpr std::size_t block = 512;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::bitset<block>> blocks_;
};

}  // namespace mdctrig
