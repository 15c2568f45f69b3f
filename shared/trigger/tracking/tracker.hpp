// Finds and fits the tracks of one event. docs/tracking.md gives the method.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mdctrig/chamber/drift_relation.hpp"
#include "mdctrig/event/track_columns.hpp"
#include "mdctrig/tracking/limits.hpp"

namespace mdctrig {
namespace tracking {
struct Kernel;
struct Tables;
struct Workspace;
}  // namespace tracking

/// A chamber, its field and its drift relation, prepared for tracking. Immutable: threads may share one.
class TrackerSetup {
 public:
  /// Without a drift relation, tracks are fitted to their wires alone.
  TrackerSetup(const Chamber& chamber, double field_tesla, const std::optional<DriftRelation>& drift);

  double field_tesla() const { return field_tesla_; }
  bool has_drift_relation() const;
  /// Covers all that can change a track: the geometry, the field, the relation and the tracker's version.
  std::uint64_t hash() const { return hash_; }

 private:
  friend class Tracker;

  std::shared_ptr<const tracking::Tables> tables_;
  double field_tesla_;
  std::uint64_t hash_;
};

/// One thread's working memory, all of which is allocated when the tracker is made.
class Tracker {
 public:
  /// Uses the best instruction set of this host.
  Tracker();
  Tracker(Tracker&&) noexcept;
  ~Tracker();
  /// A tracker for each instruction set of this host, best first. They all give the same bytes.
  static std::vector<Tracker> for_each_instruction_set();

  std::string_view instruction_set() const;

  /// Finds the tracks among an event's hits, which may be raw or kept, and in any order. The chamber must
  /// have each wire. `tdc` is empty, or has a value for each hit. Gives each hit the number of its track in
  /// `found_track`, or 0. Returns the tracks, which are valid until the next call, or nothing if the event is
  /// past a limit.
  std::optional<std::span<const FoundTrack>> find(const TrackerSetup& setup, std::span<const Wire> wires,
                                                  std::span<const std::int32_t> tdc,
                                                  std::span<std::uint8_t> found_track);

 private:
  explicit Tracker(const tracking::Kernel& kernel);

  std::unique_ptr<const tracking::Kernel> kernel_;
  std::unique_ptr<tracking::Workspace> work_;
};

}  // namespace mdctrig
