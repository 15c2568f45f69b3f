#pragma once

#include <memory>

#include "mdctrig/chain/backend.hpp"

namespace mdctrig {

/// All that decides an event's fate: a library and conditions, prepared for a backend.
/// Immutable: threads may share one, and a reload makes another.
class Rule {
 public:
  Rule(const Backend& backend, Library library, Conditions conditions = {});

  const Library& library() const { return library_; }
  const Chamber& chamber() const { return library_.chamber(); }
  const Conditions& conditions() const { return conditions_; }
  const Chain& chain() const { return *chain_; }
  /// The content bits of the hit columns that some stage reads.
  std::uint16_t columns_read() const {
    return library_.columns() | (conditions_.has_time_window() ? content::tdc : 0);
  }
  /// Whether a frame has the columns that the library needs.
  bool can_judge(const Frame& frame) const { return frame.has(library_.columns()); }
  /// What output frames carry as `decision`. Without conditions it is the library's hash.
  std::uint64_t hash() const { return hash_; }
  /// For summaries: names the chamber, the library and any conditions.
  std::string describe() const;

 private:
  Library library_;
  Conditions conditions_;
  std::unique_ptr<const Chain> chain_;
  std::uint64_t hash_;
};

}  // namespace mdctrig
