// The sweeps' compiled kernels. A GPU's are compiled on other threads, so that it can go on working.
#pragma once

#include <future>
#include <list>

#include "engine/opencl/arithmetic/unrolling.h"
#include "engine/opencl/methods/method.h"

namespace mfaktd::opencl {

// All that a sweep's kernel is built from. The arithmetic and the method must outlive it.
struct SweepOrder {
  const Arithmetic* arithmetic;
  const Method* method;
  Shape shape;
  SplitLadder ladder;
  bool is_unrolled;  // otherwise all squarings are open, and in a loop

  [[nodiscard]] Recipe recipe() const;
};

class SweepKernels {
 public:
  SweepKernels(Compiler& compiler, bool is_gpu) : compiler_(compiler), is_gpu_(is_gpu) {}

  // Calls `meanwhile` every few milliseconds of a wait. Throws what the compiler throws.
  std::shared_ptr<SizedKernel> get(const SweepOrder& order, const std::function<void()>& meanwhile);
  // Whether get() would need no compile.
  [[nodiscard]] bool is_at_hand(const SweepOrder& order);
  // Has step() compile it, unless the device is the host's own processor.
  void order_ahead(const SweepOrder& order);
  // Starts the oldest such compile, if none is running.
  void step();

 private:
  struct Entry {
    std::string key;  // the whole string of options, so that no two kernels can be taken for each other
    SweepOrder order;
    std::shared_future<std::shared_ptr<SizedKernel>> kernel;  // invalid until its compile starts

    [[nodiscard]] bool is_done() const {
      return kernel.valid() && kernel.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }
  };

  std::list<Entry>::iterator find(const SweepOrder& order);
  Entry& use(const SweepOrder& order);
  void start(Entry& entry);

  Compiler& compiler_;
  bool is_gpu_;
  std::list<Entry> entries_;  // the last used last
};

}  // namespace mfaktd::opencl
