// Cuts a batch's k-runs into slices, and packs the slices into launches.
#pragma once

#include <vector>

#include "engine/opencl/runtime/records.h"
#include "engine/opencl/shape.h"

namespace mfaktd::opencl {

struct Plan {
  struct Step {
    ClassLaunch launch{};  // with its slices and tiles
    u128 least_row = 0;
    u128 greatest_row = 0;
    u32 candidates = 0;
    u32 checksum = 0;  // the sum of the second word of each tile's first candidate
  };

  // `limit` is the sieve's.
  Plan(const Batch& batch, const Shape& shape, u32 limit);

  Number number;
  std::vector<Slice> slices;
  std::vector<KRun> runs;  // of each slice
  std::vector<Step> steps;
  u64 candidates = 0;
  // That the steps go round. Each queue costs the host several calls, so a batch that is less work than one
  // full launch keeps to one.
  u32 queues;
};

// How many rows past its origin a table of roots serves: first_multiple() estimates quotients up to 2^19.
inline u64 row_reach(const Shape& shape) { return u64{shape.medium_limit} << 19; }

}  // namespace mfaktd::opencl
