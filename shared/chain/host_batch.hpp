#pragma once

#include "mdctrig/chain/batch.hpp"

namespace mdctrig {

/// A batch in ordinary memory, whose pages cost nothing until they are touched or pinned.
class HostBatch : public Batch {
 public:
  HostBatch();
  ~HostBatch() override;
  bool pin() override;
};

}  // namespace mdctrig
