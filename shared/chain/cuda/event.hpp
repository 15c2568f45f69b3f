// What the CUDA stages share. They are functions that also run on the host. One team works on one event: a
// thread block on the device (block.cuh), a plain loop in the tests. A team says how many `threads` it has,
// and each call on it ends with a barrier:
//
//   for_each(count, body(i))
//   sum(count, term(i))                        Returns the total to every thread.
//   pack_bits(count, test(i), words)           Sets bit i to test(i), and pads the last 64-bit word with 0.
//                                              test(i) may read bit i as it was.
//   for_each_set_bit(words, body(bit, rank))   `rank` counts the set bits before this one.
#pragma once

#include "mdctrig/chain/batch.hpp"
#include "mdctrig/chain/cuda/planes.hpp"

namespace mdctrig::cuda {

/// A batch's memory on the device. Until they are gathered, segments wait at their event and position.
struct DeviceArrays {
  BatchMemory* memory;
  std::uint32_t* segment_counts;
  std::uint32_t* segment_starts;    ///< A bit a position.
  std::uint16_t* fired_templates;   ///< The lowest-numbered in each window where one fired.
  std::uint16_t* merged_templates;  ///< What each merged segment names.
  Mask* segment_hits;
};

/// One event, and its team's shared memory.
struct Event {
  /// The planes' share of that memory, which is aligned to 16 bytes.
  MDCTRIG_HOST_DEVICE static int plane_memory_words(const Tables& tables) {
    return (2 * tables.rows + 5) * tables.plane_words + 3;
  }

  MDCTRIG_HOST_DEVICE Event(const Tables& tables, const DeviceArrays& arrays, std::uint32_t* shared,
                            unsigned number)
      : hits(arrays.memory->hits_of(number)),
        keep(arrays.memory->keep_bits_of(number)),
        grid{shared},
        retained{grid.words + tables.rows * tables.plane_words + 1},
        candidates{retained.words + tables.rows * tables.plane_words},
        fired{candidates.words + tables.plane_words},
        occupied{fired.words + tables.plane_words},
        gaps{occupied.words + tables.plane_words + 1},
        starts{gaps.words + tables.plane_words},
        first_position(number * tables.windows.size()) {}

  MDCTRIG_HOST_DEVICE bool keeps(unsigned hit) const {
#ifdef __CUDA_ARCH__
    // The other half of the word is another warp's to write.
    return Planes{reinterpret_cast<std::uint32_t*>(keep)}.test(hit);
#else
    return (keep[hit / 64] >> hit % 64 & 1) != 0;
#endif
  }

  EventHits hits;
  std::uint64_t* keep;  ///< A bit a hit.

  // A plane a row.
  Planes grid;      ///< The cells that count as hit.
  Planes retained;  ///< The cells that the templates retain.

  // One plane each, a bit a position.
  Planes candidates;  ///< The windows that passed the screen.
  Planes fired;       ///< The windows in which a template fired.
  Planes occupied;    ///< The columns with kept hits.
  Planes gaps;        ///< The first of two empty columns that a run follows.
  Planes starts;      ///< Where merged segments start.

  std::size_t first_position;  ///< Its place in the arrays that are by event and position.
};

MDCTRIG_HOST_DEVICE void add_cell(Planes planes, Place place) {
  planes.add(place.bit, 1);
  if (place.to_copy != 0) planes.add(place.bit + place.to_copy, 1);
}

MDCTRIG_HOST_DEVICE Mask window_at(const Tables& tables, Planes planes, unsigned position) {
  Mask window = 0;
  for (int row = 0; row < tables.rows; ++row)
    window |= Mask{planes.byte_at(row * tables.row_bits() + position)} << 8 * row;
  return window;
}

}  // namespace mdctrig::cuda
