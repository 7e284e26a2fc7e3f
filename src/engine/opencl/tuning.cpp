#include "engine/opencl/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "engine/opencl/kernel_sources.h"
#include "engine/opencl/timing.h"
#include "os/clock.h"
#include "search/classes.h"

namespace mfaktd::opencl {
namespace {

// More than any device sweeps in one timing. The octic form has the most classes.
Work work_for(SpaceKind space) {
  const Stage& stage = kTuningStage;
  if (space == SpaceKind::kClasses) return Classes(stage).work({0, u64{1} << 44}, stage).at(0);
  const Patches patches(stage.number, Form::kOctic, stage.hi);
  return {.patch_rows = {stage.number, Form::kOctic, stage.hi, Interval{0, patches.all_rows()},
                         stage.first_k(), stage.last_k()}};
}

double rate_of(Runner& runner, const Trial& trial) try {
  runner.reshape(trial.shape);
  const Batch model{.number = kTuningStage.number,
                    .kernel = trial.kernel,
                    .work = work_for(trial.space),
                    .job_size = static_cast<double>(Classes(kTuningStage).size())};
  const Squarings squarings = trial.shape.unroll != 0 ? Squarings::kUnrolled : Squarings::kLooped;
  return time_batches(runner, model, trial.count, squarings, true).candidates;
} catch (const cl::Error&) {
  return 0;
} catch (const std::runtime_error&) {
  return 0;
}

std::string to_text(const Shape& shape) {
  std::string text;
  for (const ShapeField& field : kShapeFields) text += fmt::format(" {}", shape.*field.value);
  return text;
}

// A kernel that was not timed has the rate -1.
std::string to_text(const Tuning& tuning) {
  std::string text = fmt::format("{}{}", tuning.rate, to_text(tuning.shape));
  for (const std::string& kernel : tuning.kernels) {
    const auto timed = tuning.kernel_rates.find(kernel);
    text += fmt::format(" {} {}", kernel, timed != tuning.kernel_rates.end() ? timed->second : -1);
  }
  return text;
}

Tuning from_text(const std::string& text) {
  Tuning tuning;
  std::istringstream in(text);
  in >> tuning.rate;
  for (const ShapeField& field : kShapeFields) in >> tuning.shape.*field.value;
  double rate = 0;
  for (std::string kernel; in >> kernel >> rate;) {
    tuning.kernels.push_back(kernel);
    if (rate >= 0) tuning.kernel_rates[kernel] = rate;
  }
  return tuning;
}

// Other kernels or other settings need another tuning.
std::string key_of(const Tuning& start, const Options& options) {
  std::set<std::string_view> files{"roots.cl"};
  for (const std::string& kernel : start.kernels) {
    for (const SpaceKind space : {SpaceKind::kClasses, SpaceKind::kForms})
      std::ranges::copy(sweep_files(arithmetic_named(kernel), space), std::inserter(files, files.end()));
  }
  std::string key = fmt::format("{} {}\n", to_text(start), options.longest_launch.count());
  for (const std::string_view file : files) key += kernel_source(file);
  return key;
}

// After a trial that loses the device, all others would fail too, and the tuning would be wrong for good. So
// this tuning ends there, and later ones leave out that trial's shape, or its kernel if that has never run.
// The cause may have been another, so a thorough tuning tries everything again.
class GuardedTimer {
 public:
  GuardedTimer(Runner& runner, const Options& options, std::string key)
      : runner_(runner),
        key_(std::move(key)),
        fatal_(options.tune_thoroughly ? "" : runner.cache().load(kEntry, key_).value_or("")) {}

  Timing operator()(const Trial& trial) {
    const std::string kernel = trial.kernel + '\n';
    const std::string shape = fmt::format("{}{}\n", trial.kernel, to_text(trial.shape));
    if (fatal_.find(kernel) != std::string::npos || fatal_.find(shape) != std::string::npos) return {};
    const Timing timing = time_trial(runner_, trial);
    if (timing.rate > 0) have_run_.emplace(trial.kernel, trial.space);
    if (timing.rate > 0 || !runner_.is_lost()) return timing;
    const bool has_run = have_run_.contains({trial.kernel, trial.space});
    runner_.cache().store(kEntry, key_, fatal_ + (has_run ? shape : kernel));
    throw std::runtime_error(fmt::format("the device was lost in a trial of {}", trial.kernel));
  }

 private:
  static constexpr std::string_view kEntry = "fatal-trials";

  Runner& runner_;
  std::string key_;
  std::string fatal_;  // a line for each
  std::set<std::pair<std::string, SpaceKind>> have_run_;
};

}  // namespace

Timing time_trial(Runner& runner, const Trial& trial) {
  const Clock::time_point start = Clock::now();
  const double rate = rate_of(runner, trial);
  return {rate, seconds_since(start)};
}

Tuning tuning_for(Runner& runner, const Options& options) {
  Tuning start = untuned(runner.device(), options);
  if (options.skip_tuning) return start;
  const std::string key = key_of(start, options);
  if (const auto kept = runner.cache().load("tuning", key); kept && !options.tune_thoroughly) {
    Tuning tuning = from_text(*kept);
    if (fits(tuning.shape, runner.device()) && std::ranges::is_permutation(tuning.kernels, start.kernels))
      return tuning;
  }
  Tuning tuning = tune(runner.device(), options, GuardedTimer(runner, options, key));
  if (tuning.rate > 0) runner.cache().store("tuning", key, to_text(tuning));
  return tuning;
}

}  // namespace mfaktd::opencl
