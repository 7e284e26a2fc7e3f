#include "engine/opencl/runner.h"

#include "engine/methods/method.h"
#include "engine/opencl/runtime/devices.h"
#include "os/clock.h"

namespace mfaktd::opencl {

Runner::Runner(const DeviceInfo& device, const Options& options)
    : device_(device),
      cache_(options.cache, device),
      handle_(find_device(device)),
      context_(handle_),
      idle_(context_, handle_),
      compiler_(context_, handle_, cache_, options.rebuild) {}

void Runner::reshape(const Shape& shape, int sieve_threads) {
  pipeline_.reset();
  site_.shape = shape;
  site_.sieve_threads = sieve_threads;
  for (const auto& each : methods_) each->open(site_);
  table_memory_.free_spare();
  pipeline_.emplace(context_, idle_, shape.queues);
}

void Runner::submit(Batch batch, Squarings squarings) {
  batch.work.spell_out();
  const SweepOrder order = order_for(batch, batch.number.exponent, squarings);
  std::shared_ptr<SizedKernel> kernel = kernels_.get(order, [this] { pipeline_->feed(); });
  std::unique_ptr<Sweep> sweep = method_of(batch).sweep(batch, *order.arithmetic, std::move(kernel));
  pipeline_->submit(std::move(batch), *order.arithmetic, order.ladder.open, std::move(sweep));
}

// NVIDIA's driver compiles one kernel at a time, so those ordered ahead start only once the batches in hand
// have theirs.
std::optional<Findings> Runner::collect(std::chrono::milliseconds patience) {
  kernels_.step();
  return pipeline_->collect(patience);
}

SweepOrder Runner::order_for(const Batch& batch, u64 exponent, Squarings squarings) const {
  const Arithmetic& arithmetic = arithmetic_named(batch.kernel);
  Ladder whole = arithmetic.ladder(arithmetic, exponent, least_bits_in_range(batch, arithmetic.info));
  if (squarings.are_skipped) whole.squarings = 0;
  return {&arithmetic, &method_of(batch), site_.shape,
          SplitLadder(whole, squarings.open.value_or(whole.squarings)), squarings.open.has_value()};
}

Method& Runner::method_of(const Batch& batch) const {
  const std::vector<MethodInfo> infos = methods();
  const std::string& name = infos[method_for(infos, batch)].name;
  return **std::ranges::find_if(methods_, [&](const auto& each) { return each->traits.name == name; });
}

double Runner::measure_copies() {
  const size_t bytes = site_.shape.launch_bits() / 8;
  const cl::Buffer target(context_, CL_MEM_READ_WRITE, bytes);
  const PinnedMemory source(context_, idle_, bytes);
  const Clock::time_point start = Clock::now();
  double copied = 0;
  for (; seconds_since(start) < 0.1; copied += static_cast<double>(bytes)) {
    idle_.enqueueWriteBuffer(target, CL_FALSE, 0, bytes, source.as<u32>());
    idle_.finish();
  }
  return copied / seconds_since(start);
}

bool Runner::is_lost() const try {
  const cl::CommandQueue queue(context_, handle_);
  marker(queue);
  queue.finish();
  return false;
} catch (const cl::Error&) {
  return true;
}

}  // namespace mfaktd::opencl
