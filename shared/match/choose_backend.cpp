#include <random>

#include "mdctrig/io/error.hpp"
#include "mdctrig/match/outcome.hpp"

namespace mdctrig {
namespace {

/// Events from empty to fully lit.
std::vector<std::vector<Wire>> trial_events(const Chamber& chamber) {
  std::minstd_rand random;
  std::vector<std::vector<Wire>> events;
  for (const unsigned percent : {0, 2, 5, 5, 10, 10, 20, 40, 100}) {
    auto& wires = events.emplace_back();
    for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
      for (int number = 0; number < chamber.layers()[layer].wires; ++number)
        if (random() % 100 < percent) wires.push_back(make_wire(layer, number));
  }
  return events;
}

std::unique_ptr<Backend> proven_cuda_backend(const Library& library, int device) {
  auto backend = cuda_backend(device);
  const auto events = trial_events(library.chamber());
  if (outcomes(*backend, library, events) != outcomes(*reference_backend(), library, events))
    throw Error("CUDA device {} ({}) disagrees with the reference matcher", device, backend->hardware());
  return backend;
}

BackendChoice chosen(std::unique_ptr<Backend> backend, std::string_view reason = {}) {
  std::string description = fmt::format("{} ({})", backend->name(), backend->hardware());
  if (!reason.empty()) description.append(", as ").append(reason);
  return {std::move(backend), std::move(description)};
}

}  // namespace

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
