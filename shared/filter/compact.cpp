#include "mdctrig/filter/compact.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mdctrig/filter/compact.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mdctrig::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void compact(const std::uint32_t* values, std::size_t count, const std::uint64_t* bits, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 64> d;
  std::size_t i = 0;
  for (; i + Lanes(d) <= count; i += Lanes(d)) {
    const std::uint64_t next = bits[i / 64] >> i % 64;
    const auto chosen = LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&next));
    out += CompressBlendedStore(LoadU(d, values + i), chosen, d, out);
  }
  for (; i < count; ++i)
    if ((bits[i / 64] >> i % 64 & 1) != 0) std::memcpy(out++, values + i, sizeof *out);
}

}  // namespace mdctrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mdctrig {

HWY_EXPORT(compact);

void compact(const void* values, std::size_t count, const std::uint64_t* bits, void* out) {
  HWY_DYNAMIC_DISPATCH(compact)(static_cast<const std::uint32_t*>(values), count, bits,
                                static_cast<std::uint32_t*>(out));
}

}  // namespace mdctrig
#endif
