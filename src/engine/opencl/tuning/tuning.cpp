#include "engine/opencl/tuning/tuning.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/opencl/tuning/timing.h"
#include "os/clock.h"
#include "search/search_space.h"

namespace mfaktd::opencl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, tile_bits, group, form_group, stack_group, orbit_group, orbit_words,
                                   orbit_launch, lanes, form_lanes, queues, segment_tiles, segments,
                                   mark_groups, dense_limit, medium_limit, depth, unroll, list_bytes,
                                   orbit_list_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, shape, kernels, rate, kernel_rates)

namespace {

// A wavefront exponent, in the level nearest to its own that the kernel takes.
Stage trial_level(const KernelInfo& kernel) {
  const int bits = std::clamp(77, kernel.min_bits + 1, kernel.max_bits);
  return {{147232741}, bits - 1, bits};
}

// Where the host is to sieve, a trial sieves nothing: the device's sieve may be broken, and the host's would
// set the pace for every kernel alike.
std::vector<Batch> batches_of(const Trial& trial, double count, bool sieve_on_device) {
  constexpr double kFormsGain = 1.6;  // the rate of a stage by forms, over its rate by classes
  const Stage level = trial_level(arithmetic_named(trial.kernel).info);
  const auto space = space_of(fresh_progress(level, true));
  std::vector<Batch> batches;
  if (trial.method != nullptr) {
    batches.emplace_back(trial.method->trial(level, trial.shape, count)).method = trial.method->traits.name;
  } else {
    for (Work& work : space->work({0, static_cast<u64>(kFormsGain * count)}, level))
      batches.push_back({.number = level.number, .work = std::move(work)});
  }
  for (Batch& each : batches) {
    each.kernel = trial.kernel;
    each.job_size = static_cast<double>(space->size());
    each.sieve_limit = sieve_on_device ? 0 : kUnsieved;
  }
  return batches;
}

// The fillers have two launches for each queue, so that all queues are busy when the timing starts.
Timed timed_run(Runner& runner, const Trial& trial, bool sieve_on_device) try {
  runner.reshape(trial.shape, sieve_on_device ? 0 : 1);
  const double filling =
      std::min(trial.count, 2.0 * static_cast<double>(trial.shape.launch_bits() * trial.shape.queues));
  const Squarings squarings = trial.shape.unroll != 0 ? Squarings{.open = 0} : Squarings{};
  return time_batches(timed_device(runner, squarings), batches_of(trial, trial.count, sieve_on_device),
                      batches_of(trial, filling, sieve_on_device), true);
} catch (const cl::Error&) {
  return {};
} catch (const std::runtime_error&) {
  return {};
}

// Other kernels or other settings need another tuning.
std::string key_of(const Tuning& start, const Options& options) {
  std::set<std::string_view> files;
  for (const auto& method : make_methods()) {
    std::ranges::copy(method->traits.helper.value_or(Recipe()).files, std::inserter(files, files.end()));
    for (const std::string& kernel : start.kernels)
      std::ranges::copy(method->recipe(arithmetic_named(kernel), start.shape).files,
                        std::inserter(files, files.end()));
  }
  std::string key = nlohmann::json{start, options.longest_launch.count(), options.sieve_on_device}.dump();
  for (const std::string_view file : files) key += kernel_source(file);
  return key;
}

// After a trial that loses the device, all others would fail too, and the tuning would be wrong for good. So
// this tuning ends there, and later ones leave out that trial's shape, or its kernel if that has never run.
// The loss may have had another cause, so a thorough tuning tries everything again.
class GuardedTimer {
 public:
  GuardedTimer(Runner& runner, const Options& options, std::string key)
      : runner_(runner),
        sieve_on_device_(options.sieve_on_device),
        key_(std::move(key)),
        fatal_(options.tune_thoroughly ? "" : runner.cache().load(kEntry, key_).value_or("")) {}

  Timing operator()(const Trial& trial) {
    const std::string kernel = trial.kernel + '\n';
    const std::string shape = fmt::format("{} {}\n", trial.kernel, fmt::join(describe(trial.shape), " "));
    if (fatal_.find(kernel) != std::string::npos || fatal_.find(shape) != std::string::npos) return {};
    Timing timing = time_trial(runner_, trial, sieve_on_device_);
    if (timing.rate > 0) have_run_.emplace(trial.kernel, trial.method);
    if (timing.rate > 0 || !runner_.is_lost()) return timing;
    const bool has_run = have_run_.contains({trial.kernel, trial.method});
    runner_.cache().store(kEntry, key_, fatal_ + (has_run ? shape : kernel));
    throw std::runtime_error(fmt::format("the device was lost in a trial of {}", trial.kernel));
  }

 private:
  static constexpr std::string_view kEntry = "fatal-trials";

  Runner& runner_;
  bool sieve_on_device_;
  std::string key_;
  std::string fatal_;  // the kernels and shapes that have lost the device, one to a line
  std::set<std::pair<std::string, const Method*>> have_run_;
};

}  // namespace

Timing time_trial(Runner& runner, const Trial& trial, bool sieve_on_device) {
  const Clock::time_point start = Clock::now();
  const Timed timed = timed_run(runner, trial, sieve_on_device);
  return {timed.seconds > 0 && timed.flaw.empty() ? trial.count / timed.seconds : 0, seconds_since(start),
          timed.flaw};
}

std::vector<std::string> describe(const Shape& shape) {
  const nlohmann::json sizes = shape;
  std::vector<std::string> words;
  for (const auto& each : sizes.items()) words.push_back(each.key() + "=" + each.value().dump());
  return words;
}

Tuning tuning_for(Runner& runner, const Options& options) {
  Tuning start = untuned(runner.device(), options);
  if (options.skip_tuning) return start;
  const std::string key = key_of(start, options);
  if (const auto kept = runner.cache().load("tuning", key); kept && !options.tune_thoroughly) {
    auto tuning = nlohmann::json::parse(*kept).get<Tuning>();
    tuning.is_kept = true;
    if (fits(tuning.shape, runner.device())) return tuning;
  }
  Tuning tuning = tune(runner.device(), options, GuardedTimer(runner, options, key));
  tuning.is_kept = tuning.rate > 0 && tuning.flaw.empty() &&
                   runner.cache().store("tuning", key, nlohmann::json(tuning).dump());
  return tuning;
}

}  // namespace mfaktd::opencl
