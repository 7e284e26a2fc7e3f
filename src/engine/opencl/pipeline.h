// Feeds launches to several queues in turn, and gathers each batch's findings.
#pragma once

#include <deque>
#include <list>

#include "engine/opencl/compiler.h"
#include "engine/opencl/mailbox.h"
#include "engine/opencl/sieve.h"

namespace mfaktd::opencl {

// Throws std::runtime_error if a launch did not do exactly what it was asked.
class Pipeline {
 public:
  // `idle` is a queue that runs no work.
  Pipeline(const Context& context, Queue& idle, const Shape& shape, std::unique_ptr<Sieve> sieve);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  void submit(Batch batch, const Arithmetic& arithmetic, Schedule schedule,
              std::shared_ptr<SizedKernel> sweep);
  std::optional<Findings> collect(std::chrono::milliseconds patience);

 private:
  struct Expected {
    size_t lane;
    u32 seal;
    std::optional<u32> tested;
  };
  struct Job {
    Batch batch;
    const Arithmetic* arithmetic;
    Schedule schedule;
    std::shared_ptr<SizedKernel> sweep;
    std::shared_ptr<const Plan> plan;
    u32 sieve_limit;
    size_t sample_room;                               // in each mailbox
    std::vector<std::unique_ptr<Mailbox>> mailboxes;  // of each lane that has had a launch
    std::vector<Expected> launched;
  };

  void start(Job& job);
  bool feed();
  bool launch_next(Job& job);
  Mailbox& mailbox_for(Job& job, Lane& lane);
  std::optional<Findings> finish_oldest();
  static Findings findings_of(const Job& job);

  const Context& context_;
  Queue& idle_;
  Shape shape_;
  std::unique_ptr<Sieve> sieve_;
  std::vector<Lane> lanes_;
  std::list<Job> jobs_;          // oldest first
  std::deque<Job*> unlaunched_;  // in the order that the sieve expects
  std::deque<Event> running_;
  std::vector<std::unique_ptr<Mailbox>> spare_mailboxes_;
  size_t next_lane_ = 0;
  u32 serial_ = 0;
};

}  // namespace mfaktd::opencl
