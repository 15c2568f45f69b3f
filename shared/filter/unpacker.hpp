#pragma once

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/filter/packer.hpp"

namespace mdctrig {

/// Writes a matched batch's results as frames. A frame nearly always comes in one piece. One that does not
/// (dead wires outgrew the hit space, or a pass ran out of segment space) is joined when its last piece
/// comes.
class Unpacker {
 public:
  Unpacker(const Packer& packer, Forward forward) : packer_(packer), forward_(forward) {}

  void unpack(const Rule& rule, const Piece& piece, Bytes& out, FilterStatistics& statistics);

 private:
  std::uint32_t plan(const Conditions& conditions, const Piece& piece, FilterStatistics& statistics);
  std::uint32_t kept_hits(const Conditions& conditions, std::size_t slot) const;
  void write_hits(const Conditions& conditions, const Piece& piece, std::size_t i, FrameDraft& draft);
  void write_segments(const Rule& rule, std::span<const std::uint32_t> begin, FrameDraft& draft) const;

  const Packer& packer_;
  Forward forward_;
  Bytes parts_;
  Buffer<std::uint32_t> kept_origins_;

  // The plan for the piece being written.
  std::array<std::uint32_t, batch_events> flags_{};
  std::array<std::uint32_t, batch_events + 1> hit_begin_{};
};

}  // namespace mdctrig
