#pragma once

#include <bitset>
#include <cstdint>
#include <map>

namespace mdctrig {

/// Numbers that count up within a series, such as the events of a run or the frames of a source. It takes
/// about two bits for each, if they are close together.
class NumberSet {
 public:
  bool contains(std::uint64_t series, std::uint64_t number) const {
    const auto found = blocks_.find({series, number / block});
    return found != blocks_.end() && found->second[number % block];
  }
  /// False if it was there already.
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
