#include "engine/opencl/plan.h"

#include <gtest/gtest.h>

namespace mfaktd::opencl {
namespace {

constexpr Shape kShape{.tile_bits = 1 << 18, .segment_tiles = 100, .segments = 3, .medium_limit = 1 << 20};

TEST(Plan, CutsASpanOfMoreThanTwoToThe32WithoutGapOrOverlap) {
  const Span span{power_of_two(64) - 1000 * u128{kClassModulus} + 1, (u64{1} << 33) + 12345};
  const Plan plan({.number = {1009}, .spans = {span}}, kShape);
  u64 done = 0;
  for (const Piece& piece : plan.pieces) {
    EXPECT_TRUE((u128{piece.q_high} << 64 | piece.q_low) == plan.number.candidate(span.k(done)));
    EXPECT_TRUE(u128{piece.row} * kClassModulus + piece.column == span.k(done));
    done += piece.count;
  }
  EXPECT_EQ(done, span.count);
}

TEST(Plan, ShortSpansShareLaunchesUpToTheLimits) {
  const Classes classes({{3321932899}, 64, 65});
  const Plan plan({.number = {3321932899}, .spans = classes.spans({0, classes.size()})}, kShape);
  EXPECT_EQ(plan.candidates, static_cast<u64>(classes.size()));
  EXPECT_EQ(plan.steps.size(), 960 / kMaxPieces);
  for (const Plan::Step& step : plan.steps) EXPECT_LE(step.launch.tiles, kShape.launch_tiles());
}

}  // namespace
}  // namespace mfaktd::opencl
