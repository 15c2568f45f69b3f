#include <array>

#include "mdctrig/chain/reference/stages.hpp"

namespace mdctrig::reference {
namespace {

// This loop is compiled for each instruction set, so that speed-ups are measured against the plain loop at
// its best. Clang is excluded: Clang 22 leaves the inline functions that clones call undefined, and it is
// used only to build the fuzzer.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif
void unite_fired(std::span<const Mask> windows, std::span<const Mask> triggers, std::span<const Mask> masks,
                 Mask* unions) {
  for (const Mask window : windows) {
    Mask all = 0;
    for (std::size_t i = 0; i < triggers.size(); ++i)
      all |= masks[i] & -Mask((window & triggers[i]) == triggers[i]);
    *unions++ = all;
  }
}

void find_firings(const Templates& templates, int superlayer, Event& event) {
  const int columns = event.grid.columns(superlayer);
  std::array<Mask, max_wires> windows;
  std::array<Mask, max_wires> recoveries;
  for (int column = 0; column < columns; ++column) windows[column] = event.grid.window(superlayer, column);
  unite_fired(std::span(windows).first(columns), templates.triggers, templates.recoveries, recoveries.data());

  for (int column = 0; column < columns; ++column) {
    if (recoveries[column] == 0 && !templates.some_recover_nothing) continue;
    const Mask window = windows[column];
    const auto fired =
        std::ranges::find_if(templates.triggers, [&](Mask trigger) { return (window & trigger) == trigger; });
    if (fired == templates.triggers.end()) continue;
    event.firings.push_back({make_window(superlayer, column),
                             templates.numbers[fired - templates.triggers.begin()],
                             window & recoveries[column]});
  }
}

}  // namespace

Templates::Templates(const Library& library, int superlayer) {
  for (std::size_t number = 0; number < library.templates().size(); ++number) {
    const Template& one = library.templates()[number];
    if (!one.applies_to(superlayer)) continue;
    triggers.push_back(one.trigger);
    recoveries.push_back(one.recovery);
    numbers.push_back(number);
    some_recover_nothing |= one.recovery == 0;
  }
}

void match(const Chamber& chamber, std::span<const Templates> by_superlayer, Event& event) {
  event.firings.clear();
  for (int superlayer = 0; superlayer < std::ssize(by_superlayer); ++superlayer)
    find_firings(by_superlayer[superlayer], superlayer, event);

  Grid retained(chamber);
  for (const Segment& firing : event.firings)
    chamber.for_each_cell(firing.window, firing.hits, [&](Cell cell) { retained.add(cell); });
  for (std::size_t hit = 0; hit < event.verdicts.size(); ++hit)
    if (event.keeps(hit) && !retained.has(chamber.cell(event.hits.wires[hit])))
      event.verdicts[hit] = {Fate::templates};
}

}  // namespace mdctrig::reference
