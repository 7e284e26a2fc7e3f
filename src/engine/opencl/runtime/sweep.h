// The launches that search one batch, on classes or on a form.
#pragma once

#include <span>

#include "engine/opencl/runtime/result_buffers.h"

namespace mfaktd::opencl {

// One of the pipeline's queues. It shares no writable buffer with another.
struct QueueSlot {
  size_t index;
  cl::CommandQueue queue;
  unsigned unflushed = 0;  // launches
  u64 brief_launches = 0;  // of the sweeps that have kept to this queue
};

class Sweep {
 public:
  // What a launch's tally must show.
  struct Expected {
    u32 covered;
    u32 checksum;
    std::optional<u32> tested;
  };

  virtual ~Sweep() = default;

  // To be sent to each queue before its first launch.
  [[nodiscard]] virtual std::span<const Slice> slices() const { return {}; }
  // Announces that each launch will be asked for, in order and on the queues in turn or on one, after those
  // of the sweeps announced earlier.
  virtual void start() {}
  // Completes the record and queues the launch `common.index`. Nothing if it is to be asked again later.
  virtual std::optional<Expected> launch(QueueSlot& slot, const ResultBuffers& results, Launch common) = 0;

  size_t launches = 0;
  u32 sieve_limit = 0;
  bool keeps_to_one_queue = false;
};

}  // namespace mfaktd::opencl
