// Which instruction sets Highway compiles for. Include this before any of its headers.
#pragma once

// Our code needs 16 lanes, so the last resort must not be the one-lane target.
#define HWY_BROKEN_EMU128 0
// Zen 4, Sapphire Rapids and AVX10 have the lower bits. They add nothing that we use, and run AVX3_DL's code.
#define MDCTRIG_TARGETS_AFTER_AVX3_DL (HWY_AVX3_DL - 1)
// SVE's vectors have no size.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | MDCTRIG_TARGETS_AFTER_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
