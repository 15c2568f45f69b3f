#pragma once

#include <memory>

#include "mdctrig/chain/backend.hpp"
#include "mdctrig/filter/forward.hpp"
#include "mdctrig/menu/menu.hpp"
#include "mdctrig/tracking/tracker.hpp"

namespace mdctrig {

/// The field that the conditions name, or else built-in STCF's. Empty for another chamber without one.
std::optional<double> field_of(const Chamber& chamber, const Conditions& conditions);
/// The same, but throws an Error that says how to name a field that is unknown.
double required_field(const Chamber& chamber, const Conditions& conditions);
/// The drift relation that the conditions give, or else built-in STCF's.
std::optional<DriftRelation> drift_of(const Chamber& chamber, const Conditions& conditions);

/// All that decides an event's fate: a library, conditions and a menu, prepared for a backend.
/// Immutable: threads may share one, and a reload makes another.
class Rule {
 public:
  /// The rule finds tracks if `forward` has them or there is a menu. It then throws if the chamber's field is
  /// unknown.
  Rule(const Backend& backend, Library library, Conditions conditions = {}, Forward forward = Forward::both,
       Menu menu = {});

  const Library& library() const { return library_; }
  const Chamber& chamber() const { return library_.chamber(); }
  const Conditions& conditions() const { return conditions_; }
  const Menu& menu() const { return menu_; }
  /// What the rule's Filter must be made with. With a menu, it includes the table of lines.
  Forward forward() const { return forward_; }
  const Chain& chain() const { return *chain_; }
  /// Empty if the rule finds no tracks.
  const std::optional<TrackerSetup>& tracking() const { return tracking_; }
  /// The content bits of the hit columns that some stage of the chain reads.
  std::uint16_t columns_read() const {
    return library_.columns() | (conditions_.has_time_window() ? content::tdc : 0);
  }
  /// Whether a frame has the columns that the library needs.
  bool can_judge(const Frame& frame) const { return frame.has(library_.columns()); }
  /// What output frames carry as `decision`. Without conditions and tracks it is the library's hash.
  std::uint64_t hash() const { return hash_; }
  /// For summaries: names the chamber, the library and any conditions.
  std::string describe() const;

 private:
  Library library_;
  Conditions conditions_;
  Menu menu_;
  Forward forward_;
  std::unique_ptr<const Chain> chain_;
  std::optional<TrackerSetup> tracking_;
  std::uint64_t hash_;
};

}  // namespace mdctrig
