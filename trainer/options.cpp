#include "trainer/options.hpp"

#include <oneapi/tbb/task_arena.h>

#include <CLI/CLI.hpp>
#include <map>

#include "mdctrig/event/read_flags.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig::train {
namespace {

const std::map<std::string, Method> methods{{"default", Method::two_stages},
                                            {"paper", Method::paper},
                                            {"frequent", Method::frequent},
                                            {"geometric", Method::geometric}};
const std::map<std::string, Shape> shapes{{"any", Shape::any},
                                          {"straight", Shape::straight},
                                          {"inclined", Shape::inclined},
                                          {"steep", Shape::steep},
                                          {"grazing", Shape::grazing}};

const std::map<std::string, std::uint16_t> usable_columns{{"tdc", content::tdc}, {"adc", content::adc}};

/// A gate need not be tight, and the chain's time grows with its templates.
constexpr int gate_templates = 32;

/// A check for a number, which also shows the allowed range in the help.
CLI::Validator between(double low, double high) {
  return number_within(low, high).description(fmt::format("from {} to {}", low, high));
}

/// The options under one heading of the help, and the methods that read them. All of them affect the library.
class Group {
 public:
  Group(CLI::App& app, std::string heading, std::vector<Method> readers)
      : app_(app), heading_(std::move(heading)), readers_(std::move(readers)) {}

  template <class T>
  CLI::Option* add(const char* name, T& value, const char* help) {
    return adopt(app_.add_option(name, value, help)->capture_default_str());
  }
  template <class T>
  CLI::Option* add(const char* name, T& value, double low, double high, const char* help) {
    return add(name, value, help)->check(between(low, high));
  }
  void add_flag(const char* name, bool& value, const char* help) { adopt(app_.add_flag(name, value, help)); }

  /// Notes the options' values in `provenance`. Refuses a given option that the method would silently ignore.
  void record(Method method, std::string_view chosen_by, Provenance& provenance) const {
    const bool read = std::ranges::count(readers_, method) > 0;
    for (const CLI::Option* option : options_) {
      const bool given = option->count() > 0;
      if (given && !read) throw Error("{} has no effect with {}", option->get_name(), chosen_by);
      const std::string value = given ? CLI::detail::join(option->results(), " ") : option->get_default_str();
      if (read && !value.empty()) provenance[option->get_single_name()] = value;
    }
  }

 private:
  CLI::Option* adopt(CLI::Option* option) { return options_.emplace_back(option->group(heading_)); }

  CLI::App& app_;
  std::string heading_;
  std::vector<Method> readers_;
  std::vector<CLI::Option*> options_;
};

Group refine_options(CLI::App& app, Options& options, bool& templates_only) {
  RefineSettings& s = options.refine;
  Group group(app, "The default method", {Method::two_stages, Method::refined});
  group.add_flag("--templates-only", templates_only, "Make no network: the templates decide alone");
  group.add("--retention", s.goals.retention, 0.01, 1,
            "The fraction of signal hits to keep on unseen events");
  group.add("--margin", s.goals.margin, 0, 10,
            "Standard deviations by which the held-out events must exceed --retention");
  group.add(
      "--floor", s.goals.floor, 0, 1,
      "The least to keep in each superlayer and pT interval (default: three times the loss allowed overall)");
  group.add("--pt-floor", s.goals.pt_floors, "Another floor for the intervals from this pT up; repeatable")
      ->type_name("MEV FRACTION")
      ->allow_extra_args(false)
      ->default_str("")
      ->check(number_within(0, pt_edges.back()).application_index(0))
      ->check(number_within(0, 1).application_index(1));
  group.add_flag("--best-effort", options.best_effort,
                 "Write the best library even if it misses the retention");
  group.add("--rounds", s.rounds, 1, 10'000, "Rounds of adding, editing and dropping templates");
  group.add("--copies", s.copies, 1, 16,
            "Mirrored and turned copies of the events to train on (default: 2 of a small sample, else 1)");
  group.add("--min-trigger", s.min_trigger, 2, 8, "The fewest cells in a trigger");
  group.add("--turnover", s.turnover, 0, 1, "New templates tried in a round, as a fraction of --templates");
  group.add("--cell-price", s.cell_price, 0, 1e6, "What a recovery cell must gain, in signal hits");
  group.add("--template-price", s.template_price, 0, 1e6, "What a template must gain, in signal hits");
  return group;
}

Group confirm_options(CLI::App& app, ConfirmSettings& s, std::vector<std::string>& columns,
                      bool& no_hard_cases) {
  Group group(app, "The default method's network", {Method::two_stages});
  as_list(group.add("--use", columns, "The columns that the network reads besides the wires, as in tdc,adc"))
      ->default_str("")
      ->check(CLI::IsMember(usable_columns));
  group.add("--gate-share", s.gate_share, 0.01, 1,
            "The templates' share of the loss that --retention allows (default: 0.35, and at most 0.35% of "
            "the signal)");
  group.add_flag("--no-hard-cases", no_hard_cases,
                 "Train on the sample alone. The library then loses tracks that are unlike the sample's");
  group.add("--network-steps", s.steps, 1, 1e7,
            "Batches of 32 events to train on (default: two for each event, from 3000 to 100000)");
  return group;
}

Group paper_options(CLI::App& app, PaperSettings& s) {
  Group group(app, "The paper's method, with which the default one starts",
              {Method::two_stages, Method::refined, Method::paper});
  group.add("--device", s.device, "Where LibTorch runs; auto takes a GPU if it has one")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  group.add("--capacity", s.capacity, 1, 4, "The number K of candidates, as a multiple of --templates");
  group.add("--steps", s.steps, 1, 1e7, "Batches to train on");
  group.add("--batch", s.batch, 1, 16384, "Windows of each kind in a batch");
  group.add("--learning-rate", s.learning_rate, 0, 10, "Adam's learning rate at the first step");
  group.add("--final-learning-rate", s.final_learning_rate, 0, 10, "Adam's learning rate at the last step");
  group.add("--hit-drop", s.hit_drop, 0, 0.9, "The chance that a hit is missing from M_miss");
  group.add("--noise", s.noise, 0, 1, "The chance of a hit in each cell of M_noise");
  group.add("--start-weight", s.start_weight, 0.01, 20, "The mean size of W at the start");

  LossSettings& loss = s.loss;
  constexpr double most = 1e4;
  group.add("--w-sub", loss.w_sub, 0, most, "Weight of the subset cost (equation 9)");
  group.add("--w-cov", loss.w_cov, 0, most, "Weight of the coverage cost (10)");
  group.add("--w-fp", loss.w_fp, 0, most, "Weight of the false-positive cost (11)");
  group.add("--w-min", loss.w_min, 0, most, "Weight of the small-trigger cost (13)");
  group.add("--min-cells", loss.min_cells, 1, 64,
            "The trigger size below which the small-trigger cost starts");
  group.add("--w-conn", loss.w_conn, 0, most, "Weight of the connectivity cost (15)");
  group.add("--beta", loss.beta, 0, 100, "How fast the connectivity cost falls with each neighbour");
  group.add("--tau", loss.tau, 1e-4, 100, "Temperature of the softmin assignment (16)");
  group.add("--epsilon", loss.epsilon, 1e-12, 1, "Added to denominators (18, 25)");
  group.add("--lambda-div", loss.lambda_div, 0, most, "Weight of the diversity loss (19)");
  group.add("--div-power", loss.div_power, 1, 32, "The exponent p of the diversity loss");
  group.add("--lambda-inactive", loss.lambda_inactive, 0, most, "Weight of the inactivity loss (23)");
  group.add("--usage-threshold", loss.usage_threshold, 0, 1,
            "Usage that makes a template active and exported, times K");
  group.add("--usage-width", loss.usage_width, 1e-4, 1, "Softness of --usage-threshold, times K (21)");
  group.add("--active-target", loss.active_target, 0, 1, "The fraction of templates that should be active");
  group.add("--lambda-bal", loss.lambda_bal, 0, most, "Weight of the balance loss (24)");
  group.add("--lambda-rej", loss.lambda_rej, 0, most, "Weight of the noise-rejection loss (26)");
  group.add("--rho-rej", loss.rho_rej, 0, 1, "The fraction of a trigger that noise may cover for free");
  group.add("--lambda-bin", loss.lambda_bin, 0, most, "Weight of the binary-consistency loss (28)");
  group.add("--theta-delta", loss.theta_delta, 0, 0.5, "The threshold that makes the recovery binary (27)");
  return group;
}

Group geometric_options(CLI::App& app, GeometricSettings& s) {
  Group group(app, "The geometric method", {Method::geometric});
  group.add("--field", s.field_tesla, 0, 10, "The magnetic field, in tesla");
  group.add_flag("--missing-hits", s.missing_hits,
                 "Add each template's variants with 10% of its hits missing");
  return group;
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
  Options options{.threads = static_cast<unsigned>(tbb::this_task_arena::max_concurrency())};
  std::string method = "default";
  std::string shape = "any";
  std::optional<int> templates;
  bool templates_only = false;
  bool no_hard_cases = false;
  std::vector<std::string> columns;

  CLI::App app("Trains a library on labelled hits.", "mdctrig-train");
  app.set_version_flag("--version", "mdctrig-train " MDCTRIG_VERSION);
  add_file_flag(app, "input", options.inputs,
                "Events with truth, .hits or .csv; the geometric method needs none");
  add_output_flag(app, "-o,--output", options.output, "The .tpl library to write")->required();
  add_read_flags(app, options.sample.reading);
  add_file_flag(app, "--conditions", options.conditions, "Running conditions to train and judge under");
  app.add_option("--threads", options.threads, "Threads to use (default: one a core)")
      ->check(between(1, 1024));
  app.add_flag("--allow-blind-layers", options.allow_blind_layers,
               "Write a library that keeps no hit in some layer");

  Group common(app, "All methods",
               {Method::two_stages, Method::refined, Method::paper, Method::frequent, Method::geometric});
  common.add("--method", method, "See docs/training.md")->check(CLI::IsMember(methods));
  common.add("--templates", templates, 1, max_templates,
             "The most templates to make (default: 104, or 32 before a network)");
  common.add("--seed", options.seed, 0, 1e18, "The same seed gives the same library");
  common.add("--held-out", options.sample.held_out, 0.01, 0.9,
             "The fraction of events kept back to judge by (default: 0.2, more of a small sample)");
  common.add("--pt-min", options.sample.pt.min, 0, 1e6, "Leave out tracks below this pT, in MeV/c");
  common.add("--pt-max", options.sample.pt.max, 1, 1e6, "Leave out tracks above this pT")->default_str("");
  common.add("--min-hits", options.segments.min_hits, 1, 8, "The fewest hits that make a segment");
  Group shaped(app, "All methods but the default", {Method::paper, Method::frequent, Method::geometric});
  shaped.add("--shape", shape, "Train on one shape group: 1-2, 3-4 or 5-8 columns wide, or along the layers")
      ->check(CLI::IsMember(shapes));
  const std::array groups{common,
                          shaped,
                          refine_options(app, options, templates_only),
                          confirm_options(app, options.confirm, columns, no_hard_cases),
                          paper_options(app, options.paper),
                          geometric_options(app, options.geometric)};
  if (!parse_flags(app, argc, argv)) return std::nullopt;

  options.method = methods.at(method);
  if (templates_only && options.method == Method::two_stages) options.method = Method::refined;
  const std::string chosen_by = options.method == Method::refined ? "--templates-only" : "--method " + method;
  for (const Group& group : groups) group.record(options.method, chosen_by, options.provenance);
  options.templates =
      templates.value_or(options.method == Method::two_stages ? gate_templates : options.templates);
  options.provenance["templates"] = std::to_string(options.templates);
  for (const std::string& column : columns) options.confirm.columns |= usable_columns.at(column);
  options.confirm.hard_cases = !no_hard_cases;
  if (options.refine.copies) options.confirm.mirror = options.refine.copies > 1;
  if (!options.sample.held_out && options.method != Method::two_stages && options.method != Method::refined) {
    // These methods promise no retention, so a small sample is better spent on training than held out.
    options.sample.held_out = 0.2;
    options.provenance["held-out"] = "0.2";
  }
  options.segments.shape = shapes.at(shape);
  if (options.inputs.empty() && options.method != Method::geometric) throw Error("no input file is given");
  if (!has_extension(options.output, ".tpl")) throw Error("the output '{}' must end in .tpl", options.output);
  if (options.sample.pt.min >= options.sample.pt.max) throw Error("--pt-min must be below --pt-max");
  return options;
}

}  // namespace mdctrig::train
