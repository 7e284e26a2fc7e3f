// The engine's threads. Each takes the next slice of the oldest batch that has any left, so they move on to
// the next batch while the last slices of this one finish.
#include "engine/cpu/cpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <utility>

#include "engine/cpu/methods/method.h"
#include "os/clock.h"
#include "os/processors.h"

namespace mfaktd::cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const Options& options) {
    const size_t count = options.threads > 0 ? options.threads : os::usable_processors();
    for (const auto make : {make_classes, make_tiles, make_stacks, make_orbits})
      infos_.push_back(methods_.emplace_back(make(count))->info());
    try {
      for (size_t i = 0; i < count; ++i) {
        threads_.emplace_back([this, i, low_priority = options.low_priority](const std::stop_token& stop) {
          if (low_priority) os::lower_thread_priority();
          work(i, stop);
        });
      }
    } catch (...) {
      stop_threads();
      throw;
    }
  }

  ~CpuEngine() override { stop_threads(); }

  [[nodiscard]] std::vector<KernelInfo> kernels() const override {
    std::vector<KernelInfo> infos;
    infos.reserve(kernels_.size());
    for (const Kernel& kernel : kernels_) infos.push_back(kernel.info);
    return infos;
  }

  [[nodiscard]] std::vector<MethodInfo> methods() const override { return infos_; }

  void submit(Batch batch) override {
    const Kernel& kernel = kernel_for(batch);
    start(std::move(batch), kernel);
  }

  std::optional<Findings> collect(std::chrono::milliseconds patience) override {
    std::unique_lock lock(mutex_);
    if (std::exchange(has_unannounced_, false)) submitted_.notify_all();
    const auto ready = [&] { return failure_ || (!pending_.empty() && pending_.front().unfinished == 0); };
    if (!ready() && (patience.count() == 0 || !finished_.wait_for(lock, patience, ready)))
      return std::nullopt;
    if (failure_) std::rethrow_exception(failure_);
    Findings findings = std::move(pending_.front().findings);
    pending_.pop_front();
    return findings;
  }

  // The arithmetic is timed behind the shallowest sieve, less that sieve's own time.
  std::vector<PartRate> measure_parts(std::span<const Batch> batches, double candidates) override {
    double tests = 0;
    const auto seconds_to = [&](u32 limit, bool is_testing) {
      double least = HUGE_VAL;
      for (int pass = 0; pass < 4; ++pass) {  // the first builds the tables
        const Clock::time_point begun = Clock::now();
        tests = 0;
        for (Batch batch : batches) {
          Kernel kernel = kernel_for(batch);
          if (!is_testing) kernel.test = [](const Survivors& /*survivors*/, std::vector<Hit>& /*hits*/) {};
          batch.sieve_limit = limit;
          start(std::move(batch), kernel);
        }
        while (!pending_.empty())
          tests += static_cast<double>(collect(std::chrono::seconds(1)).value_or(Findings()).tested);
        least = std::min(least, seconds_since(begun));
      }
      return least;
    };
    const double sieve = seconds_to(0, false);
    const double both = seconds_to(kMinSieveLimit, true);
    const double arithmetic = std::max(both - seconds_to(kMinSieveLimit, false), both / 2);
    return {{"whole sieve", candidates / sieve, "candidates"}, {"arithmetic", tests / arithmetic, "tests"}};
  }

 private:
  struct PendingBatch {
    std::unique_ptr<const Sweep> sweep;
    u64 slice_length = 0;
    size_t next_part = 0;
    u64 taken = 0;       // by threads, of the next part
    u64 unfinished = 0;  // of all the parts
    Findings findings;
    bool is_tiny = false;  // waking a thread for it alone would take about as long as its search

    [[nodiscard]] bool has_slices() const { return next_part < sweep->parts.size(); }

    Slice take_slice() {
      const u64 left = sweep->parts[next_part] - taken;
      const Slice slice{next_part, taken, left / divide_up(left, slice_length)};
      taken += slice.count;
      if (taken == sweep->parts[next_part]) {
        ++next_part;
        taken = 0;
      }
      return slice;
    }

    void finish_slice(const Slice& slice, const Findings& found) {
      findings.samples.insert(findings.samples.end(), found.samples.begin(), found.samples.end());
      findings.covered += found.covered;
      findings.tested += found.tested;
      unfinished -= slice.count;
    }
  };

  [[nodiscard]] const Kernel& kernel_for(const Batch& batch) const {
    const auto kernel =
        std::ranges::find(kernels_, batch.kernel, [](const Kernel& each) { return each.info.name; });
    if (kernel == kernels_.end())
      throw std::invalid_argument(fmt::format("this processor has no kernel named {}", batch.kernel));
    least_bits_in_range(batch, kernel->info);
    return *kernel;
  }

  void start(Batch batch, const Kernel& kernel) {
    Method& method = *methods_[method_for(infos_, batch)];
    PendingBatch pending{.sweep = method.sweep(std::move(batch), kernel)};
    const Sweep& sweep = *pending.sweep;
    pending.unfinished = std::reduce(sweep.parts.begin(), sweep.parts.end());
    pending.slice_length = sweep.slice_length(pending.unfinished / threads_.size());
    pending.findings = {.id = sweep.batch.id, .inverse = kernel.inverse, .sieve_limit = sweep.sieve_limit};
    pending.is_tiny = sweep.batch.work.size() < Sweep::kShortestSlice;
    const std::scoped_lock lock(mutex_);
    has_unannounced_ = pending_.emplace_back(std::move(pending)).is_tiny;
    if (!has_unannounced_) submitted_.notify_all();
  }

  // A condition variable could watch the stop token itself, but GCC 12's stop callbacks can hang on Windows.
  void stop_threads() {
    const std::scoped_lock lock(mutex_);
    for (std::jthread& thread : threads_) thread.request_stop();
    submitted_.notify_all();
  }

  void work(size_t thread, const std::stop_token& stop) {
    try {
      std::unique_lock lock(mutex_);
      auto pending = pending_.end();
      const auto find_work = [&] {
        pending = std::find_if(pending_.begin(), pending_.end(),
                               [](const PendingBatch& each) { return each.has_slices(); });
        return pending != pending_.end();
      };
      while (true) {
        submitted_.wait(lock, [&] { return stop.stop_requested() || find_work(); });
        if (stop.stop_requested()) return;
        const Slice slice = pending->take_slice();
        lock.unlock();
        Findings found;
        pending->sweep->search(thread, slice, found, stop);
        lock.lock();
        pending->finish_slice(slice, found);
        if (pending->unfinished == 0 && (!pending->is_tiny || !find_work())) finished_.notify_one();
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      finished_.notify_one();
    }
  }

  const std::vector<Kernel> kernels_ = supported_kernels();
  std::vector<std::unique_ptr<Method>> methods_;
  std::vector<MethodInfo> infos_;  // of those
  std::mutex mutex_;  // guards the failure and the pending batches, but for their sweeps, which never change
  std::condition_variable submitted_;
  std::condition_variable finished_;
  std::list<PendingBatch> pending_;
  bool has_unannounced_ = false;  // tiny batches for which no thread has been woken yet
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace

std::unique_ptr<Engine> open_engine(const Options& options) { return std::make_unique<CpuEngine>(options); }

}  // namespace mfaktd::cpu
