#pragma once

#include <memory>

#include "mdctrig/filter/conditioner.hpp"
#include "mdctrig/match/backend.hpp"

namespace mdctrig {

/// All that decides an event's fate: a library and conditions, prepared for a backend.
/// Immutable: threads may share one, and a reload makes another.
class Rule {
 public:
  Rule(const Backend& backend, Library library, Conditions conditions = {});

  const Library& library() const { return library_; }
  const Chamber& chamber() const { return library_.chamber(); }
  const Conditions& conditions() const { return conditions_; }
  const Conditioner& conditioner() const { return conditioner_; }
  const Matcher& matcher() const { return *matcher_; }
  /// What output frames carry as `decision`. Without conditions it is the library's hash.
  std::uint64_t hash() const { return hash_; }
  /// For summaries: names the chamber, the library and any conditions.
  std::string describe() const;

 private:
  Library library_;
  Conditions conditions_;
  Conditioner conditioner_;
  std::unique_ptr<const Matcher> matcher_;
  std::uint64_t hash_;
};

}  // namespace mdctrig
