// --plan, the table of --check, and the estimates behind them.
#include "sources/plan.h"

#include "devices/stage_time.h"
#include "engine/opencl/arithmetic/arithmetic.h"
#include "search/search_space.h"
#include "service/folder.h"

namespace mfaktd::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;

// From the rate of the classes in docs/dev/engines.md. The kernels stand in the order of their costs.
MachineSpeed h200() {
  std::vector<KernelInfo> kernels;
  for (const opencl::Arithmetic& each : opencl::arithmetics()) kernels.push_back(each.info);
  std::ranges::sort(kernels, {},
                    [](const KernelInfo& each) { return opencl::arithmetic_named(each.name).cost; });
  const double rate = 33'900 / ghz_days_per_day(*space_of({{{147'232'741}, 76, 77}}), 1);
  return {{speed_from_tuning(kernels, {.tuned_rate = rate, .choices = {"unroll=1"}})}, 16};
}

Forecaster on_h200(const Settings& settings = {}) {
  return {settings, [speed = h200()](const Stage& stage) { return speed.seconds_for(stage, true); }};
}

Expectation total_of(const Plan& plan) {
  Expectation total;
  for (const PlannedJobs& jobs : plan.jobs) total.add(jobs.each, static_cast<double>(jobs.exponents.size()));
  return total;
}

Depths uneven_depths() {
  Random random(7);
  Depths depths;
  for (u64 exponent = 500'000'000; depths.size() < 3000; exponent += random() % 2'000'000 + 1)
    depths.push_back({exponent, 66 + random() % 9});
  return depths;
}

// The rates are those of docs/performance.md.
TEST(StageTime, OneRateOfAnH200GivesItsOthers) {
  const MachineSpeed speed = h200();
  for (const auto& [exponent, hi, rate] :
       std::vector<std::tuple<u64, int, double>>{{147'232'741, 77, 55'000},
                                                 {156'130'699, 79, 53'660},
                                                 {2'000'093, 68, 70'299},
                                                 {332'192'831, 81, 49'445},
                                                 {3'321'932'899, 84, 33'156},
                                                 {500'000'003, 76, 46'943},
                                                 {900'000'011, 76, 46'639},
                                                 {1'500'000'001, 76, 46'310},
                                                 {4'000'000'007, 76, 36'028},
                                                 {3'321'932'899, 72, 28'190},
                                                 {3'321'932'899, 69, 26'011}}) {
    const Stage stage{{exponent}, hi - 1, hi};
    EXPECT_NEAR(ghz_days(stage) * kSecondsPerDay / speed.seconds_for(stage, true), rate, 0.07 * rate)
        << stage.label();
  }
}

TEST(StageTime, DevicesShareAStageAndADutyCycleSlowsThem) {
  const Stage stage{{147'232'741}, 76, 77};
  MachineSpeed two = h200();
  two.devices.push_back(two.devices[0]);
  two.devices[1].duty = 0.5;
  EXPECT_NEAR(two.seconds_for(stage, true), h200().seconds_for(stage, true) / 1.5, 1e-6);
}

TEST(Forecast, AFactorSparesTheLaterStages) {
  const Stage job{{1'000'003}, 62, 66};
  const auto forecast = [&](StopAfterFactor stop) { return on_h200({.stop_after_factor = stop}).of(job); };
  EXPECT_NEAR(forecast(StopAfterFactor::kNever).factors, expected_factors(job), 1e-9);
  // A level from b is reached with the chance 62 / b.
  double credit = 0;
  for (int lo = 62; lo < 66; ++lo) credit += ghz_days({job.number, lo, lo + 1}) * 62 / lo;
  EXPECT_NEAR(forecast(StopAfterFactor::kAfterStage).ghz_days, credit, 1e-9);
  EXPECT_NEAR(forecast(StopAfterFactor::kAfterClass).factors, 1 - 62.0 / 66, 1e-9);
}

TEST(Plan, KeepsToEachKindOfBudget) {
  const auto total_for = [](Budget budget) {
    Depths depths = uneven_depths();
    return total_of(make_plan(depths, NumberKind::kMersenne, kMaxFactorBits, budget, on_h200()));
  };
  EXPECT_THAT(total_for({3600}).seconds, DoubleNear(3595, 5));
  EXPECT_THAT(total_for({500, Budget::Unit::kGhzDays}).ghz_days, DoubleNear(499.5, 0.5));
  EXPECT_THAT(total_for({20, Budget::Unit::kFactors}).factors, DoubleNear(20.01, 0.01));
}

// Only the step that the budget cuts may be passed over, so those left out are at most a little better.
TEST(Plan, NoLevelLeftOutIsBetterThanOneTaken) {
  const Forecaster forecaster = on_h200();
  Depths depths = uneven_depths();
  const Plan plan = make_plan(depths, NumberKind::kMersenne, kMaxFactorBits, {3600}, forecaster);
  std::map<u64, int> reached;
  double last_yield = HUGE_VAL;
  for (const PlannedJobs& jobs : plan.jobs) {
    EXPECT_LE(jobs.each.factors / jobs.each.seconds,
              std::exchange(last_yield, jobs.each.factors / jobs.each.seconds));
    for (const Depth& each : jobs.exponents)
      EXPECT_TRUE(reached.emplace(u64{each.exponent}, jobs.typical.hi).second);
  }
  const auto yield = [&](u64 exponent, int hi) {
    const Expectation level = forecaster.of({{exponent}, hi - 1, hi});
    return level.factors / level.seconds;
  };
  double worst_taken = HUGE_VAL;
  double best_left = 0;
  for (const Depth& each : depths) {
    const auto taken = reached.find(each.exponent);
    if (taken != reached.end()) worst_taken = std::min(worst_taken, yield(each.exponent, taken->second));
    best_left = std::max(
        best_left,
        yield(each.exponent, (taken != reached.end() ? taken->second : static_cast<int>(each.bits)) + 1));
  }
  EXPECT_LT(best_left, 1.1 * worst_taken);
}

using Planning = Folder;

TEST_F(Planning, TheLinesRunAndTheNextPlanGoesOnFromTheirResults) {
  write("depths.csv", "exponent,bits,note\n67,20,a\n101,0\n67,10\n100,5\n29,8\n103,30\n1009,12\n");
  write("known.txt", "29,4\n");
  const Strings arguments{"--plan", "depths.csv", "--known", "known.txt", "-tf", "3-200", "1"};
  const auto plan_to = [&](const char* hi) {
    Strings all = arguments;
    all.emplace_back(hi);
    return run(on_cpu(all));
  };
  const Outcome first = plan_to("30");
  EXPECT_THAT(first.err, AllOf(HasSubstr("exponent 100 is not an odd prime"), HasSubstr("The plan: 2 jobs"),
                               HasSubstr("29-30"), HasSubstr("a timing of the CPU with 1 thread"),
                               HasSubstr("leaves out 1 number")));
  ASSERT_EQ(first.out, "Factor=N/A,101,1,30\nFactor=N/A,67,20,30\n");
  write("worktodo.txt", first.out);
  const Outcome while_queued = plan_to("31");
  EXPECT_EQ(while_queued.out, "Factor=N/A,103,30,31\n");
  EXPECT_THAT(while_queued.err, HasSubstr("leaves out 2 numbers with a job in worktodo.txt"));
  EXPECT_EQ(Json::parse(run(on_cpu({"--check", "--json"})).out)["times_from"], "timing");
  EXPECT_EQ(run(on_cpu()).status, 0);
  EXPECT_THAT(results(), ElementsAre("101 1-30", "67 20-30 193707721"));

  write("mfakto.ini", "StopAfterFactor=0\n");
  Strings as_json = arguments;
  as_json.insert(as_json.end(), {"31", "--json"});
  const Json second = Json::parse(run(on_cpu(as_json)).out);
  EXPECT_THAT(
      second["lines"].get<Strings>(),
      testing::UnorderedElementsAre("Factor=N/A,101,30,31", "Factor=N/A,103,30,31",
                                    "Factor=N/A,67,30,31,\"193707721\"", "Factor=N/A,29,8,31,\"233\""));
  EXPECT_EQ(second["levels"].back()["jobs"], 4);
}

TEST_F(Planning, ACheckHasARowForEachLevelAndAllowsForStoppingAtAFactor) {
  write("worktodo.txt", "Factor=1000003,62,64\nFactor=1000033,63,64\n");
  EXPECT_THAT(run({"--check"}).out, AllOf(HasSubstr("worktodo.txt: 2 jobs"), HasSubstr("63-64           2")));
  const Json table = Json::parse(run({"--check", "--json"}).out);
  EXPECT_TRUE(table["total"]["seconds"].is_null());
  EXPECT_NEAR(table["levels"][1]["expected_factors"].get<double>(), (1 + 62.0 / 63) * std::log(64.0 / 63),
              1e-9);
}

}  // namespace
}  // namespace mfaktd::test
