#pragma once

#include "trainer/options.hpp"

namespace mdctrig::train {

/// Trains a library by the chosen method and writes it. Progress goes to standard error, the summary to
/// standard output.
void train(const Options& options);

}  // namespace mdctrig::train
