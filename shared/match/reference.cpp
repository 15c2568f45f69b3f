// The matching rule as a plain loop over every window and template. The other backends answer to this one.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "mdctrig/match/backend.hpp"
#include "mdctrig/match/host_batch.hpp"

namespace mdctrig {
namespace {

struct ReferenceBatch : HostBatch {
  explicit ReferenceBatch(const Chamber& chamber) : windows(chamber.window_count()) {}
  std::vector<Mask> windows;  ///< The hits in each window, and later those that it retains.
};

// Compiled for each instruction set, so that speed-ups are against the plain loop at its best.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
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

class ReferenceMatcher : public Matcher {
 public:
  explicit ReferenceMatcher(Library library) : library_(std::move(library)) {
    int windows = 0;
    for (int index = 0; index < std::ssize(chamber().superlayers()); ++index) {
      Grid& grid = grids_.emplace_back(Grid{windows, chamber().superlayers()[index].columns});
      windows += grid.columns;
      for (const Template& one : library_.templates()) {
        if (!one.applies_to(index)) continue;
        grid.triggers.push_back(one.trigger);
        grid.recoveries.push_back(one.recovery);
        grid.fires_idly |= one.recovery == 0;
      }
    }
  }

  std::size_t match(Batch& batch, std::size_t first) const override {
    BatchMemory& memory = batch.memory();
    memory.segment_begin[first] = 0;
    std::size_t event = first;
    for (; event < batch.events() && memory.segment_begin[event] + chamber().window_count() <= batch_segments;
         ++event)
      match_event(memory, event, static_cast<ReferenceBatch&>(batch).windows);
    return event;
  }

 private:
  /// A superlayer, with the templates that apply to it.
  struct Grid {
    int first_window;
    int columns;
    std::vector<Mask> triggers;
    std::vector<Mask> recoveries;
    bool fires_idly = false;  ///< Whether one of them has an empty recovery, and so fires without a trace.
  };

  const Chamber& chamber() const { return library_.chamber(); }

  /// Calls `visit(window, bit)` for the eight windows that a wire is in.
  template <class Visit>
  void for_each_window_of(Wire wire, Visit visit) const {
    const Cell cell = chamber().cell(wire);
    const int first = grids_[cell.superlayer].first_window;
    const int columns = grids_[cell.superlayer].columns;
    for (int column = 0; column < window_columns; ++column) {
      const int start = cell.column - column;
      visit(first + (start < 0 ? start + columns : start), cell_bit(cell.row, column));
    }
  }

  void match_event(BatchMemory& memory, std::size_t event, std::vector<Mask>& windows) const {
    const std::span wires(&memory.wires[memory.hit_begin[event]], &memory.wires[memory.hit_begin[event + 1]]);
    const bool judged = std::ranges::all_of(wires, [&](Wire wire) { return chamber().has(wire); });
    memory.unjudged[event] = judged ? 0 : 1;
    memory.segment_begin[event + 1] = memory.segment_begin[event];
    if (judged) {
      std::ranges::fill(windows, 0);
      for (const Wire wire : wires)
        for_each_window_of(wire, [&](int window, Mask bit) { windows[window] |= bit; });
      find_segments(memory, memory.segment_begin[event + 1], windows);
    }

    std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(event)];
    std::fill_n(bits, (wires.size() + 63) / 64, 0);
    std::uint32_t& end = memory.kept_begin[event + 1] = memory.kept_begin[event];
    for (std::size_t hit = 0; hit < wires.size(); ++hit) {
      bool kept = !judged;
      if (judged)
        for_each_window_of(wires[hit], [&](int window, Mask bit) { kept |= (windows[window] & bit) != 0; });
      if (!kept) continue;
      bits[hit / 64] |= std::uint64_t{1} << hit % 64;
      memory.kept_wires[end++] = wires[hit];
    }
  }

  void find_segments(BatchMemory& memory, std::uint32_t& end, std::vector<Mask>& windows) const {
    const auto templates = library_.templates();
    for (int superlayer = 0; superlayer < std::ssize(grids_); ++superlayer) {
      const Grid& grid = grids_[superlayer];
      const std::span hits_of(&windows[grid.first_window], grid.columns);
      std::array<Mask, max_wires> regions;
      unite_fired(hits_of, grid.triggers, grid.recoveries, regions.data());
      for (int column = 0; column < grid.columns; ++column) {
        const Mask hits = std::exchange(hits_of[column], hits_of[column] & regions[column]);
        if (regions[column] == 0 && !grid.fires_idly) continue;
        const auto fired =
            std::ranges::find_if(templates, [&](const Template& one) { return one.fires(superlayer, hits); });
        if (fired == templates.end()) continue;
        memory.segment_windows[end] = make_window(superlayer, column);
        memory.segment_templates[end] = fired - templates.begin();
        memory.segment_hits[end++] = hits_of[column];
      }
    }
  }

  Library library_;
  std::vector<Grid> grids_;
};

class ReferenceBackend : public Backend {
 public:
  std::string name() const override { return "reference"; }
  std::string hardware() const override { return "plain loop"; }
  std::unique_ptr<Batch> make_batch(const Chamber& chamber) const override {
    return std::make_unique<ReferenceBatch>(chamber);
  }
  std::unique_ptr<const Matcher> make_matcher(const Library& library) const override {
    return std::make_unique<ReferenceMatcher>(library);
  }
};

}  // namespace

std::unique_ptr<Backend> reference_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace mdctrig
