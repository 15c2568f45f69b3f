#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trainer/baselines.hpp"
#include "trainer/confirm/fit.hpp"
#include "trainer/paper/fit.hpp"
#include "trainer/refine/refine.hpp"

namespace mdctrig::train {

/// The default method is `two_stages`, or `refined` with --templates-only.
enum class Method { two_stages, refined, paper, frequent, geometric };

struct Options {
  std::vector<std::string> inputs;
  std::string output;
  std::string conditions;
  Method method = Method::two_stages;
  int templates = 104;
  std::uint64_t seed = 1;
  unsigned threads = 1;
  bool allow_blind_layers = false;
  bool best_effort = false;
  SampleSettings sample;
  SegmentSettings segments;
  GeometricSettings geometric;
  PaperSettings paper;
  RefineSettings refine;
  ConfirmSettings confirm;
  /// Every setting that the method reads, by its option's name.
  Provenance provenance;
};

/// Returns nothing if the command line asked only for help or the version. Throws a one-line error if it is
/// wrong.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace mdctrig::train
