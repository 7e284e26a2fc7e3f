// The CPU's sieve, on several threads, feeding the device's arithmetic (SieveOnGPU=0).
#include <algorithm>
#include <bit>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

#include "engine/cpu/methods/class_sieve.h"
#include "engine/opencl/methods/classes/sieve.h"
#include "os/clock.h"
#include "os/processors.h"

namespace mfaktd::opencl {
namespace {

// A lock that several may hold. GCC 12's std::counting_semaphore can miss a wake-up.
class Turns {
 public:
  explicit Turns(int count) : free_(count) {}

  void lock() {
    std::unique_lock guard(mutex_);
    freed_.wait(guard, [&] { return free_ > 0; });
    --free_;
  }
  void unlock() {
    const std::lock_guard guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
};

class HostSieve final : public Sieve {
 public:
  // Each thread has two bitmaps, so that it can fill one while the other is uploaded.
  HostSieve(const cl::Context& context, const cl::CommandQueue& idle, const Shape& shape, int threads)
      : tile_words_(shape.tile_bits / 32), turns_(threads) {
    for (u32 i = 0; i < 2 * threads + shape.queues; ++i) {
      free_.push_back(std::make_unique<Bitmap>(context, idle, shape.launch_bits() / 8));
    }
  }

  // Uploads that are always waiting mean that the device is the slower side, and a deeper sieve relieves it.
  // If they seldom are, it waits for the threads.
  u32 best_limit(double slice_size, double /*job_size*/) override {
    if (watched_seconds_ > kLeastEvidence) {
      if (behind_seconds_ < 0.6 * watched_seconds_) depth_ = std::max(depth_ / 2, kMinSieveLimit);
      if (behind_seconds_ > 0.95 * watched_seconds_) depth_ = std::min(depth_ * 2, kDeepest);
      watched_seconds_ = behind_seconds_ = 0;
    }
    return static_cast<u32>(std::clamp<double>(slice_size, kMinSieveLimit, depth_));
  }

  [[nodiscard]] u32 greatest_limit() const override { return cpu::kMaxSieveLimit; }

  void expect(const std::shared_ptr<const Plan>& plan, u32 limit) override {
    if (!primes_ || primes_->exponent() != plan->number.exponent || primes_->limit() < limit) {
      primes_ = std::make_shared<cpu::SievingPrimes>(plan->number.exponent, limit);
    }
    for (size_t step = 0; step < plan->steps.size(); ++step) waiting_.push_back({plan, step, primes_, limit});
  }

  std::optional<Sieved> prepare(QueueSlot& slot, const cl::Buffer& marks, const Plan& /*plan*/,
                                size_t /*index*/, u32 /*limit*/, const cl::Buffer& /*slices*/,
                                ClassLaunch& launch) override {
    watch_uploads();
    start_threads();
    if (sieving_.empty() || !sieving_.front()->ready()) {
      return std::nullopt;
    }
    Bitmap& bitmap = *free_.emplace_back(std::move(sieving_.front()));
    sieving_.pop_front();
    const u32 survivors = bitmap.survivors.get();
    slot.queue.enqueueWriteBuffer(marks, CL_FALSE, 0, sizeof(u32) * tile_words_ * launch.tiles,
                                  bitmap.words.as<u32>());
    bitmap.upload = marker(slot.queue);
    launch.inverted = ~0U;
    return Sieved{.survivors = survivors};
  }

 private:
  static constexpr u32 kDeepest = u32{1} << 24;  // a thread's state then takes 4 MiB
  static constexpr double kLeastEvidence = 0.4;  // seconds

  struct SieveOrder {
    std::shared_ptr<const Plan> plan;
    size_t step;
    std::shared_ptr<const cpu::SievingPrimes> primes;
    u32 limit;
  };
  struct Bitmap {
    Bitmap(const cl::Context& context, const cl::CommandQueue& idle, size_t bytes)
        : words(context, idle, bytes) {}

    [[nodiscard]] bool ready() const { return survivors.wait_for(Seconds(0)) == std::future_status::ready; }

    PinnedMemory words;
    cpu::Sieve sieve;
    std::optional<cl::Event> upload;
    std::future<u32> survivors;  // declared last: its destructor waits for the thread that uses the rest
  };

  void start_threads() {
    while (!waiting_.empty() && !free_.empty() &&
           (!free_.front()->upload || is_done(*free_.front()->upload))) {
      Bitmap& bitmap = *sieving_.emplace_back(std::move(free_.front()));
      free_.pop_front();
      bitmap.survivors =
          std::async(std::launch::async, &HostSieve::fill, this, std::ref(bitmap), waiting_.front());
      waiting_.pop_front();
    }
  }

  void watch_uploads() {
    const double seconds =
        std::min(seconds_since(std::exchange(last_look_, Clock::now())), kLeastEvidence / 10);
    watched_seconds_ += seconds;
    if (!free_.empty() && free_.back()->upload && !is_done(*free_.back()->upload)) behind_seconds_ += seconds;
  }

  u32 fill(Bitmap& bitmap, const SieveOrder& order) {
    os::lower_thread_priority();
    const std::lock_guard turn(turns_);
    const ClassLaunch& launch = order.plan->steps[order.step].launch;
    u32 survivors = 0;
    for (u32 i = launch.first_slice; i < launch.first_slice + launch.slices; ++i) {
      const Slice& slice = order.plan->slices[i];
      const std::span part(bitmap.words.as<u32>() + size_t{slice.first_tile} * tile_words_,
                           divide_up(slice.count, 32U));
      bitmap.sieve.write(*order.primes, order.limit, order.plan->runs[i], part);
      for (const u32 word : part) survivors += std::popcount(word);
    }
    return survivors;
  }

  u32 tile_words_;
  Turns turns_;
  Clock::time_point last_look_ = Clock::now();
  double watched_seconds_ = 0;
  double behind_seconds_ = 0;
  u32 depth_ = u32{1} << 12;
  std::shared_ptr<const cpu::SievingPrimes> primes_;
  std::deque<SieveOrder> waiting_;
  std::deque<std::unique_ptr<Bitmap>> sieving_;  // in the order of the launches
  std::deque<std::unique_ptr<Bitmap>> free_;     // once their uploads are done
};

}  // namespace

std::unique_ptr<Sieve> make_host_sieve(const cl::Context& context, const cl::CommandQueue& idle,
                                       const Shape& shape, int threads) {
  return std::make_unique<HostSieve>(context, idle, shape, threads);
}

}  // namespace mfaktd::opencl
