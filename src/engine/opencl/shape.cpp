#include "engine/opencl/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/opencl/runtime/records.h"

namespace mfaktd::opencl {
namespace {

constexpr u32 kLeastGroup = 32;
constexpr u32 kLeastTile = 64 * kLeastGroup;   // each work-item lists two words a round
constexpr u64 kMostLaunchBits = u64{1} << 29;  // keeps a place plus a prime below 2^31
// Each tile must scan every medium prime, so half this size is 5% slower on the classes, on an H100.
constexpr u32 kUsualTile = u32{1} << 18;
constexpr u32 kMostLanes = 4;
constexpr u32 kMostDepth = u32{1} << 30;
constexpr u32 kMostListBytes = u32{16} << 20;  // twice this halves the rate of an H200
constexpr u32 kMostOrbitListBytes = u32{48} << 20;
constexpr u64 kPatternBytes = u64{5} << 20;

// Dusart's bound on the count of primes, at 4 bytes each.
u64 table_bytes(u32 limit) {
  const double log = std::log(limit);
  return 4 * static_cast<u64>(limit / log * (1 + 1.2762 / log));
}

// The bound that hit_in_tile() needs. The patterns' periods are below 2^18, and padding adds under 2^10 to a
// limit.
bool phases_stay_exact(const Shape& shape) {
  const u64 greatest_modulus = std::max(shape.medium_limit, u32{1} << 18) + 1024;
  return greatest_modulus * (shape.segment_tiles + 4) < u64{1} << 32;
}

bool fits_locally(const Shape& shape, const DeviceInfo& device) {
  const u32 orbit_bytes = std::max<u32>(4 * (shape.orbit_words + survivor_room(shape.orbit_group)),
                                        u32{kListingGroup} * kListingBytes) +
                          256;
  return std::max(shape.local_bytes(), orbit_bytes) <= device.local_memory &&
         shape.largest_group() <= device.largest_group && shape.tile_bits >= 64 * shape.largest_group();
}

// One group's sieve hides under another's arithmetic only if a processor holds both.
bool leaves_room_for_another_group(const Shape& shape, const DeviceInfo& device) {
  return !device.is_gpu || 2 * u64{shape.local_bytes()} <= device.local_store;
}

bool fits_globally(const Shape& shape, const DeviceInfo& device) {
  constexpr u64 kMostBytes = u64{500} << 20;  // the driver's own context takes up to 600 MiB more
  const u64 launch_bits = shape.launch_bits();
  const u64 primes = table_bytes(shape.depth);
  const u64 phases = 2 * table_bytes(shape.medium_limit) * kFullSlices * 4 / 3;
  const u64 marks = 2 * launch_bits / 8;
  const u64 total =
      kPatternBytes + 2 * primes + shape.queues * (primes + phases + marks + 16 * u64{shape.listed_orbits()});
  return launch_bits <= kMostLaunchBits && total <= std::min(kMostBytes, device.memory / 2) &&
         std::max({kPatternBytes, u64{shape.list_bytes}, u64{shape.orbit_list_bytes}, primes, phases, marks,
                   16 * u64{shape.listed_orbits()}}) <= device.largest_buffer;
}

}  // namespace

bool fits(const Shape& shape, const DeviceInfo& device) {
  const auto is_group = [](u32 size) { return std::has_single_bit(size) && size >= kLeastGroup; };
  return std::has_single_bit(shape.tile_bits) && is_group(shape.group) && is_group(shape.form_group) &&
         is_group(shape.stack_group) && is_group(shape.orbit_group) &&
         std::has_single_bit(shape.orbit_words) && shape.orbit_words >= kLeastOrbitWords &&
         std::min({shape.lanes, shape.form_lanes, shape.queues, shape.launch_tiles()}) > 0 &&
         std::max(shape.lanes, shape.form_lanes) <= kMostLanes && shape.mark_groups > 0 &&
         shape.dense_limit <= shape.tile_bits && shape.medium_limit >= kMinSieveLimit &&
         shape.depth >= shape.medium_limit && shape.depth <= kMostDepth && phases_stay_exact(shape) &&
         fits_locally(shape, device) && fits_globally(shape, device);
}

Shape default_shape(const DeviceInfo& device) {
  const u32 units = std::max(device.compute_units, 1U);
  Shape shape{
      .tile_bits = kUsualTile,
      .orbit_words = device.local_memory >= 32768 ? kOrbitWords : kLeastOrbitWords,
      .lanes = 1,
      .form_lanes = 1,
      .queues = device.is_gpu ? 4U : 1U,
      .segment_tiles = std::min(device.is_gpu ? 5 * units / 2 : 2 * units, 512U),
      .segments = 1,
      .mark_groups = divide_up(units, device.is_gpu ? 3U : 1U),
      .medium_limit = u32{1} << (device.is_gpu ? 20 : 16),
      .list_bytes =
          static_cast<u32>(std::min<u64>({kMostListBytes, device.memory / 64, device.largest_buffer})),
      .orbit_list_bytes =
          static_cast<u32>(std::min<u64>({kMostOrbitListBytes, device.memory / 64, device.largest_buffer}))};
  shape.set_groups(static_cast<u32>(std::bit_floor(std::clamp<u64>(device.largest_group, kLeastGroup, 256))));
  while (!(fits_locally(shape, device) && leaves_room_for_another_group(shape, device)) &&
         shape.tile_bits > kLeastTile) {
    // The tile shrinks first, and the group only once its list of survivors is the larger of the two.
    if (shape.tile_bits > 256 * shape.group || shape.group == kLeastGroup) {
      shape.tile_bits /= 2;
    } else {
      shape.set_groups(shape.group / 2);
    }
  }
  shape.orbit_group = std::min(shape.orbit_group, 128U);  // up to 8% faster than 256 on an H200
  // Smaller tiles must not shorten a GPU's launches, each of which costs the host time.
  if (device.is_gpu && shape.tile_bits < kUsualTile) shape.segment_tiles *= 2;
  shape.dense_limit = shape.tile_bits / 128;
  shape.depth = std::max(shape.medium_limit, std::bit_floor(shape.tile_bits * shape.segment_tiles));
  while (!fits_globally(shape, device) && shape.medium_limit > kMinSieveLimit) {
    shape.depth /= 2;
    shape.medium_limit = std::min(shape.medium_limit, shape.depth);
    shape.segment_tiles = std::clamp(2 * shape.depth / shape.tile_bits, 1U, shape.segment_tiles);
  }
  return shape;
}

Shape shape_for_rate(DeviceInfo device, double rate) {
  constexpr double kUnitRate = 1e9;  // an H100's multiprocessor, for which the default was chosen, untuned
  device.compute_units = static_cast<u32>(std::ceil(rate / kUnitRate));
  return default_shape(device);
}

std::string why_too_small(const DeviceInfo& device) {
  const Shape shape = default_shape(device);
  if (device.largest_group < kLeastGroup) {
    return fmt::format("its work-groups hold {} items, and the kernels need {}", device.largest_group,
                       kLeastGroup);
  }
  if (!fits_locally(shape, device))
    return fmt::format("{} bytes of local memory are too few", device.local_memory);
  if (!fits_globally(shape, device)) {
    return fmt::format("{} bytes of memory, {} to a buffer, are too few", device.memory,
                       device.largest_buffer);
  }
  return {};
}

}  // namespace mfaktd::opencl
