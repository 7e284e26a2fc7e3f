#include "engine/opencl/shape.h"

#include <gtest/gtest.h>

#include "opencl/device.h"

namespace mfaktd::opencl {
namespace {

DeviceInfo card(u32 units, u64 memory, u64 local_memory, u64 group) {
  return {.is_gpu = true,
          .compute_units = units,
          .memory = memory,
          .largest_buffer = memory / 4,
          .local_memory = local_memory,
          .local_store = local_memory == 49152 ? 98304U : 65536U,
          .largest_group = group};
}

TEST(Shape, TheDefaultFitsEveryDeviceThatIsNotDeclined) {
  for (const u32 units : {1, 6, 28, 132, 304, 4096}) {
    for (const u64 memory : {u64{64} << 20, u64{1} << 30, u64{80} << 30}) {
      for (const u64 local_memory : {8192, 16384, 32768, 49152, 65536}) {
        for (const u64 group : {32, 64, 192, 256, 1024}) {
          const DeviceInfo device = card(units, memory, local_memory, group);
          EXPECT_EQ(why_too_small(device), "");
          EXPECT_TRUE(fits(default_shape(device), device))
              << units << ' ' << memory << ' ' << local_memory << ' ' << group;
        }
      }
    }
  }
}

TEST(Shape, TheDefaultOnAnH100IsTheOneMeasuredBestForTheWavefront) {
  const Shape best{.tile_bits = 1 << 18,
                   .group = 256,
                   .form_group = 256,
                   .stack_group = 256,
                   .orbit_group = 128,
                   .orbit_words = 4096,
                   .lanes = 1,
                   .form_lanes = 1,
                   .queues = 4,
                   .segment_tiles = 330,
                   .segments = 1,
                   .mark_groups = 44,
                   .dense_limit = 1 << 11,
                   .medium_limit = 1 << 20,
                   .depth = 1 << 26,
                   .list_bytes = 16 << 20,
                   .orbit_list_bytes = 48 << 20};
  EXPECT_EQ(default_shape(card(132, u64{80} << 30, 49152, 1024)), best);
}

TEST(Shape, TwoGroupsFitAProcessorOfAmdOrIntelAndLaunchesAreNoShorter) {
  const Shape nvidia = default_shape(card(60, u64{8} << 30, 49152, 1024));
  for (const u64 local_memory : {32768, 65536, 131072}) {
    const Shape shape = default_shape(card(60, u64{8} << 30, local_memory, 256));
    EXPECT_LE(2 * shape.local_bytes(), 65536);
    EXPECT_EQ(shape.group, 256);
    EXPECT_EQ(shape.launch_bits(), nvidia.launch_bits());
  }
}

TEST(Shape, SmallPatchesAreStackedAndMiddlingOnesIfTheirListsFit) {
  Shape shape = default_shape(card(132, u64{80} << 30, 49152, 1024));
  const auto method = [&](u64 exponent) { return method_for({{exponent}, Form::kOctic, 76}, shape); };
  EXPECT_EQ(method(147232741), "tiles");
  EXPECT_EQ(method(500000003), "stacks");
  EXPECT_EQ(method(300000007), "stacks-of-four");
  EXPECT_EQ(method(197000003), "large-stacks");
  shape.list_bytes = 2 << 20;
  EXPECT_EQ(method(300000007), "tiles");
  EXPECT_EQ(method(500000003), "stacks");
  shape.tile_bits /= 2;
  EXPECT_EQ(method(500000003), "stacks-of-four");
  shape.tile_bits = 2048;
  EXPECT_EQ(method(900000011), "tiles");
}

TEST(Shape, ADeviceThatIsTooSmallIsToldWhy) {
  EXPECT_EQ(why_too_small(card(8, 1 << 30, 32768, 16)),
            "its work-groups hold 16 items, and the kernels need 32");
  EXPECT_EQ(why_too_small(card(8, 1 << 30, 1024, 256)), "1024 bytes of local memory are too few");
  EXPECT_EQ(why_too_small(card(8, 1 << 20, 32768, 256)),
            "1048576 bytes of memory, 262144 to a buffer, are too few");
}

TEST(Shape, NoDepthTakesMoreThanTheMemoryLimit) {
  const DeviceInfo device = card(132, u64{80} << 30, 49152, 1024);
  Shape shape = default_shape(device);
  shape.depth = 1 << 30;
  EXPECT_FALSE(fits(shape, device));
}

}  // namespace
}  // namespace mfaktd::opencl
