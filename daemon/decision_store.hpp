#pragma once

#include <filesystem>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig::daemon {

/// Stores the files that each decision hash stands for, as library.tpl, conditions.csv and any menu.csv in
/// the folder HASH. Beyond its bounds it removes the decisions that were loaded longest ago. It touches no
/// other file in its folder.
class DecisionStore {
 public:
  struct Bounds {
    std::size_t decisions = 1000;
    std::uintmax_t bytes = 256 << 20;
  };

  DecisionStore(std::filesystem::path path, Bounds bounds) : path_(std::move(path)), bounds_(bounds) {}

  /// Empty `conditions` are stored as a table without rows. Throws if the files cannot be written.
  void keep(std::uint64_t decision, ByteView library, ByteView conditions, ByteView menu = {}) const;

 private:
  void trim(const std::filesystem::path& newest) const;

  std::filesystem::path path_;
  Bounds bounds_;
};

}  // namespace mdctrig::daemon
