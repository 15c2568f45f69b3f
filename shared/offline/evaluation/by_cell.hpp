#pragma once

#include <algorithm>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// A value for each cell of a chamber.
template <class T>
class ByCell {
 public:
  explicit ByCell(const Chamber& chamber)
      : columns_(std::ranges::max(chamber.superlayers(), {}, &Superlayer::columns).columns),
        values_(chamber.superlayers().size() * max_rows * columns_) {}

  auto& operator[](this auto& self, Cell cell) {
    return self.values_[(cell.superlayer * max_rows + cell.row) * self.columns_ + cell.column];
  }
  void fill(T value) { std::ranges::fill(values_, value); }

 private:
  std::size_t columns_;
  std::vector<T> values_;
};

}  // namespace mdctrig
