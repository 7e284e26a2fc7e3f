#include "devices/stage_time.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "devices/chunk.h"
#include "engine/cpu/arithmetic/kernel.h"
#include "engine/cpu/cpu.h"
#include "engine/opencl/arithmetic/arithmetic.h"
#include "engine/opencl/arithmetic/unrolling.h"
#include "os/clock.h"
#include "os/processor_time.h"
#include "search/forms.h"
#include "search/verify.h"

namespace mfaktd {
namespace {

constexpr Number kWavefront{147'232'741};

// A test takes one squaring for each bit of the exponent, and the best sieve's time follows the tests'.
double exponent_weight(const Number& number) {
  return std::log2(static_cast<double>(number.exponent)) /
         std::log2(static_cast<double>(kWavefront.exponent));
}

// N / p^2, in bits.
double size_bits(const Stage& level) {
  return level.hi - 1 - 2 * std::log2(static_cast<double>(level.number.exponent));
}

// 1 for the smallest patches that the forms take, and towards 0 for large ones, whose sieve costs less.
double patch_smallness(double bits) {
  constexpr double kLeastBits = 11;
  constexpr double kFallForABit = 0.36;
  return std::exp2(-kFallForABit * (bits - kLeastBits));
}

// Orbits are as quick as patches that are so many bits larger.
constexpr double kOrbitLead = 3.3;

// The level's time, as a share of that by classes alone.
double share_by_forms(const DeviceSpeed& device, const Stage& level) {
  const auto share = [&](double bits) {
    return device.large_patch_share + device.small_patch_extra * patch_smallness(bits);
  };
  if (Forms::serves(level, SpaceKind::kOrbits)) return std::min(share(size_bits(level) + kOrbitLead), 1.0);
  return Forms::serves(level) || Forms::serves(level, SpaceKind::kSmallForms) ? share(size_bits(level)) : 1;
}

// The steady work of the sieve and the tests, as in a long job.
double sweeping_seconds(const DeviceSpeed& device, const Stage& stage, bool has_forms) {
  constexpr int kMostLevelsThatCount = 12;  // those below hold 0.02% of the work
  double weighed = 0;
  for (int bits = stage.hi; bits > std::max(stage.lo, stage.hi - kMostLevelsThatCount); --bits) {
    const Stage level{stage.number, bits - 1, bits};
    weighed +=
        candidates_in(level) * device.kernel_times.at(bits) * (has_forms ? share_by_forms(device, level) : 1);
  }
  return weighed * exponent_weight(stage.number) / device.rate;
}

void set_kernel_times(DeviceSpeed& speed, std::span<const KernelInfo> kernels,
                      const std::function<double(const std::string&)>& time_of) {
  for (int bits = 2; bits <= kMaxFactorBits; ++bits) {
    const KernelInfo* kernel = kernel_for(kernels, bits);
    speed.kernel_times.at(bits) = kernel == nullptr ? 1 : time_of(kernel->name);
  }
}

// The supervisor's time on the model's machine, in a stream: for the stage's result, and for its audit.
double supervising_seconds(const Stage& stage) {
  constexpr double kForAStage = 70e-6;
  constexpr double kMostCheckedExactly = 2000;  // candidates, which hold about 300 primes
  constexpr double kForACheckedCandidate = 0.13e-6;
  constexpr double kForASpot = 35e-6;
  constexpr double kForARecord = 250e-6;
  const double candidates = candidates_in(stage);
  if (candidates < kMostCheckedExactly) return kForAStage + kForACheckedCandidate * candidates;
  return kForAStage + (candidates <= kMostSearchedAgain ? kForASpot : kForARecord);
}

// The CPU engine's time on the model's machine for the tables and lists of a stage.
double cpu_starting_seconds(const Stage& stage, bool has_forms) {
  constexpr double kForTheForms = 0.1;
  constexpr double kLeast = 10e-6;
  constexpr double kMost = 75e-6;
  constexpr double kForACandidate = 9e-9;
  return has_forms ? kForTheForms : std::min(kMost, kLeast + kForACandidate * candidates_in(stage));
}

// How many times as long the CPU engine sweeps a short job, which cannot repay a deep sieve.
double cpu_shallow_sieve_time(const Stage& stage) {
  constexpr double kBitsForTheFullDepth = 30;  // of the count of candidates
  constexpr double kLossForABit = 0.09;
  return 1 + kLossForABit * std::max(0.0, kBitsForTheFullDepth - std::log2(1 + candidates_in(stage)));
}

// The figures are an H200's.
double opencl_seconds(const DeviceSpeed& device, const Stage& stage, double sweeping, bool has_forms) {
  constexpr double kOpenTime = 1.03;  // short jobs share a kernel, which branches on its last doublings
  constexpr double kTableSeconds = 0.01;
  constexpr double kShallowSieveLoss = 0.12;  // short classes cannot repay the deepest sieve
  constexpr double kCandidatesForHalfThatLoss = 1.1e11;
  constexpr double kStartSeconds = 0.55e-3;  // the roots, and tiles that short classes do not fill
  const double candidates = candidates_in(stage);
  double seconds = has_forms
                       ? sweeping + kTableSeconds
                       : sweeping * (1 + kShallowSieveLoss / (1 + candidates / kCandidatesForHalfThatLoss));
  if (device.unrolls && candidates / device.rate <= opencl::Unroller::kSecondsToRepay) seconds *= kOpenTime;
  return seconds + kStartSeconds;
}

// Short runs of one level's work on an engine.
class Probe {
 public:
  // Builds the tables, and finds how much work lasts about so long.
  Probe(Engine& engine, const Stage& level, bool forms_allowed, double seconds)
      : engine_(engine),
        space_(space_of(fresh_progress(level, forms_allowed))),
        band_{kernel_for(engine.kernels(), level.hi)->name, level} {
    run();
    do {
      count_ *= 4;
      swept_ = seconds_ = 0;
      run();
    } while (seconds_ < seconds / 4);
    count_ = std::min(count_ * seconds / seconds_, static_cast<double>(space_->size()));
    swept_ = seconds_ = 0;
  }

  void run() {
    const double start = os::processor_seconds();
    std::vector<Work> all = space_->work({0, static_cast<u64>(count_)}, band_.levels);
    for (Work& work : all) engine_.submit(band_.batch(std::move(work), static_cast<double>(space_->size())));
    for (std::size_t left = all.size(); left > 0;) left -= engine_.collect(std::chrono::seconds(1)) ? 1 : 0;
    seconds_ += os::processor_seconds() - start;
    swept_ += count_;
  }

  // Of processor time, in all the runs so far.
  [[nodiscard]] double seconds_an_index() const { return seconds_ / swept_; }

 private:
  Engine& engine_;
  std::shared_ptr<const SearchSpace> space_;
  Band band_;
  double count_ = 1 << 18;
  double swept_ = 0;
  double seconds_ = 0;
};

}  // namespace

// The supervisor works beside the devices, but takes from the CPU engine if no processor is spare.
double MachineSpeed::seconds_for(const Stage& stage, bool forms_allowed) const {
  constexpr double kAuditShare = 0.02;  // of one processor, while a device works
  const bool has_forms = space_for(stage, forms_allowed) != SpaceKind::kClasses;
  const double supervising = host_slowness * supervising_seconds(stage);
  double stages_a_second = 0;
  for (const DeviceSpeed& device : devices) {
    double seconds = sweeping_seconds(device, stage, has_forms);
    if (device.threads == 0) {
      seconds = opencl_seconds(device, stage, seconds, has_forms);
    } else {
      const int busy = std::min(device.threads, processors);
      seconds *= cpu_shallow_sieve_time(stage);
      seconds += host_slowness * cpu_starting_seconds(stage, has_forms) / busy;
      seconds = std::max(seconds, (seconds * (busy + kAuditShare) + supervising) / processors);
    }
    stages_a_second += device.duty / seconds;
  }
  return std::max(supervising, 1 / stages_a_second);
}

DeviceSpeed speed_from_tuning(std::span<const KernelInfo> kernels, const EngineSetup& setup) {
  constexpr double kSieveCost = 20;  // in issue slots, beside each squaring's
  DeviceSpeed speed{.rate = setup.tuned_rate,
                    .large_patch_share = 0.585,
                    .small_patch_extra = 0.36,
                    .unrolls = std::ranges::count(setup.choices, "unroll=1") != 0};
  const auto rate_of = [&](const std::string& kernel) {
    const auto timed = setup.kernel_rates.find(kernel);
    return timed == setup.kernel_rates.end() ? 0 : timed->second;
  };
  const auto cost_of = [](const std::string& kernel) {
    return opencl::arithmetic_named(kernel).cost + kSieveCost;
  };
  const std::string& first = kernels.front().name;
  set_kernel_times(speed, kernels, [&](const std::string& kernel) {
    const bool are_timed = rate_of(first) > 0 && rate_of(kernel) > 0;
    return are_timed ? rate_of(first) / rate_of(kernel) : cost_of(kernel) / cost_of(first);
  });
  return speed;
}

DeviceSpeed time_cpu_engine(int threads, int processors) {
  constexpr double kArithmeticShare = 0.75;
  constexpr int kRounds = 8;
  constexpr double kSecondsARun = 0.07;
  // The first kernel of every processor takes these levels. With one exponent, the engine keeps all their
  // tables.
  constexpr Number kProbed{200'000'033};
  constexpr Stage kLargePatches{kProbed, 74, 75};
  constexpr Stage kOrbits{kProbed, 65, 66};
  const std::unique_ptr<Engine> engine = cpu::open_engine({.threads = threads, .low_priority = false});
  DeviceSpeed speed{.threads = threads};
  const std::vector<cpu::Kernel> kernels = cpu::supported_kernels();
  set_kernel_times(speed, engine->kernels(), [&](const std::string& name) {
    const double cost =
        std::ranges::find(kernels, name, [](const cpu::Kernel& each) { return each.info.name; })->cost;
    return 1 + kArithmeticShare * (cost / kernels.front().cost - 1);
  });

  const int busy = std::min(threads, processors);
  Probe classes(*engine, kLargePatches, false, busy * kSecondsARun);
  Probe tiles(*engine, kLargePatches, true, busy * kSecondsARun);
  Probe orbits(*engine, kOrbits, true, busy * kSecondsARun);
  // They take turns, so that a change in the processor's speed does not pass for a difference between them.
  for (int round = 0; round < kRounds; ++round) {
    for (Probe* each : {&classes, &tiles, &orbits}) each->run();
  }
  speed.rate = busy * exponent_weight(kProbed) / classes.seconds_an_index();
  const double large = tiles.seconds_an_index() / classes.seconds_an_index();
  const double small = orbits.seconds_an_index() / classes.seconds_an_index();
  speed.small_patch_extra = std::max(0.0, small - large) / (patch_smallness(size_bits(kOrbits) + kOrbitLead) -
                                                            patch_smallness(size_bits(kLargePatches)));
  speed.large_patch_share = large - speed.small_patch_extra * patch_smallness(size_bits(kLargePatches));
  return speed;
}

// The median of many short timings leaves out those in which another program had the processor.
double time_host() {
  constexpr double kModelSeconds = 62e-6;
  constexpr int kPowers = 200;
  std::array<double, 501> timings{};
  for (double& seconds : timings) {
    const Clock::time_point start = Clock::now();
    for (int k = 1; k <= kPowers; ++k)
      power_of_two_mod(kWavefront.exponent, kWavefront.candidate(k + 1'000'000));
    seconds = seconds_since(start);
  }
  std::ranges::sort(timings);
  return timings[timings.size() / 2] / kModelSeconds;
}

}  // namespace mfaktd
