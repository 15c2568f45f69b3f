#pragma once

#include "trainer/refine/objective.hpp"

namespace mdctrig::train {

/// A library under local search. Each move takes one pattern out and puts the best of its neighbours in.
class Search {
 public:
  Search(Objective& objective, std::span<const Template> start, int min_trigger, Random& random);

  /// Gives every trigger its best recovery and superlayers.
  void refit_recoveries();
  /// Also lets every trigger gain, lose or move one cell, or shift in its window.
  void edit_triggers();
  /// Tries `count` new patterns, each grown from hits that are being lost.
  void grow(std::size_t count);
  /// Drops the patterns that gain least, until at most `count` are left and each gains more than
  /// `least_gain`.
  void prune(std::size_t count, float least_gain);

  std::size_t size() const { return patterns_.size(); }
  /// The templates, with those that gain most first.
  std::vector<Template> templates() const;

 private:
  /// Both moves take a pattern that has been removed from the objective.
  Pattern refitted(const Pattern& pattern);
  Pattern edited(const Pattern& pattern);
  void replace(Pattern& pattern, Pattern (Search::*move)(const Pattern&));

  Objective& objective_;
  int min_trigger_;
  Random& random_;
  std::vector<Pattern> patterns_;
};

}  // namespace mdctrig::train
