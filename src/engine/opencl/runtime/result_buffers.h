// The buffers through which one queue gets a batch's slices and returns its findings.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "engine/opencl/methods/classes/plan.h"
#include "engine/opencl/runtime/bindings.h"

namespace mfaktd::opencl {

class ResultBuffers {
 public:
  // `idle` is a queue that runs no work.
  ResultBuffers(const cl::Context& context, const cl::CommandQueue& idle, size_t slice_count,
                size_t sample_count);

  [[nodiscard]] bool holds(size_t slice_count, size_t sample_count) const {
    return slice_count <= length_of<Slice>(slices) && sample_count <= length_of<RawSample>(samples);
  }
  // Sends the slices and an empty report.
  void open(const cl::CommandQueue& queue, std::span<const Slice> sent, size_t launches);
  // Asks for the report and the first `sample_count` samples.
  void close(const cl::CommandQueue& queue, size_t sample_count);
  [[nodiscard]] bool arrived() const { return arrival_ && is_done(*arrival_); }

  [[nodiscard]] const Report& summary() const { return *host_report_.as<Report>(); }
  [[nodiscard]] const Tally& tally(size_t step) const {
    return reinterpret_cast<const Tally*>(&summary() + 1)[step];
  }
  [[nodiscard]] const RawSample& sample(size_t i) const { return host_samples_.as<RawSample>()[i]; }

  const cl::Buffer slices;
  const cl::Buffer report;  // with as many tallies as there is room for slices
  const cl::Buffer samples;

 private:
  PinnedMemory host_slices_;
  PinnedMemory host_report_;
  PinnedMemory host_samples_;
  size_t report_bytes_ = 0;
  std::optional<cl::Event> arrival_;
};

// Making or freeing a buffer can stall the device, so they are reused.
class ResultPool {
 public:
  // `idle` is a queue that runs no work.
  ResultPool(const cl::Context& context, const cl::CommandQueue& idle) : context_(context), idle_(idle) {}

  std::unique_ptr<ResultBuffers> take(size_t slice_count, size_t sample_count);
  void give_back(std::unique_ptr<ResultBuffers> buffers);

 private:
  const cl::Context& context_;
  const cl::CommandQueue& idle_;
  std::multimap<size_t, std::unique_ptr<ResultBuffers>> spare_;  // by their room for samples
};

}  // namespace mfaktd::opencl
