// Groups the sorted hits into stubs, and keeps count of which hits are still free.
#if defined(MDCTRIG_TRACKING_STUBS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_STUBS_INL
#undef MDCTRIG_TRACKING_STUBS_INL
#else
#define MDCTRIG_TRACKING_STUBS_INL
#endif

#include "mdctrig/tracking/sort-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The log-likelihood ratio that a hit adds to a track, if it is free and if a better track has it already.
inline constexpr float free_hit_worth = 3.21F;
inline constexpr float shared_hit_worth = 0.88F;

HWY_INLINE float count_of(LaneBits hits) { return static_cast<float>(std::popcount(hits)); }

HWY_INLINE float worth_of(LaneBits hits, LaneBits free) {
  return free_hit_worth * count_of(hits & free) + shared_hit_worth * count_of(hits & ~free);
}

HWY_INLINE void update_worth(Stubs& stubs, int index) {
  stubs.worth[index] = worth_of(first_lanes(stubs.list[index].size), stubs.list[index].free);
}

/// The rows that some of a stub's hits are in, a bit each.
HWY_INLINE unsigned rows_of(const Tables& tables, const Hits& hits, const Stub& stub, LaneBits which) {
  alignas(lanes) static constexpr std::array<std::uint8_t, lanes> bit_of_row{1, 2, 4, 8, 16, 32, 64, 128};
  const auto row =
      Sub(LoadU(d8, &hits.layer[stub.first]), Set(d8, tables.superlayers[stub.superlayer].first_layer));
  const auto bits = IfThenElseZero(
      mask_of(d8, which), TableLookupBytes(Load(d8, bit_of_row.data()), And(row, Set(d8, max_rows - 1))));
  const hn::FixedTag<std::uint64_t, 2> d64;
  std::uint64_t all = GetLane(Or(BitCast(d64, bits), Shuffle01(BitCast(d64, bits))));
  all |= all >> 32;
  all |= all >> 16;
  return (all | all >> 8) & 0xff;
}

/// Gives a candidate those of the stub's hits in `which` that are still free.
HWY_INLINE void give(Stub& stub, LaneBits which, int candidate, Hits& hits) {
  std::uint8_t* const owners = &hits.owner[stub.first];
  StoreU(IfThenElse(mask_of(d8, which & stub.free), Set(d8, candidate + 1), LoadU(d8, owners)), d8, owners);
  stub.free &= ~which;
}

inline constexpr float no_seed = -1;

/// Seeds are tried in falling order of this rank, which favours a stub with exactly one hit in each row.
HWY_INLINE float seed_rank(const Tables& tables, const Hits& hits, const Stub& stub) {
  constexpr float missing_row_cost = 0.231F;
  constexpr float extra_hit_cost = 0.179F;
  constexpr float above_any_cost = 20;
  const SuperlayerShape& shape = tables.superlayers[stub.superlayer];
  const LaneBits usable = stub.free & ~stub.tried;
  const int least_rows = std::min(3, shape.rows);
  if (std::popcount(usable) < least_rows) return no_seed;
  const int rows = std::popcount(rows_of(tables, hits, stub, usable));
  // Many hits in few rows are a track that runs along a layer.
  if (rows < least_rows && std::popcount(usable) < 6) return no_seed;
  return above_any_cost + shape.seed_rank - missing_row_cost * static_cast<float>(shape.rows - rows) -
         extra_hit_cost * static_cast<float>(stub.size - rows);
}

HWY_INLINE void update_seed_rank(const Tables& tables, Workspace& work, int index) {
  work.stubs.seed_rank[index] = seed_rank(tables, work.hits, work.stubs.list[index]);
}

HWY_INLINE void retire_seed(Stubs& stubs, int index) {
  stubs.list[index].tried = all_lanes;
  stubs.seed_rank[index] = no_seed;
}

HWY_INLINE void add_stub(const Tables& tables, int first, int size, Workspace& work) {
  // The extent is in cell widths, and the variance in their squares.
  constexpr float least_extent = 0.299F;
  constexpr float extent_per_column = 0.4F;
  constexpr float least_variance = 0.0055F;
  constexpr float wire_variance = 0.094F;
  constexpr float crowding_variance = 0.0109F;

  const Hits& hits = work.hits;
  Stubs& stubs = work.stubs;
  const int index = stubs.count++;
  const LaneBits all = first_lanes(size);
  const std::uint8_t superlayer = tables.superlayer_of[hits.layer[first]];
  const SuperlayerShape& shape = tables.superlayers[superlayer];
  const Stub stub{static_cast<std::uint16_t>(first), static_cast<std::uint8_t>(size), superlayer,
                  static_cast<std::uint16_t>(all)};
  const auto [x, y, gx, gy] = sums(only(all, load(&hits.x[first])), only(all, load(&hits.y[first])),
                                   only(all, load(&hits.gx[first])), only(all, load(&hits.gy[first])));
  const float share = 1 / static_cast<float>(size);
  const auto columns = static_cast<float>(std::min(hits.column[first + size - 1] - hits.column[first], 6));
  const auto extra_hits = static_cast<float>(std::max(size - shape.rows - 1, 0));
  const float rank = seed_rank(tables, hits, stub);
  stubs.list[index] = stub;
  stubs.x[index] = x * share;
  stubs.y[index] = y * share;
  stubs.gx[index] = gx * share;
  stubs.gy[index] = gy * share;
  stubs.extent[index] = shape.cell_width * (least_extent + extent_per_column * columns);
  stubs.variance[index] = square(shape.cell_width) *
                          (least_variance + wire_variance * share + crowding_variance * square(extra_hits));
  stubs.worth[index] = worth_of(all, all);
  stubs.seed_rank[index] = rank;
}

/// Sets a bit in `run_ends` for each hit that is followed by two empty columns, or is the last.
HWY_INLINE void mark_run_ends(Workspace& work) {
  const Hits& hits = work.hits;
  const hn::CappedTag<std::uint16_t, 32> d16;
  for (int first = 0; first < hits.count; first += Lanes(d16)) {
    const auto step = Sub(LoadU(d16, &hits.column[first + 1]), LoadU(d16, &hits.column[first]));
    StoreMaskBits(d16, Gt(step, Set(d16, 2)),
                  reinterpret_cast<std::uint8_t*>(work.run_ends.data()) + first / 8);
  }
  if (hits.count == 0) return;
  const std::uint64_t last = std::uint64_t{1} << (hits.count - 1) % 64;
  std::uint64_t& word = work.run_ends[(hits.count - 1) / 64];
  word = (word & (last - 1)) | last;
}

/// Makes a stub of each run of hits, and several equal stubs of a run of more than `lanes` hits. False if the
/// event has too many stubs.
HWY_NOINLINE bool make_stubs(const Tables& tables, Workspace& work) {
  mark_run_ends(work);
  Stubs& stubs = work.stubs;
  stubs.count = 0;
  for (int word = 0, first = 0; first < work.hits.count; ++word) {
    for (std::uint64_t ends = work.run_ends[word]; ends != 0; ends &= ends - 1) {
      const int end = 64 * word + std::countr_zero(ends) + 1;
      for (int pieces = (end - first + lanes - 1) / lanes; pieces > 0; --pieces) {
        if (stubs.count == tracker_limit::stubs) return false;
        const int size = pieces == 1 ? end - first : (end - first) / pieces;
        add_stub(tables, first, size, work);
        first += size;
      }
    }
  }
  stubs.begin.fill(stubs.count);
  for (int i = stubs.count - 1; i >= 0; --i) stubs.begin[stubs.list[i].superlayer] = i;
  for (int i = std::ssize(tables.superlayers) - 1; i >= 0; --i)
    stubs.begin[i] = std::min(stubs.begin[i], stubs.begin[i + 1]);
  pad(stubs);
  store(never, &stubs.worth[stubs.count]);
  store(no_seed, &stubs.seed_rank[stubs.count]);
  return true;
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
