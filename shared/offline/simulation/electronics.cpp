#include "mdctrig/simulation/electronics.hpp"

#include <cmath>

namespace mdctrig {
namespace {

/// The ionisation in a thin layer of gas, as a multiple of its mean. It follows Moyal's approximation of
/// Landau's distribution, with a width of 40%.
double draw_straggling(Random& random) {
  constexpr double moyal_mean = 1.2704;
  constexpr double width = 0.18;
  const double normal = random.normal();
  return 1 + width * (-std::log(normal * normal + 1e-30) - moyal_mean);
}

}  // namespace

Hit Electronics::digitise(const Pulse& pulse, double start_time, Random& random) const {
  Hit hit = pulse.hit;
  hit.tdc = static_cast<std::int32_t>(std::floor(tdc.zero + tdc.per_ns * (pulse.time - start_time)));
  const double charge = adc_per_mm * pulse.ionisation * draw_straggling(random);
  hit.adc = static_cast<std::int32_t>(std::clamp(charge + 0.5, 1.0, 1e9));
  return hit;
}

void Electronics::merge(std::span<const Hit> recorded, std::vector<Hit>& hits) const {
  if (recorded.empty()) return;
  hits.append_range(recorded);
  std::ranges::stable_sort(hits, {}, &Hit::wire);
  std::size_t last = 0;
  for (const Hit& hit : std::span(hits).subspan(1)) {
    Hit& held = hits[last];
    if (hit.wire == held.wire) {
      held.tdc = tdc.per_ns > 0 ? std::min(held.tdc, hit.tdc) : std::max(held.tdc, hit.tdc);
      held.adc = std::max(held.adc, hit.adc);
    } else {
      hits[++last] = hit;
    }
  }
  hits.resize(last + 1);
}

}  // namespace mdctrig
