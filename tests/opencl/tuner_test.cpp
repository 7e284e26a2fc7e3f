// The tuner's choices on model devices, whose timings are formulas, and its trials on the real one.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "drivers/cards.h"
#include "opencl/device.h"

namespace mfaktd::opencl {
namespace {

DeviceInfo card(u32 units, u64 local_memory) {
  return {.is_gpu = true,
          .has_doubles = true,
          .compute_units = units,
          .memory = u64{16} << 30,
          .largest_buffer = u64{4} << 30,
          .local_memory = local_memory,
          .local_store = local_memory == 49152 ? 98304U : 65536U,
          .largest_group = 1024};
}

// 1 at the best size, and 5% less for each doubling or halving.
double nearness(double size, double best) { return std::pow(0.95, std::abs(std::log2(size / best))); }

// "mix" for a job's own mix of methods.
std::string method_of(const Trial& trial) {
  return trial.method != nullptr ? trial.method->traits.name : "mix";
}

class Tuner : public testing::Test {
 protected:
  Tuning tune_on(const DeviceInfo& device, const std::function<double(const Trial&)>& rate,
                 double seconds = 0) {
    trials.clear();
    methods.clear();
    return tune(device, {}, [&](const Trial& trial) {
      EXPECT_TRUE(fits(trial.shape, device));
      trials.push_back(trial);
      methods.insert(method_of(trial));
      return Timing{rate(trial), seconds};
    });
  }

  std::vector<Trial> trials;  // their methods end with the tuning
  std::set<std::string> methods;
};

const std::set<std::string> kCheapestOfEachFile{"cl_int87", "cl_int77", "cl_small81", "cl_double77",
                                                "cl_double96"};

std::string chosen_kernel(const Tuning& tuning) { return tuning.kernels.front(); }

TEST_F(Tuner, AnyFileWinsByOnePercentOnAGpuOfAnySpeed) {
  for (const double speed : {1e7, 1e11}) {
    for (const std::string& each : kCheapestOfEachFile) {
      const auto rate = [&](const Trial& trial) {
        return speed * (arithmetic_named(trial.kernel).file == arithmetic_named(each).file ? 1.01 : 1);
      };
      EXPECT_EQ(chosen_kernel(tune_on(card(40, 65536), rate)), each) << speed;
    }
  }
}

TEST_F(Tuner, ADearerKernelOfOneFileMustWinByMoreThanNoise) {
  for (const auto& [gain, winner] : {std::pair{1.02, "cl_int77"}, {1.05, "cl_int79"}}) {
    const std::map<std::string, double> rates{{"cl_int77", 1e11}, {"cl_int79", gain * 1e11}};
    const auto rate = [&](const Trial& trial) {
      return rates.contains(trial.kernel) ? rates.at(trial.kernel) : 5e10;
    };
    EXPECT_EQ(chosen_kernel(tune_on(card(132, 49152), rate)), winner);
  }
}

// Each kernel that is tried must be compiled, which takes such a device's driver seconds.
TEST_F(Tuner, ASlowGpuOrAProcessorTriesFewKernelsButRanksThemAll) {
  DeviceInfo device = card(4, 65536);
  for (const auto& [is_gpu, speed] : {std::pair{true, 1e7}, {false, 1e7}, {false, 1e9}}) {
    device.is_gpu = is_gpu;
    const double rate = speed;
    EXPECT_EQ(tune_on(device, [&](const Trial&) { return rate; }).kernels.size(), arithmetics().size());
    std::set<std::string> tried;
    for (const Trial& each : trials) tried.insert(each.kernel);
    EXPECT_LE(tried.size(), arithmetics().size() / (is_gpu ? 2 : 4));
    EXPECT_EQ(methods, std::set<std::string>{"classes"});
  }
}

// On each model card every source file has a speed of its own, and its kernels stray by up to a tenth from
// their declared costs.
TEST_F(Tuner, EachBitLengthGetsNearlyItsFastestKernelThoughNotAllAreTimed) {
  constexpr int kCards = 200;
  Random random(1);
  const auto between = [&](double least, double most) {
    return std::uniform_real_distribution(least, most)(random);
  };
  size_t timed = 0;
  for (int model = 0; model < kCards; ++model) {
    const double doubles = model % 2 == 0 ? 1 : 0.05;
    std::map<std::string_view, double> speeds;
    std::map<std::string, double> rates;
    for (const Arithmetic& each : arithmetics()) {
      const double speed = speeds.try_emplace(each.file, between(0.5e13, 1e13)).first->second;
      rates[each.info.name] =
          speed * (each.needs_doubles ? doubles : 1) / (each.cost + between(15, 25)) * between(0.98, 1.02);
    }
    const Tuning tuning =
        tune_on(card(132, 49152), [&](const Trial& trial) { return rates.at(trial.kernel); });
    timed += tuning.kernel_rates.size();
    for (int bits = 73; bits <= kMaxFactorBits; ++bits) {
      std::vector<double> usable;
      for (const std::string& name : tuning.kernels) {
        if (bits <= arithmetic_named(name).info.max_bits) usable.push_back(rates.at(name));
      }
      ASSERT_GT(usable.front(), 0.95 * std::ranges::max(usable))
          << "card " << model << ", " << bits << " bits";
    }
  }
  EXPECT_LT(timed, kCards * arithmetics().size() * 9 / 10);
}

// Each of the others wins where only one of the two holds.
TEST_F(Tuner, KernelsAreRankedUnrolledAndOnTheMixOfMethodsThatAJobHas) {
  const auto rate = [](const Trial& trial) {
    const bool is_mix = method_of(trial) == "mix";
    const std::string winner = trial.shape.unroll == 0 ? "cl_int87" : is_mix ? "cl_int77" : "cl_small81";
    return (trial.kernel == winner ? 1.2e11 : 1e11) * (1 + trial.shape.unroll);
  };
  EXPECT_EQ(chosen_kernel(tune_on(card(132, 49152), rate)), "cl_int77");
}

TEST_F(Tuner, ADriverThatCannotUnrollStillHasItsKernelsRanked) {
  const auto rate = [](const Trial& trial) {
    return trial.shape.unroll != 0 ? 0 : trial.kernel == "cl_small81" ? 2e11 : 1e11;
  };
  const Tuning tuning = tune_on(card(132, 49152), rate);
  EXPECT_EQ(chosen_kernel(tuning), "cl_small81");
  EXPECT_EQ(tuning.shape.unroll, 0);
}

// cl_int96 shares a file with cl_int87, and costs two thirds more.
TEST_F(Tuner, AKernelThatIsNotTimedIsRankedByItsDeclaredCost) {
  const auto rate = [](const Trial& trial) { return trial.kernel == "cl_int87" ? 1.1e7 : 1e7; };
  const std::vector<std::string> kernels = tune_on(card(4, 65536), rate).kernels;
  EXPECT_EQ(kernels.front(), "cl_int87");
  EXPECT_LT(std::ranges::find(kernels, "cl_int92"), std::ranges::find(kernels, "cl_int96"));
}

TEST_F(Tuner, AKernelThatFailsComesLast) {
  const auto rate = [](const Trial& trial) { return trial.kernel == "cl_int87" ? 0 : 1e7; };
  EXPECT_EQ(tune_on(card(4, 65536), rate).kernels.back(), "cl_int87");
}

TEST_F(Tuner, TheFormsDecideTheTileAndTheirGroupEvenIfCompilingIsSlow) {
  const auto rate = [](const Trial& trial) {
    const Shape& shape = trial.shape;
    if (method_of(trial) != "tiles") return 4e10 * nearness(shape.tile_bits, 1 << 18) * (1 + shape.unroll);
    return 9e10 * nearness(shape.tile_bits, 1 << 16) * nearness(shape.form_group, 512);
  };
  const Tuning tuning = tune_on(card(40, 65536), rate, 2);
  EXPECT_EQ(tuning.shape.tile_bits, 1 << 16);
  EXPECT_EQ(tuning.shape.form_group, 512);
  EXPECT_EQ(tuning.shape.launch_bits(), default_shape(card(40, 65536)).launch_bits());
  EXPECT_EQ(tuning.shape.unroll, 1);
  EXPECT_EQ(tuning.rate, rate({.shape = tuning.shape}));
}

TEST_F(Tuner, EachMethodGetsTheGroupThatSuitsIt) {
  const std::map<std::string, u32> best{{"classes", 512}, {"tiles", 64}, {"stacks", 128}, {"orbits", 256}};
  const auto rate = [&](const Trial& trial) {
    return trial.method == nullptr
               ? 4e10
               : 4e10 * nearness(trial.shape.*trial.method->traits.group, best.at(method_of(trial)));
  };
  const Shape shape = tune_on(card(40, 65536), rate).shape;
  EXPECT_EQ(std::tuple(shape.group, shape.form_group, shape.stack_group, shape.orbit_group),
            std::tuple(512, 64, 128, 256));
}

TEST_F(Tuner, HalfTheGroupWithTwiceTheLanesIsFoundThoughEachAloneLoses) {
  const auto rate = [](const Trial& trial) {
    const Shape& shape = trial.shape;
    return 4e10 * nearness(shape.form_group * shape.form_lanes, 256) * (shape.form_lanes == 2 ? 1.03 : 1);
  };
  const Shape shape = tune_on(card(132, 49152), rate).shape;
  EXPECT_EQ(shape.form_group, 128);
  EXPECT_EQ(shape.form_lanes, 2);
}

TEST_F(Tuner, TheOrbitsListsShrinkToFitTheCache) {
  const auto rate = [](const Trial& trial) {
    return 4e10 * (method_of(trial) == "orbits" ? nearness(trial.shape.orbit_list_bytes, 6 << 20) : 1);
  };
  EXPECT_NEAR(tune_on(card(132, 49152), rate).shape.orbit_list_bytes, 6 << 20, 1 << 20);
}

TEST_F(Tuner, TheStacksListsShrinkToFitTheCache) {
  for (const u32 cache : {2 << 20, 6 << 20, 48 << 20}) {
    const auto rate = [&](const Trial& trial) {
      return 4e10 * (method_of(trial) == "stacks" ? nearness(trial.shape.list_bytes, cache) : 1);
    };
    const u32 bytes = tune_on(card(40, 49152), rate).shape.list_bytes;
    EXPECT_NEAR(static_cast<double>(bytes) / std::min(cache, 16U << 20), 1, 0.1) << cache;
  }
}

// An Arc A770 has 32 processors, which Intel's driver counts as 512 units.
TEST_F(Tuner, TheRateCorrectsAMisleadingCountOfUnits) {
  const Shape best = default_shape(card(32, 65536));
  const auto rate = [&](const Trial& trial) {
    const Shape& shape = trial.shape;
    return 3.2e10 * nearness(shape.mark_groups, best.mark_groups) *
           nearness(shape.segment_tiles, best.segment_tiles);
  };
  for (const u32 units : {4, 512}) {
    const Shape shape = tune_on(card(units, 65536), rate, 6).shape;  // no time to climb there
    EXPECT_GT(rate({.shape = shape}), 0.94 * 3.2e10) << units;
  }
}

// A desktop's driver resets a card after 2 s.
TEST_F(Tuner, NoLaunchIsLongEvenOnASlowCardThatClaimsManyUnits) {
  for (const double rate : {1e7, 3e8, 1e10}) {
    const Tuning tuning = tune_on(card(132, 49152), [&](const Trial& /*trial*/) { return rate; });
    EXPECT_LT(tuning.shape.launch_bits() * tuning.shape.queues / rate, 0.5);
    for (const Trial& trial : trials) EXPECT_LT(trial.shape.launch_bits() * trial.shape.queues / rate, 1);
  }
}

DeviceInfo info_of(const test::CardLikeness& likeness) {
  DeviceInfo device = card(likeness.units, likeness.driver->local_memory);
  device.has_doubles = likeness.doubles_slowdown > 0;
  device.largest_group = likeness.driver->largest_group;
  if (likeness.capability == 75) device.local_store = 65536;
  return device;
}

// The model allows each trial a compile, and five times its own work to warm the device up.
void expect_brief_tuning(const test::CardLikeness& likeness) {
  SCOPED_TRACE(std::string(likeness.driver->platform) + " " + likeness.name);
  constexpr double kSecondsToCompile = 0.5;
  const DeviceInfo device = info_of(likeness);
  double all_seconds = 0;
  double seconds_on_doubles = 0;
  const Tuning tuning = tune(device, {}, [&](const Trial& trial) {
    const bool in_doubles = arithmetic_named(trial.kernel).needs_doubles;
    const double rate = likeness.rate / (in_doubles ? likeness.doubles_slowdown : 1);
    const auto full = static_cast<double>(trial.shape.launch_bits() * trial.shape.queues);
    EXPECT_LT(std::min(full, trial.count) / rate, 0.25) << trial.kernel;
    const double seconds = kSecondsToCompile + 6 * trial.count / rate;
    all_seconds += seconds;
    if (in_doubles && likeness.doubles_slowdown > 3) seconds_on_doubles += seconds;
    return Timing{rate, seconds};
  });
  EXPECT_FALSE(arithmetic_named(chosen_kernel(tuning)).needs_doubles);
  EXPECT_LE(2 * tuning.shape.local_bytes(), device.local_store);
  EXPECT_LT(seconds_on_doubles, 2.5);
  EXPECT_LT(all_seconds, 60);
}

TEST_F(Tuner, ConsumerCardsKeepTheTimeLimits) {
  for (const test::CardLikeness& each : test::kCards) {
    expect_brief_tuning(each);
    expect_brief_tuning(each.under_layer());
  }
}

TEST_F(Tuner, SizesThatSuitTheCardAreKeptWhateverItsRate) {
  const DeviceInfo h100 = card(132, 49152);
  const Shape best = default_shape(h100);
  for (const double speed : {1e10, 0.7e11, 2.5e11, 9e11}) {
    const auto rate = [&](const Trial& trial) {
      return speed * nearness(trial.shape.segment_tiles, best.segment_tiles);
    };
    Shape tuned = tune_on(h100, rate).shape;
    tuned.unroll = 0;
    tuned.orbit_launch = 1;
    EXPECT_EQ(tuned, best) << speed;
  }
}

// A trial names its method, and the engine refuses work that the method cannot take.
TEST(TuningTrials, PassTheAuditByEachMethodAndByTheirMix) {
  Runner runner(test_device(), {});
  for (const auto& method : make_methods())
    EXPECT_GT(time_trial(runner, {"cl_int87", kSmallShape, method.get(), 1e6}).rate, 0)
        << method->traits.name;
  EXPECT_GT(time_trial(runner, {"cl_int87", kSmallShape, nullptr, 1e6}).rate, 0);
}

}  // namespace
}  // namespace mfaktd::opencl
