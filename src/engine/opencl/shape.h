// The sizes that the pipeline runs with, and whether a device can hold them.
#pragma once

#include <algorithm>

#include "engine/opencl/opencl.h"

namespace mfaktd::opencl {

// Short classes share a launch, each with a table of phases of its own. There is room for so many tables of
// all the medium primes, and so for more of a shallower sieve's.
constexpr u32 kFullSlices = 32;

// The length of a group's list: one round's survivors at the usual depths, and those that wait for a full
// turn.
constexpr u32 survivor_room(u32 group) { return 12 * group; }

// These hold eight of the largest orbits, and the least that a device may have holds one.
constexpr u32 kOrbitWords = 4096;
constexpr u32 kLeastOrbitWords = 512;

struct Shape {
  u32 tile_bits = 0;         // candidates that a group sieves in local memory; a power of two
  u32 group = 0;             // work-items in a group for the classes; a power of two, at least 32
  u32 form_group = 0;        // the same for a form's tiles and large stacks
  u32 stack_group = 0;       // and for the stacks that take half a tile
  u32 orbit_group = 0;       // and for the orbits
  u32 orbit_words = 0;       // of local memory for a stack of orbits; a power of two
  u32 orbit_launch = 1;      // how many times as long as the others the orbits' launches are
  u32 lanes = 0;             // candidates of the classes that a work-item tests at once
  u32 form_lanes = 0;        // the same for a form's tiles; a stack's sieve leaves registers for only one
  u32 queues = 0;            // their launches overlap
  u32 segment_tiles = 0;     // tiles whose marks are made together, in the cache
  u32 segments = 0;          // in a launch; each launch costs the host some tens of microseconds
  u32 mark_groups = 0;       // groups that mark the large primes
  u32 dense_limit = 0;       // 32 work-items share each prime below this
  u32 medium_limit = 0;      // the tile sieve takes the primes up to this, the global marks the rest
  u32 depth = 0;             // the deepest sieve limit
  u32 unroll = 0;            // 1 to compile for the exponent, where that repays
  u32 list_bytes = 0;        // the most that a stack's lists of hits may take; they should fit the cache
  u32 orbit_list_bytes = 0;  // the same for the orbits, which have no other way to strike large primes

  void set_groups(u32 size) { group = form_group = stack_group = orbit_group = size; }
  [[nodiscard]] u32 largest_group() const { return std::max({group, form_group, stack_group, orbit_group}); }
  [[nodiscard]] u32 launch_tiles() const { return segment_tiles * segments; }
  [[nodiscard]] u64 launch_bits() const { return u64{tile_bits} * launch_tiles(); }
  // In a launch that is sieved to this limit. Their phases take up to a third more than kFullSlices'.
  [[nodiscard]] u32 most_slices(u32 limit) const {
    return kFullSlices * std::clamp(medium_limit / std::max(limit, 1U), 1U, 16U);
  }
  // The most in a launch. Each takes 16 bytes.
  [[nodiscard]] u32 listed_orbits() const {
    return static_cast<u32>(std::clamp<u64>(launch_bits() / 64, 1 << 12, 1 << 20));
  }
  // The tile, the list and a few words more.
  [[nodiscard]] u32 local_bytes() const {
    return tile_bits / 8 + 4 * (survivor_room(largest_group()) + form_group) + 256;
  }

  friend bool operator==(const Shape&, const Shape&) = default;
};

// Whether the kernels take the shape and the device has room for it, in about 1 GiB and half its memory.
bool fits(const Shape& shape, const DeviceInfo& device);

// Where tuning starts. It fits, unless why_too_small() objects.
Shape default_shape(const DeviceInfo& device);

// The default for a GPU that sweeps so many candidates a second, whatever its count of compute units. Drivers
// count differently: Intel's has up to 16 units to a processor, and on RDNA ROCm has half as many as rusticl.
Shape shape_for_rate(DeviceInfo device, double rate);

// Empty if some shape fits.
std::string why_too_small(const DeviceInfo& device);

}  // namespace mfaktd::opencl
