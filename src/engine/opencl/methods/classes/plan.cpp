#include "engine/opencl/methods/classes/plan.h"

#include <algorithm>

namespace mfaktd::opencl {
namespace {

bool has_room(const Plan::Step& step, u128 row, const Shape& shape, u32 limit) {
  return step.launch.tiles < shape.launch_tiles() && step.launch.slices < shape.most_slices(limit) &&
         std::max(step.greatest_row, row) - std::min(step.least_row, row) < row_reach(shape) / 2;
}

}  // namespace

Plan::Plan(const Batch& batch, const Shape& shape, u32 limit)
    : number(batch.number), queues(batch.work.size() < shape.launch_bits() ? 1 : shape.queues) {
  const u128 tile_step = u128{2} * number.exponent * kClassModulus * shape.tile_bits;
  slices.reserve(batch.work.runs.size());
  runs.reserve(batch.work.runs.size());
  for (KRun rest : batch.work.runs) {
    while (rest.count > 0) {
      const u128 row = rest.first / kClassModulus;
      if (steps.empty() || !has_room(steps.back(), row, shape, limit)) {
        steps.push_back({.launch = {.first_slice = static_cast<u32>(slices.size())},
                         .least_row = row,
                         .greatest_row = row});
      }
      Step& step = steps.back();
      ClassLaunch& launch = step.launch;
      const u32 room = shape.segment_tiles - launch.tiles % shape.segment_tiles;
      const auto count = static_cast<u32>(std::min(rest.count, u64{room} * shape.tile_bits));
      const KRun run{rest.first, count};
      const u128 q = number.candidate(run.first);
      const u32 tiles = divide_up(count, shape.tile_bits);

      slices.push_back({.q_low = static_cast<u64>(q),
                        .row = static_cast<u64>(row),
                        .first_point = candidates,
                        .q_high = static_cast<u32>(q >> 64),
                        .column = static_cast<u32>(run.first - row * kClassModulus),
                        .count = count,
                        .first_tile = launch.tiles});
      runs.push_back(run);
      ++launch.slices;
      launch.tiles += tiles;
      step.least_row = std::min(step.least_row, row);
      step.greatest_row = std::max(step.greatest_row, row);
      step.candidates += count;
      for (u32 tile = 0; tile < tiles; ++tile)
        step.checksum += static_cast<u32>((q + tile * tile_step) >> 32);

      candidates += count;
      rest = {rest.k(count), rest.count - count};
    }
  }
}

}  // namespace mfaktd::opencl
