#include "engine/opencl/tuning/tuner.h"

#include <algorithm>
#include <set>
#include <span>

#include "engine/opencl/arithmetic/arithmetic.h"
#include "os/clock.h"

namespace mfaktd::opencl {
namespace {

constexpr Dimension kUnrolling[] = {{&Shape::unroll, 1, 0, 1}};

// On a GPU each step of the search has its own time, so that a slow compiler cannot starve the later ones.
constexpr double kSecondsAStep = 12;
constexpr double kThoroughSeconds = 120;  // for all steps together
constexpr double kWorthSearching = 2e8;   // candidates a second; below it, a trial is too coarse to compare
constexpr double kHopeless = 1.0 / 3;     // kernels in doubles below this share of the best rate are dropped
constexpr double kMostLaunches = 2400;    // a second; each costs the host about 20 microseconds

// The cheapest kernel of each source file comes first, since its timing gives estimates for the others.
std::vector<std::string> in_order_of_timing(const std::vector<std::string>& kernels) {
  std::vector<std::string> firsts;
  std::vector<std::string> others;
  std::set<std::string_view> files;
  for (const std::string& kernel : kernels)
    (files.insert(arithmetic_named(kernel).file).second ? firsts : others).push_back(kernel);
  firsts.insert(firsts.end(), others.begin(), others.end());
  return firsts;
}

// Whether another kernel that takes candidates as large has scored more than `bound`, this one's best case.
bool is_outdone(const KernelInfo& kernel, double bound, const std::map<std::string, double>& scores) {
  return std::ranges::any_of(scores, [&](const auto& each) {
    return each.second > bound && arithmetic_named(each.first).info.max_bits >= kernel.max_bits;
  });
}

// Changes one size. Those that count tiles or groups are rescaled, so that they stand for the same work as
// before.
Shape with_size(const Shape& old, const Dimension& dimension, u32 value) {
  Shape shape = old;
  shape.*dimension.field = value;
  if (dimension.inversely)
    shape.*dimension.inversely = old.*dimension.inversely * old.*dimension.field / value;
  const auto scale = [](u32& size, u32 times, u32 over) {
    size = static_cast<u32>(divide_up<u64>(u64{size} * times, over));
  };
  scale(shape.segment_tiles, old.tile_bits, shape.tile_bits);
  scale(shape.dense_limit, shape.tile_bits, old.tile_bits);
  scale(shape.mark_groups, old.group, shape.group);
  return shape;
}

class Tuner {
 public:
  Tuner(const DeviceInfo& device, const Options& options, const Timer& timer)
      : device_(device), options_(options), timer_(timer), best_(untuned(device, options)) {}

  Tuning tune() {
    rank_kernels();
    if (best_.rate < kWorthSearching && !options_.tune_thoroughly) return best_;
    kernel_ = best_.kernels.front();
    // Unrolling changes the registers that a kernel needs, and with them the best of every size.
    climb_each(kUnrolling, classes_);
    if (!options_.sieve_on_device) return best_;  // the sizes are those of the device's sieve
    if (device_.is_gpu) size_by_rate();
    for (int pass = 0; pass < (options_.tune_thoroughly ? 3 : 1); ++pass) {
      for (const auto& method : methods_) {
        if (!method->traits.sizes.empty() && method->most_points(best_.shape) &&
            (method.get() == classes_ || is_serious()))
          climb_each(method->traits.sizes, method.get());
      }
    }
    // The orbits take two kernels a launch, and gain 2% from longer ones.
    if (fits_launch_time_limit(best_.shape, 2)) best_.shape.orbit_launch = 2;
    return best_;
  }

 private:
  // A processor's driver is slow to compile, and does no serious work.
  [[nodiscard]] bool is_serious() const { return device_.is_gpu || options_.tune_thoroughly; }

  // The kernels are timed as they will work: unrolled, on a job's own mix of methods. A slow device has too
  // little time for that, and times only the classes, looped, with the first kernel of each file; a processor
  // only with the first that needs doubles, and the first that does not. A kernel's declared cost gives an
  // estimate from the first of its file.
  void rank_kernels() {
    constexpr double kHandicap = 0.97;  // noise must not put a dearer kernel before a cheaper one of its file
    constexpr double kEstimateError = 1.15;
    constexpr int kSieveCost = 20;  // the sieve's share, in the units of Arithmetic::cost
    std::map<std::string, double> scores;
    std::map<std::string_view, double> speeds;  // by file: a rate times its kernel's cost
    std::map<bool, double> family_rates;        // of the first kernel to work, by whether it needs doubles
    const std::vector<std::string> order = in_order_of_timing(best_.kernels);
    for (auto kernel = order.begin(); kernel != order.end() && best_.rate == 0; ++kernel)
      estimate_rate(*kernel);
    const bool is_fast = options_.tune_thoroughly || (device_.is_gpu && best_.rate >= kWorthSearching);
    const Method* const method = is_fast && options_.sieve_on_device ? nullptr : classes_;
    best_.shape.unroll =
        is_fast && rate_of(order.front(), with_size(best_.shape, kUnrolling[0], 1), classes_) > 0;
    double fastest = 0;
    for (const std::string& kernel : order) {
      const Arithmetic& arithmetic = arithmetic_named(kernel);
      double& family_rate = family_rates[arithmetic.needs_doubles];
      if (arithmetic.needs_doubles && family_rate == 0 && fastest > 0) {
        if (const double rate = brief_rate(kernel, method, fastest); rate > 0 && rate < kHopeless * fastest)
          family_rate = best_.kernel_rates[kernel] = rate;
      }
      const double estimate = speeds[arithmetic.file] / (arithmetic.cost + kSieveCost);
      if (family_rate > 0 &&
          (!is_serious() || (arithmetic.needs_doubles && family_rate < kHopeless * fastest))) {
        scores[kernel] = family_rate;
      } else if (estimate > 0 && !options_.tune_thoroughly &&
                 (!is_fast || is_outdone(arithmetic.info, kEstimateError * estimate, scores))) {
        scores[kernel] = estimate;
      } else {
        const double rate = best_.kernel_rates[kernel] = rate_of(kernel, best_.shape, method);
        scores[kernel] = rate * (estimate > 0 ? kHandicap : 1);
        if (estimate == 0) speeds[arithmetic.file] = rate * (arithmetic.cost + kSieveCost);
        if (family_rate == 0) family_rate = rate;
        fastest = std::max(fastest, rate);
      }
    }
    if (method == classes_) best_.rate = std::max(best_.rate, fastest);
    std::ranges::stable_sort(best_.kernels, std::greater(),
                             [&](const std::string& name) { return scores[name]; });
  }

  // Most cards run doubles at 1/16 to 1/64 of their rate, so a full trial could take seconds. A trial this
  // short is easily disturbed, so a poor one is repeated.
  double brief_rate(const std::string& kernel, const Method* method, double fastest) {
    constexpr double kSeconds = 0.005;
    const Trial trial{kernel, best_.shape, method,
                      std::max<double>(fastest * kSeconds, best_.shape.tile_bits)};
    const double rate = run(trial);
    return rate > 0 && rate < kHopeless * fastest ? std::max(rate, run(trial)) : rate;
  }

  // Finds the device's rough rate with ever longer runs, so that no launch is too long even at first.
  void estimate_rate(const std::string& kernel) {
    Shape shape = best_.shape;
    shape.segments = 1;
    for (shape.segment_tiles = 1;;
         shape.segment_tiles = std::min(8 * shape.segment_tiles, best_.shape.segment_tiles)) {
      const auto count = static_cast<double>(shape.launch_bits() * shape.queues);
      best_.rate = run({kernel, shape, classes_, count});
      if (best_.rate == 0) return;
      if (!fits_launch_time_limit(shape) || shape.segment_tiles == best_.shape.segment_tiles) break;
    }
    while (best_.shape.launch_tiles() > 1 && !fits_launch_time_limit(best_.shape)) {
      (best_.shape.segments > 1 ? best_.shape.segments : best_.shape.segment_tiles) /= 2;
    }
  }

  [[nodiscard]] bool fits_launch_time_limit(const Shape& shape, u32 times = 1) const {
    return static_cast<double>(shape.launch_bits() * shape.queues * times) <=
           best_.rate * Seconds(options_.longest_launch).count();
  }

  // The start sizes follow the driver's count of compute units. Climbing corrects a small error in that
  // count, but a large one would take too many steps, so sizes that follow the measured rate are tried too.
  void size_by_rate() {
    const Shape shape = shape_for_rate(device_, best_.rate);
    // mark_groups stands for the count of units, since the other sizes that follow it are capped.
    const auto [least, most] = std::minmax(shape.mark_groups, best_.shape.mark_groups);
    if (most <= 2 * least) return;
    begin_step(classes_);
    adopt_if_faster(shape);
  }

  // A card slows down as it warms up or meets its power limit, so trials are compared with a recent timing.
  void begin_step(const Method* method) {
    if (device_.is_gpu && !options_.tune_thoroughly) seconds_left_ = kSecondsAStep;
    method_ = method;
    rate_to_beat_ = rate_of(kernel_, best_.shape, method);
    if (method != classes_) return;
    if (rate_to_beat_ > 0) best_.rate = rate_to_beat_;
    rate_to_beat_ = best_.rate;
  }

  void climb_each(std::span<const Dimension> dimensions, const Method* method) {
    begin_step(method);
    for (const Dimension& dimension : dimensions) {
      if (!climb(dimension, true)) climb(dimension, false);
    }
  }

  // Changes one size in one direction for as long as that is faster. Returns whether it changed at all.
  bool climb(const Dimension& dimension, bool upward) {
    for (bool moved = false;; moved = true) {
      const u32 value = best_.shape.*dimension.field;
      const double next = upward ? std::max(value * dimension.ratio, value + 1.0)
                                 : std::min(value / dimension.ratio, value - 1.0);
      if (next < dimension.least || next > dimension.most) return moved;
      if (!adopt_if_faster(with_size(best_.shape, dimension, static_cast<u32>(next)))) return moved;
    }
  }

  bool adopt_if_faster(const Shape& shape) {
    const double noise = options_.tune_thoroughly ? 1.003 : 1.01;
    if (seconds_left_ <= 0 || !fits(shape, device_) || !fits_launch_time_limit(shape)) return false;
    const bool too_many = best_.rate > kMostLaunches * static_cast<double>(shape.launch_bits());
    if (too_many && shape.launch_bits() < best_.shape.launch_bits()) return false;
    // A card at its power limit runs faster after the rest that a compile gives it, so a winner is timed
    // twice.
    if (rate_of(kernel_, shape, method_) <= rate_to_beat_ * noise) return false;
    const double rate = rate_of(kernel_, shape, method_);
    if (rate <= rate_to_beat_ * noise) return false;
    best_.shape = shape;
    rate_to_beat_ = rate;
    if (method_ == classes_) best_.rate = rate;
    return true;
  }

  double rate_of(const std::string& kernel, const Shape& shape, const Method* method) {
    const double seconds = options_.tune_thoroughly ? 1 : best_.rate < kWorthSearching ? 0.05 : 0.1;
    return run({kernel, shape, method, std::max<double>(best_.rate * seconds, shape.tile_bits)});
  }

  double run(const Trial& trial) {
    const Timing timing = timer_(trial);
    seconds_left_ -= timing.seconds;
    if (best_.flaw.empty() && !timing.flaw.empty())
      best_.flaw = "kernel " + trial.kernel + ": " + timing.flaw;
    return timing.rate;
  }

  const DeviceInfo& device_;
  const Options& options_;
  const Timer& timer_;
  Tuning best_;
  std::string kernel_;  // the fastest, on which the sizes are timed
  const Methods methods_ = make_methods();
  const Method* classes_ =
      std::ranges::find(methods_, "classes", [](const auto& each) { return each->traits.name; }) -> get();
  const Method* method_ = classes_;
  double rate_to_beat_ = 0;  // the best shape's, in that method
  double seconds_left_ = options_.tune_thoroughly ? kThoroughSeconds : kSecondsAStep;
};

}  // namespace

// The integer family leads, since every device can run it.
Tuning untuned(const DeviceInfo& device, const Options& options) {
  Tuning tuning{.shape = default_shape(device)};
  for (const Arithmetic& each : arithmetics()) {
    if (!each.needs_doubles || (device.has_doubles && options.use_doubles))
      tuning.kernels.push_back(each.info.name);
  }
  return tuning;
}

Tuning tune(const DeviceInfo& device, const Options& options, const Timer& timer) {
  return Tuner(device, options, timer).tune();
}

}  // namespace mfaktd::opencl
