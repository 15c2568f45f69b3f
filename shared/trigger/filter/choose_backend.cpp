#include "mdctrig/filter/choose_backend.hpp"

#include <random>

#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

constexpr std::int32_t trial_values = 1000;

/// About `percent` of the chamber's wires, sorted.
std::vector<Wire> some_wires(const Chamber& chamber, unsigned percent, std::minstd_rand& random) {
  std::vector<Wire> wires;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    for (int number = 0; number < chamber.layers()[layer].wires; ++number)
      if (random() % 100 < percent) wires.push_back(make_wire(layer, number));
  return wires;
}

Bytes trial_frame(const Chamber& chamber, std::minstd_rand& random) {
  FrameBuilder builder({.content = content::measured, .chamber = chamber.id()});
  Bytes frame;
  for (const unsigned percent : {0, 2, 5, 5, 10, 10, 20, 40, 100}) {
    std::vector<Hit> hits;
    for (const Wire wire : some_wires(chamber, percent, random))
      hits.push_back({wire, std::int32_t(random() % trial_values), std::int32_t(random() % trial_values)});
    builder.add(0, percent, 0, hits, frame);
  }
  const Hit perhaps_foreign{make_wire(max_layers - 1, max_wires - 1)};
  builder.add(0, 1, 0, {&perhaps_foreign, 1}, frame);
  builder.flush(frame);
  return frame;
}

std::unique_ptr<Backend> proven_cuda_backend(const Library& library, int device) {
  auto backend = cuda_backend(device);
  if (!agrees_with_reference(*backend, library))
    throw Error("CUDA device {} ({}) disagrees with the reference backend", device, backend->hardware());
  return backend;
}

BackendChoice chosen(std::unique_ptr<Backend> backend, std::string_view reason = {}) {
  std::string description = fmt::format("{} ({})", backend->name(), backend->hardware());
  if (!reason.empty()) description.append(", as ").append(reason);
  return {std::move(backend), std::move(description)};
}

}  // namespace

bool agrees_with_reference(const Backend& backend, const Library& library) {
  std::minstd_rand random;
  const Bytes input = trial_frame(library.chamber(), random);
  const Frame frame = view_frame(input);
  const Conditions faulty{.dead = some_wires(library.chamber(), 5, random), .tdc_max = trial_values * 9 / 10};
  const auto output_of = [&](const Backend& tried) {
    Bytes output;
    Filter filter(tried, library.chamber());
    for (const Conditions& conditions : {Conditions(), faulty})
      filter.run(Rule(tried, library, conditions), {&frame, 1}, output);
    return output;
  };
  return output_of(backend) == output_of(*reference_backend());
}

BackendChoice choose_backend(const std::string& name, const Library& library, int device) {
  if (name == "reference") return chosen(reference_backend());
  if (name == "cpu") return chosen(cpu_backend());
  if (name == "cuda") return chosen(proven_cuda_backend(library, device));
  if (name != "auto") throw Error("there is no backend \"{}\": choose auto, cuda, cpu or reference", name);
  try {
    return chosen(proven_cuda_backend(library, device), "it agrees with the reference");
  } catch (const Error& error) {
    return chosen(cpu_backend(), error.what());
  }
}

}  // namespace mdctrig
