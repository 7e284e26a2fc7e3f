// One open device, which runs batches in whatever shape it is given.
#pragma once

#include "engine/opencl/runtime/pipeline.h"
#include "engine/opencl/sweep_kernels.h"

namespace mfaktd::opencl {

// How a sweep raises 2 to the exponent. By default all squarings are in a loop.
struct Squarings {
  // If set, all are unrolled, and the launch gives the doublings of the last so many.
  std::optional<u32> open;
  bool are_skipped = false;  // to time the sieve
};

class Runner {
 public:
  Runner(const DeviceInfo& device, const Options& options);

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  [[nodiscard]] const Compiler& compiler() const { return compiler_; }
  [[nodiscard]] const Shape& shape() const { return site_.shape; }
  [[nodiscard]] std::vector<MethodInfo> methods() const { return describe(methods_, site_.shape); }

  // Comes before any batch, and drops those in flight. With no threads, the device sieves.
  void reshape(const Shape& shape, int sieve_threads = 0);
  void submit(Batch batch, Squarings squarings);
  std::optional<Findings> collect(std::chrono::milliseconds patience);
  // The kernel that such a batch would need if it had this exponent.
  [[nodiscard]] SweepOrder order_for(const Batch& batch, u64 exponent, Squarings squarings) const;
  [[nodiscard]] SweepKernels& kernels() { return kernels_; }
  // Bytes a second, from pinned host memory to the device.
  double measure_copies();
  // Whether a kernel's fault has ended the context, after which every call fails.
  [[nodiscard]] bool is_lost() const;

 private:
  [[nodiscard]] Method& method_of(const Batch& batch) const;

  DeviceInfo device_;
  Cache cache_;
  cl::Device handle_;
  cl::Context context_;
  cl::CommandQueue idle_;
  Compiler compiler_;
  TableMemory table_memory_{context_, idle_};
  Site site_{context_, idle_, compiler_, table_memory_};
  Methods methods_ = make_methods();
  SweepKernels kernels_{compiler_, device_.is_gpu};
  std::optional<Pipeline> pipeline_;
};

}  // namespace mfaktd::opencl
