#include <set>

#include "conformance/conformance.h"
#include "engine/cpu/cpu.h"

namespace mfaktd::conformance {
namespace {

std::unique_ptr<Engine> open_threads(int threads) { return cpu::open_engine({threads, false}); }

INSTANTIATE_TEST_SUITE_P(Cpu, EngineConformance,
                         testing::Values(Subject{.name = "three_threads",
                                                 .open = [] { return open_threads(3); },
                                                 .huge_run = true}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Cpu, FormConformance,
                         testing::Values(Subject{.name = "three_threads",
                                                 .open = [] { return open_threads(3); }}),
                         testing::PrintToStringParamName());

TEST(CpuEngine, FindsTheSameWithAnyNumberOfThreads) {
  expect_engines_agree(*open_threads(1), *open_threads(5));
}

Batch batch_of(u64 count, double job_size = 0) {
  const Number number{66362159};
  return {.number = number,
          .kernel = "cpu_scalar96",
          .work = {.runs = {run_below(number, power_of_two(90), 90, count)}},
          .job_size = job_size};
}

TEST(CpuEngine, SievesDeeperForALongerJob) {
  const auto engine = open_threads(1);
  u32 last = 0;
  for (const double job_size : {1e3, 1e7, 1e9, 1e18}) {
    const Batch batch = batch_of(100, job_size);
    const Findings findings = engine->run(batch);
    EXPECT_EQ(contract_breach(batch, findings), "");
    EXPECT_GT(findings.sieve_limit, last);
    last = findings.sieve_limit;
  }
}

TEST(CpuEngine, RefusesABadBatchAndGoesOn) {
  const auto engine = open_threads(1);
  const Batch good = batch_of(10);
  std::vector<Batch> bad(4, good);
  bad[0].kernel = "none";
  bad[1].work.runs.clear();
  bad[2].work.runs[0].count = 0;
  bad[3].work.runs[0].first = good.number.last_k_below(kMaxFactorBits);
  for (const Batch& batch : bad) EXPECT_THROW(engine->submit(batch), std::invalid_argument);
  EXPECT_EQ(contract_breach(good, engine->run(good)), "");
}

TEST(CpuEngine, CanBeClosedInTheMiddleOfDaysOfWork) {
  const auto engine = open_threads(2);
  engine->submit(batch_of(u64{1} << 47));
  EXPECT_FALSE(engine->collect(std::chrono::milliseconds(20)));
}

Batch form_batch(const Number& number, int bits, u128 rows, double job_size = 0) {
  const Stage level{number, bits - 1, bits};
  return {.number = number,
          .kernel = "cpu_scalar96",
          .work = {.form_rows = {number, Form::kCubic, bits, {0, rows}, level.first_k(), level.last_k()}},
          .job_size = job_size};
}

TEST(CpuEngine, SievesAFormDeeperForALongerJob) {
  const auto engine = open_threads(1);
  EXPECT_EQ(engine->run(form_batch({66362159}, 74, 1, 1e3)).sieve_limit, kMinSieveLimit);
  EXPECT_GT(engine->run(form_batch({66362159}, 74, 1, 1e13)).sieve_limit, 10 * kMinSieveLimit);
}

TEST(CpuEngine, RefusesAFormsBadBatch) {
  const auto engine = open_threads(1);
  Batch shallow = form_batch({66362159}, 74, 1);
  shallow.sieve_limit = kMinSieveLimit - 1;
  for (const Batch& batch :
       {form_batch({66362159}, 74, 0), form_batch({66362159}, 97, 1), form_batch({5}, 8, 1), shallow}) {
    EXPECT_THROW(engine->submit(batch), std::invalid_argument);
  }
}

TEST(CpuEngine, CanBeClosedInTheMiddleOfDaysOfAFormsWork) {
  const auto engine = open_threads(2);
  engine->submit(form_batch({66362159}, 84, u64{1} << 36));
  EXPECT_FALSE(engine->collect(std::chrono::milliseconds(20)));
}

TEST(CpuEngine, MeasuresEachPartEvenOfATinyBatch) {
  std::set<std::string> units;
  for (const PartRate& rate : open_threads(1)->measure_parts(std::array{batch_of(1)}, 1)) {
    EXPECT_GT(rate.per_second, 0) << rate.part;
    units.insert(rate.unit);
  }
  EXPECT_EQ(units, (std::set<std::string>{"candidates", "tests"}));
}

TEST(Conformance, NoticesEachKindOfWrongFinding) {
  Batch batch = batch_of(200);
  batch.spots = spot_at(0, 200);
  const Findings right = open_threads(1)->run(batch);
  std::vector<Findings> wrong(8, right);
  wrong[0].samples.pop_back();
  wrong[1].samples.push_back(right.samples[0]);
  wrong[2].samples[0].residue ^= 1;
  wrong[3].samples.push_back({1, 1});
  wrong[4].sieve_limit = 1;
  --wrong[5].covered;
  ++wrong[6].tested;
  ++wrong[7].id;
  for (const Findings& findings : wrong) EXPECT_NE(contract_breach(batch, findings), "");
}

}  // namespace
}  // namespace mfaktd::conformance
