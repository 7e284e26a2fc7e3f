// The kernels that long jobs run: those whose squarings are unrolled for one exponent.
#include <gtest/gtest.h>

#include "conformance/reference.h"
#include "engine/opencl/tuning/timing.h"
#include "opencl/device.h"
#include "os/file.h"

namespace mfaktd::conformance {
namespace {

// Its ladders have single and merged doublings, and end on merged ones, which leave x at its largest.
constexpr Number kNumber{156130699};
constexpr double kLongJob = 1e12;

std::unique_ptr<Engine> unrolling_engine() {
  opencl::Shape shape = opencl::kSmallShape;
  shape.form_lanes = 1;  // a second lane doubles the time to compile, and the classes have two
  shape.unroll = 1;
  return opencl::engine_in(shape);
}

// A kernel's greatest candidates leave its bounds their least margin.
TEST(Unrolled, EveryArithmeticIsRightInBothForms) {
  const auto engine = unrolling_engine();
  for (const KernelInfo& kernel : engine->kernels()) {
    for (const Form form : {Form::kOctic, Form::kCubic}) {
      const Patches patches(kNumber, form, kernel.max_bits);
      Batch batch = batch_of(patches, 300, patches.rows() / 3, 20000 / patches.rows() + 1);
      batch.kernel = kernel.name;
      batch.job_size = kLongJob;
      const Findings findings = engine->run(batch);
      EXPECT_GT(findings.samples.size(), 50) << kernel.name;
      EXPECT_EQ(form_breach(batch, findings), "");
    }
  }
}

// A stack is tested by the same code as a tile, so the two usual arithmetics stand for all.
TEST(Unrolled, AStackIsRightToo) {
  const auto engine = unrolling_engine();
  Form form = Form::kOctic;
  for (const KernelInfo& kernel : engine->kernels()) {
    if (kernel.max_bits != 77) continue;
    form = form == Form::kOctic ? Form::kCubic : Form::kOctic;
    const Patches patches({exponent_for(kernel.max_bits, 12)}, form, kernel.max_bits);
    ASSERT_EQ(method_for(patches, opencl::kSmallShape), "stacks-of-four");
    Batch batch = batch_of(patches, 300, patches.rows() / 3, 40 * u64{patches.rows()});
    batch.kernel = kernel.name;
    batch.job_size = kLongJob;
    const Findings findings = engine->run(batch);
    EXPECT_GT(findings.samples.size(), 50) << kernel.name;
    EXPECT_EQ(form_breach(batch, findings), "");
  }
}

// The first of these arithmetics merges doublings. The exponents' last squarings differ in theirs.
TEST(Unrolled, NeighboursAreRightWithTheirLastSquaringsOpen) {
  opencl::Runner runner(opencl::test_device(), {});
  runner.reshape(opencl::kSmallShape);
  for (const char* kernel : {"cl_int77", "cl_double77"}) {
    if (opencl::arithmetic_named(kernel).needs_doubles && !runner.device().has_doubles) continue;
    for (const u64 exponent : {156130699, 156130729, 156130763}) {
      Batch batch = wavefront_batch(kernel, 20000, {exponent});
      batch.window = kEveryResidue;
      runner.submit(batch, {.open = 9});
      EXPECT_EQ(contract_breach(batch, opencl::timed_device(runner, {}).await()), "");
    }
  }
}

// The engine's rate is a million candidates a second, so these jobs last 0.1 s. Its device poses as a GPU.
TEST(Unrolled, AShortJobsKernelIsCompiledMeanwhileAndServesOtherExponentsFromTheCache) {
  const TemporaryFolder cache;
  opencl::DeviceInfo device = opencl::test_device();
  device.is_gpu = true;
  opencl::Shape shape = opencl::kSmallShape;
  shape.unroll = 1;
  const auto unrolled_files = [&] {
    std::vector<Path> files;
    for (const auto& each : std::filesystem::directory_iterator(cache.path())) {
      if (each.path().filename().string().starts_with("unrolled-") && !each.path().has_extension())
        files.push_back(each.path());
    }
    return files;
  };
  const auto run_once = [&](const Number& number, bool awaits_kernels = false) {
    Batch batch = wavefront_batch("cl_int77", 20000, number);
    batch.window = kEveryResidue;
    batch.job_size = 1e5;
    const auto engine =
        opencl::engine_in(shape, {}, {.cache = cache.path(), .awaits_kernels = awaits_kernels}, device);
    engine->expect(std::array{ComingJob{number.exponent, batch.job_size}});
    EXPECT_EQ(contract_breach(batch, engine->run(batch)), "");
  };
  run_once(kNumber);  // an engine's end waits for its compile
  ASSERT_EQ(unrolled_files().size(), 1);

  // Without the looped kernel in the cache, a run that used that one would put it back.
  const auto is_looped = [](const auto& each) {
    return each.path().filename().string().starts_with("cl_int77");
  };
  for (const auto& each : std::filesystem::directory_iterator(cache.path())) {
    if (is_looped(each)) std::filesystem::remove(each);
  }
  run_once({130000001});
  EXPECT_TRUE(std::ranges::none_of(std::filesystem::directory_iterator(cache.path()), is_looped));
  ASSERT_EQ(unrolled_files().size(), 1);

  // A benchmark waits for the kernel even if it must be compiled.
  std::filesystem::remove(unrolled_files().front());
  run_once(kNumber, true);
  EXPECT_TRUE(std::ranges::none_of(std::filesystem::directory_iterator(cache.path()), is_looped));
  EXPECT_EQ(unrolled_files().size(), 1);
}

TEST(Unrolled, TheLadderServesTheJobsLeastCandidates) {
  const auto engine = unrolling_engine();
  const auto expect_right = [&](Batch batch) {
    batch.window = kEveryResidue;
    batch.job_size = kLongJob;
    batch.least_bits = 50;  // which takes one more squaring under doubles
    EXPECT_EQ(contract_breach(batch, engine->run(batch)), "");
  };
  const bool has_doubles = opencl::test_device().has_doubles;
  expect_right(wavefront_batch("cl_int87", 20000));
  expect_right(wavefront_batch(has_doubles ? "cl_double79" : "cl_int92", 20000));
  if (has_doubles) expect_right(wavefront_batch("cl_double77", 20000, kNumber));
}

TEST(Unrolled, MergedDoublingsKeepToTheWindow) {
  Batch batch = wavefront_batch("cl_int77", 200000, kNumber);
  batch.job_size = kLongJob;
  const Findings findings = unrolling_engine()->run(batch);
  EXPECT_GT(findings.samples.size(), 50);
  EXPECT_EQ(contract_breach(batch, findings), "");
}

}  // namespace
}  // namespace mfaktd::conformance
