// Feeds launches to several queues in turn, and gathers each batch's findings.
#pragma once

#include <deque>
#include <list>

#include "engine/opencl/arithmetic/arithmetic.h"
#include "engine/opencl/runtime/sweep.h"

namespace mfaktd::opencl {

class Pipeline {
 public:
  // `idle` is a queue that runs no work.
  Pipeline(const cl::Context& context, const cl::CommandQueue& idle, u32 queues);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();  // NOLINT(bugprone-exception-escape): see its definition

  void submit(Batch batch, const Arithmetic& arithmetic, Ladder ladder, std::unique_ptr<Sweep> sweep);
  std::optional<Findings> collect(std::chrono::milliseconds patience);
  // Launches what there is room for. Returns whether the queues are full.
  bool feed();

 private:
  struct Launched {
    size_t slot;
    Sweep::Expected expected;
  };
  struct PendingBatch {
    Batch batch;
    const Arithmetic* arithmetic;
    Launch common;  // what all its launches share
    std::unique_ptr<Sweep> sweep;
    size_t sample_room;                                   // for each queue
    std::vector<std::unique_ptr<ResultBuffers>> buffers;  // of each queue that has had a launch
    std::vector<Launched> launched;
  };

  void start(PendingBatch& pending);
  bool launch_next(PendingBatch& pending);
  ResultBuffers& buffers_for(PendingBatch& pending, QueueSlot& slot);
  std::optional<Findings> finish_oldest();
  static Findings check_launches(const PendingBatch& pending);
  static void read_samples(const PendingBatch& pending, Findings& findings);

  std::vector<QueueSlot> slots_;
  std::list<PendingBatch> pending_;       // oldest first
  std::deque<PendingBatch*> unlaunched_;  // in the order in which they were started
  std::deque<cl::Event> running_;
  ResultPool result_pool_;
  size_t next_slot_ = 0;
  u32 serial_ = 0;
};

}  // namespace mfaktd::opencl
