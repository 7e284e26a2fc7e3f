#include "engine/opencl/engine.h"

#include <algorithm>
#include <deque>

#include "engine/opencl/tuning/timing.h"
#include "os/clock.h"

namespace mfaktd::opencl {
namespace {

class OpenClEngine final : public Engine {
 public:
  OpenClEngine(std::unique_ptr<Runner> runner, Tuning tuning, const Options& options)
      : runner_(std::move(runner)),
        tuning_(std::move(tuning)),
        sieve_threads_(options.sieve_on_device ? 0 : options.sieve_threads),
        awaits_kernels_(options.awaits_kernels) {
    if (options.skip_unrolling) tuning_.shape.unroll = 0;
    if (sieve_threads_ > 0) {
      constexpr u32 kMostBitsAThread = u32{1} << 25;  // a few hundredths of a second
      tuning_.shape.segments = 1;
      tuning_.shape.segment_tiles =
          std::min(tuning_.shape.segment_tiles, kMostBitsAThread / tuning_.shape.tile_bits);
    }
    runner_->reshape(tuning_.shape, sieve_threads_);
  }

  [[nodiscard]] std::vector<KernelInfo> kernels() const override {
    std::vector<KernelInfo> infos;
    infos.reserve(tuning_.kernels.size());
    for (const std::string& name : tuning_.kernels) infos.push_back(arithmetic_named(name).info);
    return infos;
  }

  [[nodiscard]] std::vector<MethodInfo> methods() const override { return runner_->methods(); }

  void expect(std::span<const ComingJob> jobs) override { unroller_.expect(jobs, tuning_.rate); }

  void submit(Batch batch) override try {
    const Squarings squarings = squarings_for(batch);
    runner_->submit(std::move(batch), squarings);
  } catch (const cl::Error& error) {
    explain(error);
  }

  std::optional<Findings> collect(std::chrono::milliseconds patience) override try {
    return runner_->collect(patience);
  } catch (const cl::Error& error) {
    explain(error);
  }

  std::vector<PartRate> measure_parts(std::span<const Batch> batches, double candidates) override try {
    const auto time_to = [&](u32 class_limit, u32 form_limit, Squarings squarings) {
      std::vector<Batch> changed(batches.begin(), batches.end());
      for (Batch& each : changed)
        each.sieve_limit = each.work.form() == Form::kNone ? class_limit : form_limit;
      Timed timed = time_batches(timed_device(*runner_, squarings), changed, changed);
      if (!timed.flaw.empty()) throw std::runtime_error(timed.flaw);
      return timed;
    };
    // The shallowest sieve costs next to nothing, so this times the arithmetic alone.
    const Timed arithmetic = time_to(kMinSieveLimit, kMinSieveLimit, squarings_for(batches.front()));
    return {{"arithmetic", arithmetic.tests / arithmetic.seconds, "tests"},
            {"tile sieve", candidates / time_to(tuning_.shape.medium_limit, 0, {.are_skipped = true}).seconds,
             "candidates"},
            {"whole sieve", candidates / time_to(0, 0, {.are_skipped = true}).seconds, "candidates"},
            {"copies to the device", runner_->measure_copies(), "bytes"}};
  } catch (const cl::Error& error) {
    explain(error);
  }

  [[nodiscard]] EngineSetup setup() const override {
    EngineSetup setup{tuning_.rate, tuning_.kernel_rates, describe(tuning_.shape), tuning_.flaw,
                      tuning_.is_kept};
    if (runner_->compiler().has_rejected_ptx()) setup.choices.emplace_back("ptx=rejected");
    return setup;
  }

 private:
  // The batches of one stage that can run the same kernel.
  struct Kind {
    u64 exponent;
    double job_size;
    int least_bits;
    const Arithmetic* arithmetic;
    const Method* method;

    friend bool operator==(const Kind&, const Kind&) = default;
  };

  // A stage keeps the kernel that it began with, since its check ran on that one.
  Squarings squarings_for(const Batch& batch) {
    constexpr size_t kMostRemembered = 64;
    if (tuning_.shape.unroll == 0) return {};
    const u64 exponent = batch.number.exponent;
    const SweepOrder looped = runner_->order_for(batch, exponent, {});
    const Kind kind{exponent, batch.job_size, batch.least_bits, looped.arithmetic, looped.method};
    const auto known = std::ranges::find(chosen_, kind, [](const auto& each) { return each.first; });
    if (known != chosen_.end()) return known->second;
    if (chosen_.size() == kMostRemembered) chosen_.pop_front();
    const Squarings squarings = chosen_.emplace_back(kind, choose_squarings(batch)).second;
    // The coming job is taken to need the same arithmetic and method as this batch.
    if (const std::optional<Unrolling> next = unroller_.next_after(exponent); next && !awaits_kernels_)
      runner_->kernels().order_ahead(runner_->order_for(batch, next->exponent, {.open = next->open}));
    return squarings;
  }

  // A short stage does not wait. It takes the best kernel at hand, while the best that repays a compile is
  // made for those that follow.
  Squarings choose_squarings(const Batch& batch) {
    constexpr double kLeastSeconds = 0.0002;  // shorter stages spend their time elsewhere
    const u64 exponent = batch.number.exponent;
    const double seconds = batch.job_size / tuning_.rate;
    if (seconds < kLeastSeconds) return {};
    const bool waits = seconds > Unroller::kSecondsToRepay || awaits_kernels_;
    const Unrolling all_open{exponent, SplitLadder::kAll};
    bool is_ordered = false;
    for (const Unrolling& each : {unroller_.unrolling_for(exponent, seconds).value_or(all_open), all_open}) {
      const SweepOrder order = runner_->order_for(batch, exponent, {.open = each.open});
      if ((waits && each.repays_compile) || runner_->kernels().is_at_hand(order)) return {.open = each.open};
      if (each.repays_compile && !std::exchange(is_ordered, true)) runner_->kernels().order_ahead(order);
    }
    return {};
  }

  std::unique_ptr<Runner> runner_;
  Tuning tuning_;
  int sieve_threads_;
  bool awaits_kernels_;
  Unroller unroller_;
  std::deque<std::pair<Kind, Squarings>> chosen_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(std::unique_ptr<Runner> runner, Tuning tuning, const Options& options) {
  return std::make_unique<OpenClEngine>(std::move(runner), std::move(tuning), options);
}

std::unique_ptr<Engine> open_engine(const DeviceInfo& device, const Options& options) try {
  auto runner = std::make_unique<Runner>(device, options);
  Tuning tuning = tuning_for(*runner, options);
  return make_engine(std::move(runner), std::move(tuning), options);
} catch (const cl::Error& error) {
  explain(error);
}

}  // namespace mfaktd::opencl
