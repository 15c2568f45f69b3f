// The optional columns of a hit. Frames, the chain, CSV, Python, messages and help all follow from the one
// list here. tables.hpp has the other columns of a frame.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "mdctrig/chamber/wire.hpp"

/// A line is a column: its name, its type (an integer or real of 1, 2, 4 or 8 bytes), its bit in
/// FrameHeader::content, and its ColumnKind. The order is that of the columns in a frame, so a new one goes
/// last.
// clang-format off
#define MDCTRIG_HIT_COLUMNS(COLUMN)             \
  COLUMN(tdc,       std::int32_t, 1,   measured) \
  COLUMN(adc,       std::int32_t, 2,   measured) \
  COLUMN(track,     std::int32_t, 4,   truth)    /* 0 is background. */ \
  COLUMN(pt_mev,    float,        8,   truth)    /* This and the next three are of the hit's track. */ \
  COLUMN(theta_deg, float,        64,  truth)    /* The polar angle at its origin. */ \
  COLUMN(origin_mm, float,        128, truth)    /* The distance of its origin from the beam. */ \
  COLUMN(pdg,       std::int32_t, 256, truth)    /* The particle type. */ \
  COLUMN(found_track, std::uint8_t, 1024, result) /* 0 for a hit on no track. */ \
  /* End of the hit columns. */
// clang-format on

namespace mdctrig {

enum class ColumnKind {
  measured,
  truth,   ///< Only a simulation knows it, and it never decides what the trigger keeps.
  result,  ///< A stage of the trigger writes it, and any such column in the input is left out of the output.
};

struct HitColumnInfo {
  std::string_view name;
  std::uint16_t bit;
  std::size_t bytes;
  ColumnKind kind;
};

inline constexpr std::array hit_column_infos{
#define MDCTRIG_COLUMN(name, type, bit, kind) HitColumnInfo{#name, bit, sizeof(type), ColumnKind::kind},
    MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
};

/// Bits of FrameHeader::content.
namespace content {

#define MDCTRIG_COLUMN(name, type, bit, kind) inline constexpr std::uint16_t name = bit;
MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN

constexpr std::uint16_t columns_of(ColumnKind kind) {
  std::uint16_t bits = 0;
  for (const HitColumnInfo& column : hit_column_infos) bits |= column.kind == kind ? column.bit : 0;
  return bits;
}
inline constexpr std::uint16_t measured = columns_of(ColumnKind::measured);
inline constexpr std::uint16_t truth = columns_of(ColumnKind::truth);
inline constexpr std::uint16_t hit_columns = measured | truth | columns_of(ColumnKind::result);

}  // namespace content

/// A `Column<type>` for each optional hit column.
template <template <class> class Column>
struct HitColumns {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define MDCTRIG_COLUMN(name, type, bit, kind) Column<type> name{};
  MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
};

struct Hit {
  Wire wire;
#define MDCTRIG_COLUMN(name, type, bit, kind) type name = 0;
  MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
};

/// Calls `visit(content bit, column...)` for each optional hit column of all `frames` together. These may be
/// anything with a member of each column's name: frames, hits, or HitColumns.
template <class Visit, class... Frames>
constexpr void for_each_hit_column(Visit visit, Frames&... frames) {
#define MDCTRIG_COLUMN(name, type, bit, kind) visit(content::name, frames.name...);
  MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
}

template <class T>
using HitMember = T Hit::*;
inline constexpr HitColumns<HitMember> hit_members{
#define MDCTRIG_COLUMN(name, type, bit, kind) &Hit::name,
    MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
};

/// The names of the hit columns among these content bits, such as "tdc, adc".
inline std::string hit_column_names(std::uint16_t content, std::string_view separator = ", ") {
  std::string names;
  for (const HitColumnInfo& column : hit_column_infos)
    if (content & column.bit) names.append(names.empty() ? "" : separator).append(column.name);
  return names;
}

}  // namespace mdctrig
