#include "trainer/score.hpp"

#include <fmt/core.h>

#include <cmath>

namespace mdctrig::train {
namespace {

/// The error of a ratio of sums over events, to first order.
double ratio_error(std::span<const Count> events, const Count& total) {
  if (total.hits == 0) return 0;
  double variance = 0;
  for (const Count& event : events)
    variance += std::pow(event.kept - event.hits * total.kept / total.hits, 2);
  // One more lost segment, so that a few events that happen to lose nothing do not claim certainty.
  return std::sqrt(variance + max_rows * max_rows) / total.hits;
}

}  // namespace

std::string Score::describe() const {
  const std::string text =
      fmt::format("retention {:.2f} ± {:.2f}%", 100 * retention(), 100 * retention_error);
  if (noise.hits == 0) return text + ", no background";
  return text + fmt::format(", rejection {:.2f} ± {:.2f}%", 100 * rejection(), 100 * rejection_error);
}

Scorer::Scorer(const Chamber& chamber) : chamber_(chamber), batch_(backend_->make_batch(chamber)) {}

Score Scorer::operator()(std::span<const Template> templates, const Events& events) {
  // A library cannot be empty, but one that retains nothing does the same.
  const Library library(chamber_, templates.empty() ? std::vector<Template>{{1, 0}}
                                                    : std::vector(templates.begin(), templates.end()));
  const auto matcher = backend_->make_matcher(library);
  const BatchMemory& memory = batch_->memory();

  Score score{.signal_by_superlayer = std::vector<Count>(chamber_.superlayers().size())};
  std::vector<Count> signal(events.size());
  std::vector<Count> noise(events.size());
  for (std::size_t event = 0; event < events.size();) {
    batch_->clear();
    for (std::size_t next = event; next < events.size() && batch_->fits(1, events.wires_of(next).size());
         ++next)
      batch_->add(events.wires_of(next));
    for (std::size_t matched = 0; matched < batch_->events();) matched = matcher->match(*batch_, matched);

    for (std::size_t slot = 0; slot < batch_->events(); ++slot, ++event) {
      const auto wires = events.wires_of(event);
      for (std::size_t hit = 0; hit < wires.size(); ++hit) {
        const Count one{1, static_cast<double>(
                               memory.kept_bits[memory.first_kept_word(slot) + hit / 64] >> hit % 64 & 1)};
        const Label label = events.labels[events.hit_begin[event] + hit];
        score.by_label[label] += one;
        if (label == background) noise[event] += one;
        if (!is_signal(label)) continue;
        signal[event] += one;
        score.signal_by_superlayer[chamber_.layers()[layer_of(wires[hit])].superlayer] += one;
      }
      score.signal += signal[event];
      score.noise += noise[event];
    }
  }
  score.retention_error = ratio_error(signal, score.signal);
  score.rejection_error = ratio_error(noise, score.noise);
  return score;
}

std::string pt_interval_name(Label label) {
  if (label + 1 == unknown_pt) return fmt::format("above {} MeV/c", pt_edges[label]);
  return fmt::format("{}-{} MeV/c", pt_edges[label], pt_edges[label + 1]);
}

}  // namespace mdctrig::train
