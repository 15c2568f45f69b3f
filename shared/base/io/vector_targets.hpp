// Which instruction sets Highway compiles for. Include this before any of its headers.
#pragma once

// Our code needs 16 lanes, so the fallback must be the emulated 128-bit target, not the scalar target.
#define HWY_BROKEN_EMU128 0
// The targets for Zen 4, Sapphire Rapids and AVX10 have the bits below AVX3_DL's. They add nothing that we
// use, so those CPUs run the AVX3_DL code.
#define MDCTRIG_TARGETS_AFTER_AVX3_DL (HWY_AVX3_DL - 1)
// SVE is left out because its vectors have no size at compile time.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | MDCTRIG_TARGETS_AFTER_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
