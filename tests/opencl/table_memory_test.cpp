// The reuse of the tables' buffers.
#include "engine/opencl/runtime/table_memory.h"

#include <gtest/gtest.h>

#include "opencl/device.h"

namespace mfaktd::opencl {
namespace {

TEST(TableMemory, ABufferIsReusedOnlyAfterItsLoanHasEnded) {
  const TestContext opened;
  const auto word_of = [&](const cl::Buffer& buffer, size_t place) {
    u32 word = 0;
    cl::CommandQueue(opened.context, opened.device).enqueueReadBuffer(buffer, CL_TRUE, 4 * place, 4, &word);
    return word;
  };
  TableMemory memory(opened.context, opened.queue);
  std::optional<TableMemory::Loan> first(memory);
  TableMemory::Loan second(memory);
  const cl::Buffer ones = first->upload(std::vector<u32>(50000, 1));
  const cl::Buffer twos = second.upload(std::vector<u32>(50000, 2));
  EXPECT_EQ(word_of(ones, 49999), 1);
  first.reset();
  EXPECT_EQ(word_of(second.upload(std::vector<u32>(70000, 3)), 69999), 3);
  EXPECT_EQ(second.upload(std::vector<u32>(60000, 4))(), ones());
  EXPECT_EQ(word_of(ones, 59999), 4);
  EXPECT_EQ(word_of(twos, 49999), 2);
}

}  // namespace
}  // namespace mfaktd::opencl
