#include "engine/opencl/runtime/result_buffers.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace mfaktd::opencl {

ResultBuffers::ResultBuffers(const cl::Context& context, const cl::CommandQueue& idle, size_t slice_count,
                             size_t sample_count)
    : slices(context, CL_MEM_READ_WRITE, slice_count * sizeof(Slice)),
      report(context, CL_MEM_READ_WRITE, sizeof(Report) + slice_count * sizeof(Tally)),
      samples(context, CL_MEM_READ_WRITE, sample_count * sizeof(RawSample)),
      host_slices_(context, idle, slices.getInfo<CL_MEM_SIZE>()),
      host_report_(context, idle, report.getInfo<CL_MEM_SIZE>()),
      host_samples_(context, idle, samples.getInfo<CL_MEM_SIZE>()) {}

void ResultBuffers::open(const cl::CommandQueue& queue, std::span<const Slice> sent, size_t launches) {
  arrival_.reset();
  report_bytes_ = sizeof(Report) + launches * sizeof(Tally);
  std::ranges::copy(sent, host_slices_.as<Slice>());
  std::memset(host_report_.as<Report>(), 0, report_bytes_);
  if (!sent.empty())
    queue.enqueueWriteBuffer(slices, CL_FALSE, 0, sent.size_bytes(), host_slices_.as<Slice>());
  queue.enqueueWriteBuffer(report, CL_FALSE, 0, report_bytes_, host_report_.as<Report>());
}

void ResultBuffers::close(const cl::CommandQueue& queue, size_t sample_count) {
  // A sample of all ones is invalid. So a read that does nothing fails, instead of repeating old samples.
  std::memset(host_samples_.as<RawSample>(), 0xff, sample_count * sizeof(RawSample));
  queue.enqueueReadBuffer(samples, CL_FALSE, 0, sample_count * sizeof(RawSample),
                          host_samples_.as<RawSample>());
  queue.enqueueReadBuffer(report, CL_FALSE, 0, report_bytes_, host_report_.as<Report>());
  arrival_ = marker(queue);
}

// The methods of one stage need different sizes, so each takes the least that will do. New buffers replace a
// spare set, so there are never more than were in use at once.
std::unique_ptr<ResultBuffers> ResultPool::take(size_t slice_count, size_t sample_count) {
  constexpr size_t kUsual = 4096;
  const auto fit = std::ranges::find_if(
      spare_, [&](const auto& each) { return each.second->holds(slice_count, sample_count); });
  if (fit != spare_.end()) return std::move(spare_.extract(fit).mapped());
  if (!spare_.empty()) spare_.erase(spare_.begin());
  return std::make_unique<ResultBuffers>(context_, idle_, std::bit_ceil(std::max(slice_count, kUsual)),
                                         std::bit_ceil(std::max(sample_count, 4 * kUsual)));
}

void ResultPool::give_back(std::unique_ptr<ResultBuffers> buffers) {
  const size_t room = length_of<RawSample>(buffers->samples);
  spare_.emplace(room, std::move(buffers));
}

}  // namespace mfaktd::opencl
