#include <cmath>

#include "conformance/conformance.h"
#include "engine/cpu/cpu.h"
#include "engine/methods/check_work.h"
#include "engine/methods/phases.h"
#include "engine/methods/stack_tables.h"
#include "opencl/device.h"
#include "search/inspection.h"

namespace mfaktd::conformance {
namespace {

using opencl::engine_in;
using opencl::kSmallShape;

std::unique_ptr<Engine> with_device_sieve() { return engine_in(kSmallShape); }

std::unique_ptr<Engine> with_host_sieve() {
  return engine_in(kSmallShape, {"cl_int87", "cl_int96"}, {.sieve_on_device = false, .sieve_threads = 2});
}

// Two suites, because one would take the subjects in turn, and load every kernel anew for each test.
INSTANTIATE_TEST_SUITE_P(OpenCl, EngineConformance,
                         testing::Values(Subject{.name = "device_sieve",
                                                 .open = with_device_sieve,
                                                 .boundary_bits = 18,
                                                 .huge_run = opencl::test_device().is_gpu}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(OpenCl, FormConformance,
                         testing::Values(Subject{.name = "device_sieve", .open = with_device_sieve}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(OpenClFedByTheHost, EngineConformance,
                         testing::Values(Subject{
                             .name = "host_sieve", .open = with_host_sieve, .boundary_bits = 18}),
                         testing::PrintToStringParamName());

TEST(OpenClEngine, AgreesWithTheCpuEngineWhicheverSideSieves) {
  expect_engines_agree(*with_device_sieve(), *cpu::open_engine({.threads = 1}));
  expect_engines_agree(*with_device_sieve(), *with_host_sieve());
}

// The greatest medium primes in the last tile of the longest segment leave the phases their least margin.
TEST(OpenClEngine, TheSieveIsExactAtTheLimitOfItsPhases) {
  opencl::Shape shape = kSmallShape;
  shape.medium_limit = shape.depth = 1 << 22;
  shape.segments = 1;
  shape.segment_tiles = 1019;
  ASSERT_TRUE(fits(shape, opencl::test_device()));
  Batch batch = wavefront_batch("cl_int92", shape.launch_bits());
  batch.sieve_limit = shape.depth;
  batch.window = 1;
  EXPECT_EQ(contract_breach(batch, engine_in(shape)->run(batch), false), "");
  ++shape.segment_tiles;
  EXPECT_FALSE(fits(shape, opencl::test_device()));
}

// Rows far from the roots' origin give the large primes' float quotients their greatest error.
TEST(OpenClEngine, TheSieveIsExactAtEveryDistanceFromItsRoots) {
  const auto engine = with_device_sieve();
  Batch batch = wavefront_batch("cl_int92", 30000);
  batch.sieve_limit = 60000;
  const u64 reach = row_reach(kSmallShape);
  for (const u64 rows : {u64{0}, reach / 2, reach / 4 - 40000, u64{80000}, 5 * reach}) {
    batch.work.runs.front().first = batch.work.runs.front().k(rows);
    EXPECT_EQ(contract_breach(batch, engine->run(batch), false), "") << rows;
  }
}

TEST(OpenClEngine, ASpotMayCrossAnyTileSegmentOrLaunch) {
  const auto engine = with_device_sieve();
  Batch batch = wavefront_batch("cl_int92", 2 * kSmallShape.launch_bits());
  for (u64 tile = 1; tile <= kSmallShape.launch_tiles(); ++tile) {
    batch.spots = spot_at(tile * kSmallShape.tile_bits - 100, 200);
    EXPECT_EQ(contract_breach(batch, engine->run(batch), false), "") << tile;
  }
}

opencl::Shape full_sized_shape() {
  opencl::Shape shape = kSmallShape;
  shape.tile_bits = 1 << 18;
  shape.set_groups(256);
  shape.stack_group = 128;
  shape.orbit_words = opencl::kOrbitWords;
  shape.form_lanes = 1;
  shape.list_bytes = 16 << 20;
  shape.orbit_list_bytes = 48 << 20;
  return shape;
}

std::unique_ptr<Engine> with_full_sized_stacks() { return engine_in(full_sized_shape()); }

// A stack that passes the conic's last point can reach its second pole, which has no inverse.
TEST(OpenClEngine, TheLastStackOfAConicHasTheRightOrigins) {
  const auto engine = with_full_sized_stacks();
  for (const u64 p : {541, 577, 601, 613}) {
    for (const Form form : {Form::kOctic, Form::kCubic}) {
      const Patches patches({p}, form, 31);
      Batch batch = batch_of(patches, patches.count() - 33, 0, 33 * u64{patches.rows()});
      batch.kernel = "cl_int87";
      EXPECT_EQ(form_breach(batch, engine->run(batch)), "");
    }
  }
}

// The phases have their least margin at these bit lengths, for the listed primes and for the sparse ones. The
// first size of patch gives the tallest stacks, 19 the lowest, and the last tiles, which overhang the box.
TEST(OpenClEngine, PatchesOfEverySizeKeepEveryPrimeAtTheirGreatestDepth) {
  const auto engine = with_full_sized_stacks();
  Random random(1);
  Form form = Form::kOctic;
  for (const int bits : {96, 86}) {
    for (const int patch_bits : {11, 13, 15, 17, 18, 19, 23}) {
      form = form == Form::kOctic ? Form::kCubic : Form::kOctic;
      const Patches patches({exponent_for(bits, patch_bits)}, form, bits);
      Batch batch = batch_of(patches, random() % patches.count(), patches.rows() * 2 / 3,
                             120000 / patches.columns(), 1 << 20);
      batch.kernel = "cl_int96";
      const Findings findings = engine->run(batch);
      EXPECT_EQ(findings.sieve_limit, forms::greatest_limit(bits));
      EXPECT_EQ(form_breach(batch, findings), "");
    }
  }
}

// The phases have their least margin at the greatest exponent. The sizes give the tallest stacks and the
// lowest.
TEST(OpenClEngine, OrbitsKeepEveryPrimeAtTheirGreatestDepth) {
  const auto engine = with_full_sized_stacks();
  for (const Form form : {Form::kOctic, Form::kCubic}) {
    for (const int bits : {88, 96}) {
      const Orbits orbits({(u64{1} << Orbits::kMostExponentBits) - 87}, form, bits);
      Batch batch = batch_of(orbits, 123456789012, 200000 / orbits.points(), 1 << 20);
      batch.kernel = "cl_int96";
      const Findings findings = engine->run(batch);
      EXPECT_EQ(findings.sieve_limit, forms::StackTables::kGreatestListed);
      EXPECT_EQ(form_breach(batch, findings), "");
    }
  }
}

// By Mertens's theorem the survivors fall as 1 / ln limit. Lists and walks alone would leave a sixth more.
TEST(OpenClEngine, BlocksStrikeNearlyAllHitsOfTheSparsePrimes) {
  constexpr u32 kShallow = 1000;
  const auto engine = with_full_sized_stacks();
  for (const auto& [patch_bits, deep] : {std::pair<int, u32>{15, 12000}, {19, 80000}, {23, 300000}}) {
    for (const Form form : {Form::kOctic, Form::kCubic}) {
      const Patches patches({exponent_for(77, patch_bits)}, form, 77);
      const auto tested = [&](u32 limit) {
        Batch batch = batch_of(patches, 99, 0, (500000 / patches.points() + 1) * patches.rows(), limit);
        batch.kernel = "cl_int96";
        batch.window = 1;
        return static_cast<double>(engine->run(batch).tested) * std::log(limit);
      };
      EXPECT_NEAR(tested(deep) / tested(kShallow), 1, 0.06) << patch_bits;
    }
  }
}

// The largest and the smallest tiles are those that the tuner may choose.
TEST(OpenClEngine, EachMethodFindsAFactorOfEachFormAtEachSizeOfTile) {
  Random random(1);
  for (const auto& [tile_bits, list_bytes] : {std::pair<u32, u32>{1 << 15, 2 << 20},
                                              {1 << 17, 2 << 20},
                                              {1 << 18, 16 << 20},
                                              {1 << 19, 16 << 20}}) {
    opencl::Shape shape = full_sized_shape();
    shape.tile_bits = tile_bits;
    shape.list_bytes = list_bytes;
    const std::vector<MethodInfo> methods = describe(opencl::make_methods(), shape);
    EXPECT_EQ(methods.size(), tile_bits == 1 << 19 ? 5 : 6);  // there half a tile holds the largest stacks
    for (const MethodInfo& method : methods) {
      for (const opencl::Arithmetic& each : opencl::arithmetics())
        EXPECT_EQ(check_work(method, each.info, random).size(), method.name == "classes" ? 0 : 2)
            << method.name;
    }
  }
  const auto engine = with_full_sized_stacks();
  for (const MethodInfo& method : engine->methods()) {
    for (const auto& [known, work] : check_work(method, {"cl_int96", 72, 96}, random)) {
      const Batch batch{.number = known.number, .kernel = "cl_int96", .work = work, .method = method.name};
      EXPECT_EQ(inspect(batch, engine->run(batch), kEveryResidue).factors, std::vector{known.factor})
          << method.name;
    }
  }
}

// A device with little local memory has no other way.
TEST(OpenClEngine, TilesAreRightForSmallPatchesToo) {
  const auto engine = with_device_sieve();
  for (const Form form : {Form::kOctic, Form::kCubic}) {
    const Patches patches({exponent_for(96, 15)}, form, 96);
    ASSERT_EQ(method_for(patches, kSmallShape), "tiles");
    Batch batch = batch_of(patches, 77, 3, 30 * u64{patches.rows()}, 1 << 20);
    batch.kernel = "cl_int96";
    EXPECT_EQ(form_breach(batch, engine->run(batch)), "");
  }
}

// Only 2^p mod q for p = 3 is small for every q, so no estimate of the samples foresees these.
TEST(OpenClEngine, AnOverflowOfSamplesIsRedone) {
  if (!opencl::test_device().has_doubles) GTEST_SKIP() << "the device has no doubles";
  const Batch batch{.number = {3},
                    .kernel = "cl_double77",
                    .work = {.runs = {run_below({3}, power_of_two(70), 70, 200000)}},
                    .window = 8};
  const Findings findings = with_device_sieve()->run(batch);
  EXPECT_EQ(findings.samples.size(), findings.tested);
  EXPECT_GT(findings.tested, 20000);
  EXPECT_EQ(contract_breach(batch, findings), "");
}

// PoCL 3.1 aborts if it starts a kernel on a wider grid than ever before while another queue runs that
// kernel.
TEST(OpenClEngine, EverWiderLaunchesMayBeInFlightTogether) {
  opencl::Shape shape = kSmallShape;
  shape.tile_bits = 1 << 17;
  shape.queues = 6;
  shape.segment_tiles = 8;
  const auto engine = engine_in(shape);
  for (const char* kernel : {"cl_int87", "cl_int92", "cl_int96"}) {
    for (u64 tiles = 1; tiles <= shape.segment_tiles; ++tiles)
      engine->submit(wavefront_batch(kernel, tiles * shape.tile_bits));
    for (u64 tiles = 1; tiles <= shape.segment_tiles; ++tiles) {
      EXPECT_EQ(engine->collect(std::chrono::minutes(1)).value_or(Findings()).covered,
                tiles * shape.tile_bits);
    }
  }
}

TEST(OpenClEngine, TuningShortensLaunchesToTheSetting) {
  const opencl::Options options{.use_doubles = false, .longest_launch = std::chrono::milliseconds(0)};
  opencl::Runner runner(opencl::test_device(), options);
  const opencl::Tuning tuning = tuning_for(runner, options);
  EXPECT_GT(tuning.rate, 0);
  EXPECT_EQ(tuning.shape.launch_tiles(), 1);
  EXPECT_GT(default_shape(runner.device()).launch_tiles(), 1);
}

TEST(OpenClEngine, RefusesCandidatesOutsideTheKernelsRange) {
  Batch too_large{.number = {147232741}, .kernel = "cl_int77"};
  too_large.work.runs = {run_below(too_large.number, power_of_two(78), 78, 2000)};
  EXPECT_THROW(with_device_sieve()->submit(too_large), std::invalid_argument);
}

}  // namespace
}  // namespace mfaktd::conformance
