// What happens before each sweep: on the device, or on the host's threads.
#pragma once

#include <optional>

#include "engine/opencl/methods/classes/plan.h"
#include "engine/opencl/runtime/compiler.h"
#include "engine/opencl/runtime/sweep.h"

namespace mfaktd::opencl {

// What a sweep needs of the sieve, and what its tally must then show.
struct Sieved {
  cl::Buffer moduli, class_steps, roots, medium, firsts, patterns, stamps;
  u32 stamp = 0;
  std::optional<u32> survivors;
};

class Sieve {
 public:
  virtual ~Sieve() = default;

  // The fastest depth for slices of so many candidates.
  virtual u32 best_limit(double slice_size, double job_size) = 0;
  // The deepest that it can go.
  [[nodiscard]] virtual u32 greatest_limit() const = 0;
  // Announces that prepare() will be called for each of the plan's steps, after those announced earlier.
  virtual void expect(const std::shared_ptr<const Plan>& /*plan*/, u32 /*limit*/) {}
  // Queues the sieving for the launch and completes its record. Nothing if it is to be asked again later.
  // A plan's steps go round its queues in turn.
  // The queue's marks have two sides: a sweep reads and clears one while it fills the other.
  virtual std::optional<Sieved> prepare(QueueSlot& slot, const cl::Buffer& marks, const Plan& plan,
                                        size_t index, u32 limit, const cl::Buffer& slices,
                                        ClassLaunch& launch) = 0;
};

class PrimeTables;

// NOLINTNEXTLINE(bugprone-exception-escape): moving a cl::Kernel throws only if the driver cannot release one
struct RootKernels {
  SizedKernel locate;
  SizedKernel mark;
};

// The tables may serve one sieve after another.
std::unique_ptr<Sieve> make_device_sieve(const cl::Context& context, RootKernels& kernels,
                                         PrimeTables& tables, const Shape& shape);

// `idle` is a queue that runs no work.
std::unique_ptr<Sieve> make_host_sieve(const cl::Context& context, const cl::CommandQueue& idle,
                                       const Shape& shape, int threads);

}  // namespace mfaktd::opencl
