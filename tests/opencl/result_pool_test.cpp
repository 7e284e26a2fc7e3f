// The reuse of the results' buffers.
#include <gtest/gtest.h>

#include <set>

#include "engine/opencl/runtime/result_buffers.h"
#include "opencl/device.h"

namespace mfaktd::opencl {
namespace {

TEST(ResultPool, BatchesOfSeveralSizesNeedNoNewBuffersInAnyOrder) {
  const TestContext opened;
  ResultPool pool(opened.context, opened.queue);
  std::vector<cl::Buffer> kept;  // so that no handle is used twice
  std::set<cl_mem> distinct;
  std::array<size_t, 3> sizes{100, 20000, 40000};
  do {
    std::vector<std::unique_ptr<ResultBuffers>> in_use;
    for (const size_t samples : sizes) {
      in_use.push_back(pool.take(10, samples));
      EXPECT_TRUE(in_use.back()->holds(10, samples));
      distinct.insert(kept.emplace_back(in_use.back()->samples)());
    }
    for (auto& each : in_use) pool.give_back(std::move(each));
  } while (std::ranges::next_permutation(sizes).found);
  EXPECT_EQ(distinct.size(), sizes.size());
  EXPECT_TRUE(pool.take(5000, 100)->holds(5000, 100));
}

}  // namespace
}  // namespace mfaktd::opencl
