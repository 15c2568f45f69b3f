#pragma once

#include <sys/mman.h>

#include <cstring>
#include <new>
#include <span>

#include "mdctrig/io/bytes.hpp"

namespace emulated_gpu {

/// Memory that starts as garbage and ends at an inaccessible page, so that an access past its end stops the
/// process. Its start is only as aligned as its size.
class FencedMemory {
 public:
  explicit FencedMemory(std::size_t size)
      : mapped_size_(mdctrig::round_up(size, fence) + 2 * fence),
        mapped_(static_cast<std::byte*>(
            mmap(nullptr, mapped_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    if (mapped_ == MAP_FAILED) throw std::bad_alloc();
    mprotect(mapped_ + fence, mapped_size_ - 2 * fence, PROT_READ | PROT_WRITE);
    bytes_ = {mapped_ + mapped_size_ - fence - size, size};
    fill_with_rubbish();
  }
  FencedMemory(const FencedMemory&) = delete;
  ~FencedMemory() { munmap(mapped_, mapped_size_); }

  std::span<std::byte> bytes() const { return bytes_; }
  void fill_with_rubbish() { std::memset(bytes_.data(), 0xa5, bytes_.size()); }

 private:
  static constexpr std::size_t fence = 64 << 10;

  std::size_t mapped_size_;
  std::byte* mapped_;
  std::span<std::byte> bytes_;
};

}  // namespace emulated_gpu
