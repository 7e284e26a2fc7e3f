// Which squarings are unrolled for which jobs.
#include "engine/opencl/arithmetic/unrolling.h"

#include <gtest/gtest.h>

#include <set>

namespace mfaktd::opencl {
namespace {

u64 prime_after(u64 n) {
  do {
    ++n;
  } while (!is_prime(n));
  return n;
}

TEST(SplitLadder, KeepsEverySquaringAndEndsItsFixedPartUndoubled) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const auto squarings = static_cast<u32>(random() % 44);
    const u64 half_set = random();
    const Ladder whole{17, squarings, (half_set | random()) % (u64{1} << squarings)};
    const auto open = static_cast<u32>(random() % 46);
    const auto [fixed, rest] = SplitLadder(whole, open);
    EXPECT_EQ(fixed.squarings + rest.squarings, squarings);
    EXPECT_EQ(fixed.exponent_bits << rest.squarings | rest.exponent_bits, whole.exponent_bits);
    EXPECT_EQ(rest.exponent_bits >> rest.squarings, 0);
    EXPECT_GE(rest.squarings, std::min(open, squarings));
    EXPECT_TRUE(open == 0 ? rest.squarings == 0 : !fixed.doubles(0));
  }
}

// At a rate of 1, a job's size is its seconds.
std::vector<ComingJob> successive(u64 first, std::size_t count, double seconds) {
  std::vector<ComingJob> jobs;
  for (u64 exponent = first; jobs.size() < count;)
    jobs.push_back({exponent = prime_after(exponent), seconds});
  return jobs;
}

TEST(Unroller, ALongJobIsUnrolledWholeAndTheNextOneIsNamed) {
  Unroller unroller;
  EXPECT_EQ(unroller.unrolling_for(147232741, 160).value_or(Unrolling{.open = 1}).open, 0);
  EXPECT_FALSE(unroller.unrolling_for(1500000001, 2));
  unroller.expect(std::vector<ComingJob>{{147232741, 160}, {1500000001, 2}, {900000011, 5}, {900000011, 10}},
                  1);
  const Unrolling next = unroller.next_after(147232741).value_or(Unrolling());
  EXPECT_EQ(next.exponent, 900000011);
  EXPECT_EQ(next.open, 0);
  EXPECT_FALSE(unroller.next_after(900000011));
}

TEST(Unroller, AQueueOfNeighboursSharesKernelsFromItsFirstJobAndForeseesEach) {
  const std::vector<ComingJob> jobs = successive(1500000000, 900 + ComingJob::kMostListed, 2);
  Unroller unroller;
  std::set<std::pair<u32, u64>> kernels;
  std::optional<Unrolling> foreseen;
  for (std::size_t job = 0; job < 900; ++job) {  // half an hour
    unroller.expect(std::span(jobs).subspan(job, ComingJob::kMostListed), 1);
    const Unrolling own = unroller.unrolling_for(jobs[job].exponent, 2).value_or(Unrolling());
    ASSERT_NEAR(own.open, 11, 1);
    if (kernels.emplace(own.open, own.exponent >> own.open).second && job > 0) {
      EXPECT_EQ(foreseen.value_or(Unrolling()).exponent, own.exponent);
    }
    foreseen = unroller.next_after(own.exponent);
    if (foreseen) {
      EXPECT_LE(foreseen->exponent, jobs[job + 4].exponent) << "a run may end before it needs that kernel";
    }
  }
  EXPECT_NEAR(kernels.size(), 8, 4);
}

TEST(Unroller, ScatteredShortJobsCostNoCompile) {
  Random random(1);
  std::vector<ComingJob> jobs(200);
  for (ComingJob& job : jobs) job = {prime_after(1000000000 + random() % 100000000), 0.1};
  Unroller unroller;
  unroller.expect(jobs, 1);
  for (const ComingJob& job : jobs)
    EXPECT_FALSE(unroller.unrolling_for(job.exponent, 0.1).value_or(Unrolling()).repays_compile);
}

}  // namespace
}  // namespace mfaktd::opencl
