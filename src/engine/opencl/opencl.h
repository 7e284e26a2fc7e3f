// The OpenCL engine, as the rest of the program sees it. These calls go through the ICD loader, which opens
// drivers, so only a worker process makes them.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace mfaktd::opencl {

// PCI's numbers for the makers.
constexpr u32 kAmd = 0x1002;
constexpr u32 kNvidia = 0x10de;
constexpr u32 kIntel = 0x8086;

struct DeviceInfo {
  std::string driver;      // the library
  int platform_index = 0;  // from 0, among those that the loader offers
  int device_index = 0;    // from 0, within the platform
  std::string platform;
  std::string name;
  std::string vendor;  // of the driver, which need not be the card's maker
  u32 maker = 0;
  std::string driver_version;
  std::string language_version;
  std::string hardware_id;  // the PCI address, else the UUID, else empty
  bool is_gpu = false;
  bool is_integrated = false;  // it shares the processor's memory
  bool has_doubles = false;
  u32 compute_units = 0;
  u32 megahertz = 0;
  u64 memory = 0;
  u64 largest_buffer = 0;
  u64 cache = 0;
  u64 local_memory = 0;  // for one group
  u64 local_store = 0;   // at least so much for all the groups on one of a GPU's processors
  u64 largest_group = 0;
  std::string declined;  // why the engine cannot use the device; empty if it can
};

// What the loader offers in a process whose environment names only this driver. Throws std::runtime_error if
// the driver cannot be opened or queried.
std::vector<DeviceInfo> list_devices(const std::string& driver);

struct Options {
  std::filesystem::path cache;  // compiled kernels, tuning and compiler logs; empty keeps nothing
  bool use_doubles = true;
  bool sieve_on_device = true;
  int sieve_threads = 1;  // for the CPU sieve
  std::chrono::milliseconds longest_launch{50};
  bool rebuild = false;          // ignore compiled kernels in the cache
  bool tune_thoroughly = false;  // search longer, and replace the kept tuning
  bool skip_tuning = false;      // default sizes and order, for a driver that tuning has crashed
  bool skip_unrolling = false;   // compile for no exponent, however long its job
  // For a benchmark: each stage waits for its kernel, and none is compiled ahead. A compile can hold up the
  // device.
  bool awaits_kernels = false;

  friend bool operator==(const Options&, const Options&) = default;
};

// Tunes the device if the cache has no tuning for it. Throws std::runtime_error.
std::unique_ptr<Engine> open_engine(const DeviceInfo& device, const Options& options);

}  // namespace mfaktd::opencl
