#include "mdctrig/match/cpu/kernel.hpp"

#include <algorithm>

#include "mdctrig/io/bytes.hpp"

#define HWY_WANT_AVX3_DL  // Highway 1.0 offers its newest AVX-512 target only on request.
#define HWY_BROKEN_EMU128 \
  0  // Table look-ups need 16 lanes, so the last resort must not be the one-lane target.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)  // Their vectors have no size.
#define HWY_TARGET_INCLUDE "mdctrig/match/cpu/kernel.cpp"
#include <hwy/foreach_target.h>

#include "mdctrig/match/cpu/hits-inl.hpp"
#include "mdctrig/match/cpu/resolve-inl.hpp"
#include "mdctrig/match/cpu/screen-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

HWY_INLINE std::span<const Wire> wires_of(const BatchMemory& memory, std::size_t event) {
  return {&memory.wires[memory.hit_begin[event]], &memory.wires[memory.hit_begin[event + 1]]};
}

/// Writes out the event's candidates that fired, and leaves the cells that they retain in the grid.
HWY_INLINE void emit_segments(const Tables& tables, Workspace& work, BatchMemory& memory, std::size_t event) {
  std::uint8_t* const grid = work.grid.data();
  std::memset(grid, 0, tables.layout.size());
  const Label* const labels = work.labels.data();
  const Mask* const retained = work.retained.data();
  const std::uint64_t* const columns = work.columns.data();
  const std::uint16_t* const positions = work.positions.data();

  std::size_t segment = memory.segment_begin[event];
  std::uint64_t recent = 0;
  std::size_t previous = 0;
  for (std::size_t i = work.candidate_begin[event], end = work.candidate_begin[event + 1]; i < end; ++i) {
    memory.segment_windows[segment] = labels[i].window;
    memory.segment_templates[segment] = labels[i].first_template;
    memory.segment_hits[segment] = retained[i];
    fetch_ahead<1>(&memory.segment_hits[segment]);
    segment += labels[i].fired;

    // Windows overlap, and reading back part of a recent store stalls, so the overlap stays in a register.
    const std::size_t step = positions[i] - std::exchange(previous, positions[i]);
    recent = (recent >> 8 * step % 64 & -std::uint64_t{step < window_columns}) | columns[i];
    store_u64(recent, grid + previous);
  }
  memory.segment_begin[event + 1] = segment;
  fetch_ahead<3>(&memory.segment_windows[segment]);
  fetch_ahead<3>(&memory.segment_templates[segment]);
  for (const auto [start, width] : tables.layout.rings)
    store_u64(load_u64(grid + start) | load_u64(grid + start + width), grid + start);
}

HWY_INLINE void emit_hits(const Tables& tables, Workspace& work, Places places, BatchMemory& memory,
                          std::size_t event) {
  const auto wires = wires_of(memory, event);
  std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(event)];
  Wire* kept = &memory.kept_wires[memory.kept_begin[event]];
  if (memory.unjudged[event] == 0) {
    kept = keep_hits(tables.layout, work.grid.data(), wires, places, bits, kept);
  } else {
    kept = copy_all(wires, kept);
    std::fill_n(bits, wires.size() / 64, ~std::uint64_t{0});
    bits[wires.size() / 64] = (std::uint64_t{1} << wires.size() % 64) - 1;
  }
  memory.kept_begin[event + 1] = kept - &memory.kept_wires[0];
}

template <int Rows>
std::size_t match_rows(const Tables& tables, Workspace& work, Batch& batch, std::size_t first) {
  BatchMemory& memory = batch.memory();
  memory.segment_begin[first] = 0;
  while (first < batch.events() && memory.segment_begin[first] + work.capacity <= batch_segments) {
    const auto hits_before = [&, start = memory.hit_begin[first]](std::size_t event) {
      return memory.hit_begin[event] - start;
    };
    const auto places_of = [&](std::size_t event) {
      return Places{&work.hit_positions[hits_before(event)], &work.hit_rows[hits_before(event)]};
    };
    std::size_t end = first;
    std::size_t candidates = work.candidate_begin[first] = 0;
    for (; end < batch.events() && candidates < round_candidates && hits_before(end) < round_hits; ++end) {
      const auto wires = wires_of(memory, end);

      memory.unjudged[end] = locate(tables, wires, places_of(end)) ? 0 : 1;
      if (memory.unjudged[end] == 0 && !wires.empty()) {
        fill_grid(tables.layout, places_of(end), wires.size(), work.grid.data());
        candidates = screen<Rows>(tables, work, candidates);
      }
      work.candidate_begin[end + 1] = candidates;
    }
    for (std::size_t i = 0; i < candidates; i += vector_bytes) resolve<Rows>(tables.groups, work, i);
    for (; first < end; ++first) {
      emit_segments(tables, work, memory, first);
      emit_hits(tables, work, places_of(first), memory, first);
    }
  }
  return first;
}

std::size_t match(const Tables& tables, Workspace& work, Batch& batch, std::size_t first) {
  return tables.layout.rows <= 6 ? match_rows<6>(tables, work, batch, first)
                                 : match_rows<8>(tables, work, batch, first);
}

Kernel kernel() {
  return {HWY_TARGET == HWY_AVX3_DL ? "AVX-512 VBMI2"
          : HWY_TARGET == HWY_AVX3  ? "AVX-512"
                                    : hwy::TargetName(HWY_TARGET),
          match};
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mdctrig::cpu {

HWY_EXPORT(kernel);

std::vector<Kernel> host_kernels() {
  std::vector<Kernel> kernels;
  for (auto targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET; targets != 0;
       targets &= targets - 1) {
    hwy::ChosenTarget target;
    target.Update(targets & -targets);
    kernels.push_back(HWY_DISPATCH_TABLE(kernel)[target.GetIndex()]());
  }
  return kernels;
}

}  // namespace mdctrig::cpu
#endif
