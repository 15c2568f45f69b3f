#include "mdctrig/tracking/tracker.hpp"

#include <algorithm>
#include <cassert>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/tracking/kernel.hpp"

namespace mdctrig {
namespace {

/// Part of the `decision` hash. Raise it with any change that can alter a track.
constexpr int tracker_version = 1;

std::uint64_t hash_of(const Chamber& chamber, double field_tesla, const std::optional<DriftRelation>& drift) {
  std::vector<double> values{tracker_version, field_tesla};
  if (drift) {
    values.append_range(std::array{drift->tdc_per_ns, drift->error_mm});
    for (const auto& [tdc_zero, curve] : drift->layers) {
      values.append_range(std::array{tdc_zero, static_cast<double>(curve.size())});
      for (const auto [ns, mm] : curve) values.append_range(std::array{ns, mm});
    }
  }
  static_assert(sizeof(Layer) == 2 * sizeof(std::int32_t) + 5 * sizeof(double), "padding would be hashed");
  const std::array parts{hash(std::as_bytes(chamber.layers())), hash(std::as_bytes(std::span(values)))};
  return hash(std::as_bytes(std::span(parts)));
}

}  // namespace

TrackerSetup::TrackerSetup(const Chamber& chamber, double field_tesla,
                           const std::optional<DriftRelation>& drift)
    : tables_(std::make_shared<tracking::Tables>(chamber, field_tesla, drift ? &*drift : nullptr)),
      field_tesla_(field_tesla),
      hash_(hash_of(chamber, field_tesla, drift)) {
  assert(!drift || drift->layers.size() == chamber.layers().size());
}

bool TrackerSetup::has_drift_relation() const { return !tables_->drift.empty(); }

Tracker::Tracker(const tracking::Kernel& kernel)
    : kernel_(std::make_unique<tracking::Kernel>(kernel)), work_(std::make_unique<tracking::Workspace>()) {}
Tracker::Tracker() : Tracker(tracking::host_kernels().front()) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

std::vector<Tracker> Tracker::for_each_instruction_set() {
  std::vector<Tracker> trackers;
  for (const tracking::Kernel& kernel : tracking::host_kernels()) trackers.push_back(Tracker(kernel));
  return trackers;
}

std::string_view Tracker::instruction_set() const { return kernel_->instruction_set; }

std::optional<std::span<const FoundTrack>> Tracker::find(const TrackerSetup& setup,
                                                         std::span<const Wire> wires,
                                                         std::span<const std::int32_t> tdc,
                                                         std::span<std::uint8_t> found_track) {
  assert(found_track.size() == wires.size() && (tdc.empty() || tdc.size() == wires.size()));
  const std::optional count = kernel_->find(*setup.tables_, *work_, wires, tdc);
  if (!count) {
    std::ranges::fill(found_track, 0);
    return std::nullopt;
  }
  std::copy_n(work_->found_track.begin(), wires.size(), found_track.begin());
  return std::span(work_->tracks).first(*count);
}

}  // namespace mdctrig
