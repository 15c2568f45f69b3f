// The columns of the track table. docs/formats.md says what each one means.
#pragma once

#include <cstdint>

/// A line is a column: its name and its type. A frame has the column as `track_NAME`.
// clang-format off
#define MDCTRIG_TRACK_COLUMNS(COLUMN)  \
  COLUMN(found_track,   std::uint8_t)  /* From 1 in each event. */ \
  COLUMN(charge,        std::int8_t)   \
  COLUMN(pt_mev,        float)         \
  COLUMN(phi_rad,       float)         \
  COLUMN(tan_lambda,    float)         \
  COLUMN(d0_mm,         float)         /* Positive if the beam is on the track's right. */ \
  COLUMN(z0_mm,         float)         \
  COLUMN(hits,          std::uint16_t) \
  COLUMN(layers,        std::uint8_t)  \
  COLUMN(stereo_layers, std::uint8_t)  \
  COLUMN(first_layer,   std::uint8_t)  /* The innermost. */ \
  COLUMN(chi2,          float)         /* For each degree of freedom. */ \
  COLUMN(timed,         std::uint8_t)  /* 1 if the fit used drift times. */ \
  COLUMN(t0_ns,         float)         \
  /* End of the track columns. */
// clang-format on

namespace mdctrig {

/// A track's pT in MeV/c is this, times the field in tesla, times its radius in mm.
inline constexpr double bending_per_tesla = 0.299792458;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
/// A row of the track table. The parameters are those at the closest approach to the beam.
struct FoundTrack {
#define MDCTRIG_COLUMN(name, type) type name = 0;
  MDCTRIG_TRACK_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
};

/// Calls `visit(column, member)` with each track column of a frame, and that column's member of FoundTrack.
template <class AnyFrame, class Visit>
constexpr void for_each_track_column(AnyFrame& frame, Visit visit) {
#define MDCTRIG_COLUMN(name, type) visit(frame.track_##name, &FoundTrack::name);
  MDCTRIG_TRACK_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace mdctrig
