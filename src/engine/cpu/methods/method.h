// A way to search on the processor. It plans a batch as a sweep, which the threads share by slices.
#pragma once

#include <memory>
#include <stop_token>

#include "engine/cpu/arithmetic/kernel.h"
#include "engine/methods/planner.h"

namespace mfaktd::cpu {

// Consecutive units of one of a sweep's parts: candidates of a k-run, tiles or patches of a block, or rows of
// orbits.
struct Slice {
  size_t part = 0;
  u64 first = 0;
  u64 count = 0;
};

class Sweep {
 public:
  // A shorter slice, in points, is not worth waking a thread.
  static constexpr u64 kShortestSlice = u64{1} << 16;

  Sweep(Batch its_batch, Kernel its_kernel) : batch(std::move(its_batch)), kernel(std::move(its_kernel)) {}
  virtual ~Sweep() = default;

  // In units, given each thread's share of them.
  [[nodiscard]] virtual u64 slice_length(u64 share) const = 0;
  // Adds to the samples and the counts. Gives up within milliseconds of a stop request.
  virtual void search(size_t thread, const Slice& slice, Findings& findings,
                      const std::stop_token& stop) const = 0;

  const Batch batch;
  const Kernel kernel;
  u32 sieve_limit = 0;
  std::vector<u64> parts;  // the units of each

 protected:
  // Adds to the samples and the count of tests. `spotted` holds the indexes that lie in spots, rising.
  void test(Survivors survivors, std::span<const u32> spotted, Findings& findings) const;
};

// It keeps buffers for each thread, and must outlive its sweeps.
class Method {
 public:
  virtual ~Method() = default;
  [[nodiscard]] virtual MethodInfo info() const = 0;
  virtual std::unique_ptr<const Sweep> sweep(Batch batch, const Kernel& kernel) = 0;
};

std::unique_ptr<Method> make_classes(size_t threads);
std::unique_ptr<Method> make_tiles(size_t threads);
std::unique_ptr<Method> make_stacks(size_t threads);
std::unique_ptr<Method> make_orbits(size_t threads);

}  // namespace mfaktd::cpu
