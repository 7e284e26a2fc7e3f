#include "engine/opencl/runtime/table_memory.h"

#include <algorithm>
#include <bit>

namespace mfaktd::opencl {
namespace {

constexpr size_t kLeastBytes = size_t{1} << 16;
constexpr size_t kMostSpareBytes = size_t{256} << 20;

}  // namespace

cl::Buffer TableMemory::Loan::upload_bytes(std::span<const std::byte> bytes) {
  if (bytes.empty()) return {};
  const cl::Buffer& buffer = buffers_.emplace_back(memory_.take(bytes.size()));
  memory_.idle_.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes.size(), bytes.data());
  memory_.idle_.finish();  // a blocking write need not have reached the device when another queue reads it
  return buffer;
}

// Sizes are powers of two, so that the next number's tables mostly fit the same buffers.
cl::Buffer TableMemory::take(size_t bytes) {
  const size_t size = std::bit_ceil(std::max(bytes, kLeastBytes));
  if (const auto found = std::ranges::find(spare_, size, length_of<std::byte>); found != spare_.end()) {
    cl::Buffer buffer = std::move(*found);
    spare_.erase(found);
    return buffer;
  }
  size_t spare_bytes = 0;
  for (const cl::Buffer& each : spare_) spare_bytes += length_of<std::byte>(each);
  for (; spare_bytes > kMostSpareBytes; spare_.pop_front())
    spare_bytes -= length_of<std::byte>(spare_.front());
  return {context_, CL_MEM_READ_ONLY, size};
}

}  // namespace mfaktd::opencl
