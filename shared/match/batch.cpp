#include "mdctrig/match/batch.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

void Batch::adopt(void* memory) {
  memory_ = new (memory) BatchMemory;
  memory_->hit_begin[0] = 0;
  memory_->kept_begin[0] = 0;
}

void Batch::add(std::span<const std::uint32_t> hit_begin, std::span<const Wire> wires) {
  const std::uint32_t start = hits();
  copy_all(wires.subspan(hit_begin.front(), hit_begin.back() - hit_begin.front()), &memory_->wires[start]);
  for (const std::uint32_t end : hit_begin.subspan(1))
    memory_->hit_begin[++events_] = start + end - hit_begin.front();
}

void Batch::add(std::span<const Wire> wires) {
  add(std::array<std::uint32_t, 2>{0, std::uint32_t(wires.size())}, wires);
}

}  // namespace mdctrig
