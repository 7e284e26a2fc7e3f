// Runs the kernels in Oclgrind, which logs every bad access and data race.
#include <gtest/gtest.h>

#include <cstdlib>

#include "conformance/reference.h"
#include "engine/opencl/tuning/timing.h"
#include "opencl/device.h"
#include "os/file.h"
#include "search/inspection.h"

namespace mfaktd::opencl {
namespace {

// Two k-runs far apart, and a spot at the end.
void expect_right(Engine& engine, const KernelInfo& kernel, u64 count, u32 limit) {
  const Number number{263};  // a medium prime, and few squarings
  const u128 top = power_of_two(kernel.max_bits);
  const KRun run = conformance::run_below(number, top, kernel.max_bits, count);
  const Batch batch{
      .number = number,
      .kernel = kernel.name,
      .work = {.runs = {conformance::run_below(number, top - top / 4, kernel.max_bits, 33), run}},
      .window = top / 64,
      .sieve_limit = limit,
      .spots = conformance::spot_at(count - 7, 40)};
  EXPECT_EQ(conformance::contract_breach(batch, engine.run(batch)), "") << kernel.name;
}

class Simulator : public testing::Test {
 protected:
  void SetUp() override {
    if (std::string_view(OCLGRIND_DRIVER).empty()) GTEST_SKIP() << "Oclgrind is not installed";
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started
    setenv("OCL_ICD_VENDORS", OCLGRIND_DRIVER, 1);
    setenv("OCLGRIND_LOG", log_.c_str(), 1);
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_CHECK_API", "1", 1);
    setenv("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable", 1);  // it lacks the optimiser's funnel shifts
    setenv("OCLGRIND_LOCAL_MEM_SIZE", "131072", 1);
    // NOLINTEND(concurrency-mt-unsafe)
    device = list_devices(OCLGRIND_DRIVER).at(0);
  }

  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_EQ(read_file(log_, 4000), "");
    remove_file(log_);
  }

  DeviceInfo device;

 private:
  Path log_ = Path(testing::TempDir()) / ("mfaktd-oclgrind-" + std::to_string(getpid()));
};

TEST_F(Simulator, EveryKernelIsCleanInTheSmallestShape) {
  const Shape shape{.tile_bits = 2048,
                    .group = 32,
                    .form_group = 32,
                    .stack_group = 32,
                    .orbit_group = 32,
                    .orbit_words = kLeastOrbitWords,
                    .lanes = 1,
                    .form_lanes = 1,
                    .queues = 2,
                    .segment_tiles = 1,
                    .segments = 2,
                    .mark_groups = 1,
                    .dense_limit = 300,
                    .medium_limit = 2500,
                    .depth = 6000};
  ASSERT_TRUE(fits(shape, device));
  const auto engine = engine_in(shape, {}, {}, device);
  for (const KernelInfo& kernel : engine->kernels()) expect_right(*engine, kernel, 2049, shape.depth);
  // The list of survivors spills, and then the buffers grow again.
  expect_right(*engine, engine->kernels().front(), 5000, kMinSieveLimit);
  expect_right(*engine, engine->kernels().front(), 14000, shape.depth);  // sweeps ready later ones
}

TEST_F(Simulator, AKernelWithOpenSquaringsIsClean) {
  Runner runner(device, {});
  runner.reshape(kSmallShape);
  const Number number{4099};
  const Batch batch{.number = number,
                    .kernel = "cl_int77",
                    .work = {.runs = {conformance::run_below(number, power_of_two(77), 77, 500)}},
                    .window = kEveryResidue,
                    .sieve_limit = kMinSieveLimit};
  runner.submit(batch, {.open = SplitLadder::kAll});
  EXPECT_EQ(conformance::contract_breach(batch, timed_device(runner, {}).await()), "");
}

// Its tile is full, and each size of prime has some.
void expect_large_shape_right(const DeviceInfo& device, u32 tile_bits, u32 group) {
  Shape shape = kSmallShape;
  shape.tile_bits = tile_bits;
  shape.set_groups(group);
  shape.lanes = shape.form_lanes = 3;
  shape.medium_limit = tile_bits + 10000;
  shape.depth = tile_bits + 30000;
  ASSERT_TRUE(fits(shape, device));
  const auto engine = engine_in(shape, {"cl_int87"}, {}, device);
  expect_right(*engine, engine->kernels().front(), tile_bits, shape.depth);
}

TEST_F(Simulator, AFullSizedGroupIsClean) { expect_large_shape_right(device, 1 << 15, 256); }

// Takes minutes, so it runs only with --gtest_also_run_disabled_tests.
TEST_F(Simulator, DISABLED_TheLargestShapeIsClean) { expect_large_shape_right(device, 1 << 19, 1024); }

// Rows from the middle of a patch on, in a range of about `length` candidates a row at the level's top.
void expect_form_right(Engine& engine, const Patches& patches, u32 rows, u64 length, u32 limit) {
  const Stage level{patches.number(), patches.bits() - 1, patches.bits()};
  Batch batch = conformance::batch_of(patches, 3, patches.rows() / 2, rows, limit);
  batch.work.form_rows.narrow_to(level.last_k(), length);
  batch.kernel = conformance::kernel_for(engine, batch);
  Random random(1);
  conformance::scatter_spots(batch, random);
  const Findings findings = engine.run(batch);
  EXPECT_EQ(inspect(batch, findings, kEveryResidue).flaw, "") << level.label();
  EXPECT_FALSE(findings.samples.empty()) << level.label();
}

TEST_F(Simulator, TheFormsAreCleanAtTheExtremes) {
  const auto engine = engine_in(kSmallShape, {}, {}, device);
  for (const Form form : {Form::kOctic, Form::kCubic}) {
    expect_form_right(*engine, {{521}, form, 36}, 150, 1000, kMinSieveLimit);  // two patches; the list spills
    expect_form_right(*engine, {{549755813881}, form, 96}, 2, 1000, 3000);
    expect_form_right(*engine, {{147232741}, form, 77}, 1, 200, 2000);  // cells of its own
  }
  expect_form_right(*engine, {{521}, Form::kOctic, 48}, 1, 300, 500);  // most of its tiles are dead
}

TEST_F(Simulator, AFormIsCleanInAFullSizedGroup) {
  Shape shape = kSmallShape;
  shape.tile_bits = 1 << 18;
  shape.set_groups(256);
  shape.lanes = shape.form_lanes = 3;
  expect_form_right(*engine_in(shape, {"cl_int87"}, {}, device), {{521}, Form::kCubic, 41}, 20, 1000, 8000);
}

// The batch starts and ends inside patches, and its last stack is partly filled.
TEST_F(Simulator, StacksAreCleanInASmallAndAFullSizedGroup) {
  Shape shape = kSmallShape;
  const auto small = engine_in(shape, {}, {}, device);
  expect_form_right(*small, {{523}, Form::kOctic, 31}, 150, 1000, kMinSieveLimit);
  expect_form_right(*small, {{523}, Form::kCubic, 33}, 150, 1000, 3000);  // a large stack
  shape.tile_bits = 1 << 18;
  shape.set_groups(256);
  const auto engine = engine_in(shape, {"cl_int87", "cl_int96"}, {}, device);
  expect_form_right(*engine, {{523}, Form::kCubic, 31}, 400, 1000, 400);
  expect_form_right(*engine, {{conformance::exponent_for(96, 15)}, Form::kOctic, 96}, 2, 1000, 2500);
}

// The first has the conic's ends, its pole and its mirror lines. The last stack of each is partly filled.
TEST_F(Simulator, OrbitsAreCleanInASmallAndAFullSizedGroup) {
  const auto expect_orbits_right = [&](const Shape& shape, const Orbits& orbits, u64 first, u64 rows) {
    const auto engine = engine_in(shape, {"cl_int96", "cl_int87"}, {}, device);
    Batch batch = conformance::batch_of(orbits, first, rows, 700);
    batch.kernel = conformance::kernel_for(*engine, batch);
    Random random(1);
    conformance::scatter_spots(batch, random);
    const Findings findings = engine->run(batch);
    EXPECT_EQ(inspect(batch, findings, kEveryResidue).flaw, "");
    EXPECT_FALSE(findings.samples.empty());
  };
  Shape shape = kSmallShape;
  expect_orbits_right(shape, {{577}, Form::kCubic, 27}, 0, 289);
  shape.tile_bits = 1 << 18;
  shape.set_groups(128);
  shape.orbit_words = kOrbitWords;
  expect_orbits_right(shape, {{1099511627689}, Form::kOctic, 90}, 549755813000, 30);
}

TEST_F(Simulator, TheHostsSieveFeedsItCleanly) {
  const auto engine = engine_in(kSmallShape, {"cl_int87"}, {.sieve_on_device = false}, device);
  expect_right(*engine, engine->kernels().front(), 9000, 1000);
}

}  // namespace
}  // namespace mfaktd::opencl
