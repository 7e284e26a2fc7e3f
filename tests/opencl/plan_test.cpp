#include "engine/opencl/methods/classes/plan.h"

#include <gtest/gtest.h>

#include "search/classes.h"

namespace mfaktd::opencl {
namespace {

constexpr Shape kShape{.tile_bits = 1 << 18, .segment_tiles = 100, .segments = 3, .medium_limit = 1 << 20};

TEST(Plan, CutsARunOfMoreThanTwoToThe32WithoutGapOrOverlap) {
  const KRun run{power_of_two(64) - 1000 * u128{kClassModulus} + 1, (u64{1} << 33) + 12345};
  const Plan plan({.number = {1009}, .work = {.runs = {run}}}, kShape, kShape.medium_limit);
  u64 done = 0;
  for (const Slice& slice : plan.slices) {
    EXPECT_TRUE((u128{slice.q_high} << 64 | slice.q_low) == plan.number.candidate(run.k(done)));
    EXPECT_TRUE(u128{slice.row} * kClassModulus + slice.column == run.k(done));
    done += slice.count;
  }
  EXPECT_EQ(done, run.count);
}

TEST(Plan, ShortRunsShareLaunchesUpToTheLimits) {
  const Classes classes({{3321932899}, 64, 65});
  Work work = classes.work(classes.whole(), classes.stage()).at(0);
  work.spell_out();
  for (const u32 limit : {kShape.medium_limit, kShape.medium_limit / 2, kMinSieveLimit}) {
    const Plan plan({.number = {3321932899}, .work = work}, kShape, limit);
    EXPECT_EQ(plan.candidates, static_cast<u64>(classes.size()));
    EXPECT_EQ(plan.steps.size() == 960 / kFullSlices, limit == kShape.medium_limit);
    for (const Plan::Step& step : plan.steps) {
      EXPECT_LE(step.launch.tiles, kShape.launch_tiles());
      EXPECT_LE(step.launch.slices, kShape.most_slices(limit));
    }
  }
}

}  // namespace
}  // namespace mfaktd::opencl
