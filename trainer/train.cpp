#include "trainer/train.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/library/redundancy.hpp"
#include "mdctrig/training/hard_case_floors.hpp"
#include "trainer/augment.hpp"
#include "trainer/conditioned.hpp"

namespace mdctrig::train {
namespace {

constexpr std::size_t fewest_segments = 200;
/// A gate has few templates, and gains nothing from more events than this.
constexpr std::size_t most_gate_events = 8000;
/// A gate of fewer templates cannot spare one for `entry_template`.
constexpr int fewest_with_entry = 16;

/// Keeps every hit in the last layer before the outermost superlayer. A track that is born in that layer has
/// a single hit in its superlayer, which no trigger of two cells can keep, and that hit is a seventh of the
/// track. The search does not try triggers of one cell, because they fire so often that it would be slow.
Template entry_template(const Chamber& chamber) {
  const std::size_t superlayer = chamber.superlayers().size() - 2;
  const Mask cell = cell_bit(chamber.superlayers()[superlayer].rows - 1, window_columns / 2 - 1);
  return {cell, cell, std::uint64_t{1} << superlayer};
}

/// One run of the trainer. It collects the notes for the library and the lines of the summary.
class Training {
 public:
  explicit Training(const Options& options) : options_(options) {
    provenance_["trainer"] = "mdctrig-train " MDCTRIG_VERSION;
    if (options.inputs.empty()) {
      options.sample.reading.refuse_table_options("a method without input");
      return;
    }
    SampleSettings settings = options.sample;
    settings.columns = options.confirm.columns | (conditions_.has_time_window() ? content::tdc : 0);
    sample_ = load_sample(options.inputs, chamber_, settings, options.seed);
    if (!options.conditions.empty()) provenance_["conditions"] = conditions_.describe();
    provenance_["sample-hash"] = fmt::format("{:016x}", sample_.hash);
    provenance_["sample-marks"] = fmt::format("{}", fmt::join(fingerprints_of(sample_.training, 8), " "));
    provenance_["sample-events"] =
        fmt::format("{} training, {} held out", sample_.training.size(), sample_.held_out.size());
  }

  void run() {
    const Library trained = by_method();
    std::optional<Score> held_out;
    if (!options_.inputs.empty()) {
      held_out = score_(trained, sample_.held_out);
      provenance_["held-out-result"] = held_out->describe();
    }
    const Library library = trained.with_provenance(provenance_);
    save_library(library, options_.output);

    fmt::print("{}: {}, for {}\n", options_.output, library.describe(), chamber_.describe());
    if (held_out) print_summary(*held_out);
  }

 private:
  Library by_method() {
    switch (options_.method) {
      case Method::paper: return library_of(paper());
      case Method::frequent: return library_of(frequent_templates(segments(), options_.templates));
      case Method::geometric: return library_of(geometric());
      case Method::refined: return templates_only();
      default: return two_stages();
    }
  }

  Library library_of(std::vector<Template> templates, Segmenting segmenting = Segmenting::by_window) const {
    if (templates.empty()) throw Error("these settings leave no template");
    Library library(chamber_, std::move(templates), {}, segmenting);
    if (!options_.allow_blind_layers) library.refuse_blind_layers();
    return library;
  }

  Library templates_only() {
    check_sample();
    const Round best = refined(sample_, options_.refine, options_.templates);
    note_stage("result", best.templates, best.standing.held_out);
    note_shortfalls(best.standing);
    return library_of(best.templates, Segmenting::merged);
  }

  Library two_stages() {
    RefineSettings settings = options_.refine;
    settings.goals = gate_goals(settings.goals, options_.confirm.gate_share, check_sample());
    const Sample thin{thinned(sample_.training, most_gate_events),
                      thinned(sample_.held_out, most_gate_events / 2)};
    settings.hard_cases = options_.confirm.hard_cases;
    const bool with_entry =
        settings.hard_cases && options_.templates >= fewest_with_entry && chamber_.superlayers().size() > 1;
    std::vector<Template> templates =
        refined(thin, settings, options_.templates - (with_entry ? 1 : 0)).templates;
    if (with_entry) templates.push_back(entry_template(chamber_));
    const Library gate = library_of(templates);
    note_stage("gate", gate.templates(), score_(gate, sample_.held_out));

    const auto report = [](const ConfirmProgress& progress) {
      fmt::print(stderr, "network step {}/{}: loss {:.1f}, {}\n", progress.step, progress.of, progress.loss,
                 progress.tuned.held_out.describe());
    };
    const ConfirmProgress last = fit_network(gate, sample_, conditions_, options_.refine.goals,
                                             options_.confirm, options_.seed, report);
    provenance_["network-steps"] = std::to_string(last.of);
    note_stage("network", gate.templates(), last.tuned.held_out);
    stages_ += last.tuned.describe_levels();
    note_shortfalls(last.standing);
    hard_cases_ = describe_hard_cases(last.standing.hard_cases, options_.refine.goals.retention);
    return last.tuned.library;
  }

  /// Refuses a sample on which the default method would fail. Returns the share of the signal that the
  /// conditions keep.
  double check_sample() const {
    if (!std::ranges::contains(sample_.training.labels, background))
      throw Error(
          "the sample has no background (track 0) for the default method to reject; --method paper needs "
          "none");
    const auto signal_in = [](const Events& events) {
      return std::ranges::count_if(events.labels, is_signal);
    };
    const double kept =
        1.0 * signal_in(conditioned(sample_.training, chamber_, conditions_)) / signal_in(sample_.training);
    if (kept < options_.refine.goals.retention && !options_.best_effort)
      throw Error("--retention {} cannot be reached: {} alone drops {:.2f}% of the signal hits",
                  options_.refine.goals.retention, options_.conditions, 100 * (1 - kept));
    return kept;
  }

  std::vector<Mask> segments() const {
    std::vector<Mask> segments = cut_segments(sample_.training, chamber_, options_.segments);
    if (segments.size() < fewest_segments)
      throw Error(
          "too few segments: the {} training events have {} of the kind asked for, and training needs {}",
          sample_.training.size(), segments.size(), fewest_segments);
    fmt::print(stderr, "{} segments in {} training events; {} events held out\n", segments.size(),
               sample_.training.size(), sample_.held_out.size());
    return segments;
  }

  std::vector<Template> geometric() const {
    const auto ideal = geometric_templates(chamber_, options_.sample.pt, options_.geometric.field_tesla,
                                           options_.segments, options_.templates);
    return options_.geometric.missing_hits ? with_missing_hits(ideal) : without_redundant(ideal);
  }

  std::vector<Template> paper() {
    const auto report = [&](const PaperProgress& progress) {
      std::string terms;
      for (std::size_t i = 0; i < term::count; ++i)
        terms += fmt::format(" {} {:.3g}", term::names[i], progress.terms[i]);
      fmt::print(stderr, "step {}/{} on {}: {}\n   {}\n", progress.step, options_.paper.steps,
                 progress.device, describe(progress.templates, score_(progress.templates, sample_.held_out)),
                 terms);
    };
    const int rows = std::ranges::max(chamber_.superlayers(), {}, &Superlayer::rows).rows;
    const PaperProgress last =
        fit_paper(segments(), rows, options_.templates, options_.paper, options_.seed, report);
    provenance_["device"] = last.device;
    return last.templates;
  }

  Round refined(const Sample& sample, const RefineSettings& settings, int count) {
    const std::vector<Template> start = paper();
    note_stage("paper", start, score_(start, sample_.held_out));

    const auto report = [&](const Round& round) {
      fmt::print(stderr, "round {}/{}, {}: {}; a signal hit weighs {:.3g}\n", round.number, round.of,
                 round.stage, describe(round.templates, round.standing.held_out), round.signal_weight);
      if (round.ends_stage && round.number < round.of)
        note_stage(round.stage, round.templates, round.standing.held_out);
    };
    return refine(start, sample, chamber_, conditions_, count, settings, options_.seed, options_.threads,
                  report);
  }

  void note_shortfalls(const Standing& standing) {
    shortfalls_ = standing.missed_floors;
    if (standing.retention_met) return;
    const std::string shortfall = fmt::format(
        "--retention {} cannot be reached within {} templates on this sample: the best library assures "
        "{:.4f} (held-out {})",
        options_.refine.goals.retention, options_.templates,
        std::max(0.0, std::floor(standing.assured_retention * 1e4) / 1e4), standing.held_out.describe());
    if (!options_.best_effort)
      throw Error("{}. Ask for less, give more events or templates, or add --best-effort", shortfall);
    provenance_["shortfall"] = shortfalls_.emplace_back(shortfall);
  }

  static std::string describe(std::span<const Template> templates, const Score& score) {
    return fmt::format("{} templates, {}", templates.size(), score.describe());
  }

  void note_stage(std::string_view stage, std::span<const Template> templates, const Score& score) {
    stages_ += fmt::format("  {:<18}{}\n", stage, describe(templates, score));
  }

  void print_summary(const Score& score) const {
    fmt::print("On {} held-out events: {}\n", sample_.held_out.size(), score.describe());
    if (const std::size_t draws = sample_.held_out.draw_count(); draws < sample_.held_out.size())
      fmt::print("They repeat {} backgrounds, and the errors count those.\n", draws);
    if (!stages_.empty()) fmt::print("By stage:\n{}", stages_);
    const auto print_part = [](const std::string& name, const Count& count) {
      if (count.hits > 0)
        fmt::print("  {:<18}{:6.2f}% of {} hits\n", name, 100 * count.kept / count.hits, count.hits);
    };
    fmt::print("Retention:\n");
    for (Label label = 0; label < unknown_pt; ++label)
      print_part(pt_interval_name(label), score.by_label[label]);
    for (std::size_t i = 0; i < score.signal_by_superlayer.size(); ++i)
      print_part(fmt::format("superlayer {}", i), score.signal_by_superlayer[i]);
    fmt::print("{}", hard_cases_);
    for (const std::string& shortfall : shortfalls_) fmt::print("Short of the goal: {}\n", shortfall);
  }

  const Options& options_;
  const Chamber& chamber_ = options_.sample.reading.chamber();
  Provenance provenance_ = options_.provenance;
  const Conditions conditions_ = load_conditions(options_.conditions, chamber_);
  Scorer score_{chamber_, conditions_};
  Sample sample_;
  std::string stages_;
  std::string hard_cases_;
  std::vector<std::string> shortfalls_;
};

}  // namespace

void train(const Options& options) {
  // Try the output first, so that a path that cannot be written does not waste a whole run. The file is
  // closed again at once, so an interrupt leaves no temporary file behind.
  static_cast<void>(AtomicFile(options.output));
  Training(options).run();
}

}  // namespace mdctrig::train
