// The device that the OpenCL tests run on: the first that is listed, which is PoCL where there is no GPU.
#pragma once

#include <cstdlib>
#include <stdexcept>

#include "engine/methods/method.h"
#include "engine/opencl/engine.h"
#include "engine/opencl/runtime/devices.h"

namespace mfaktd::opencl {

inline const DeviceInfo& test_device() {
  static const DeviceInfo device = [] {
    // Several groups run at once, even on a machine with one processor.
    setenv("POCL_MAX_PTHREAD_COUNT", "4", 1);  // NOLINT(concurrency-mt-unsafe): no driver has started
    // PoCL would compile each kernel again for every size of launch.
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);  // NOLINT(concurrency-mt-unsafe)
    for (const std::string& driver : registered_drivers()) {
      for (DeviceInfo& each : list_devices(driver)) {
        if (each.declined.empty()) return each;
      }
    }
    throw std::runtime_error("these tests need an OpenCL device: install pocl-opencl-icd");
  }();
  return device;
}

// For tests that use the device without an engine.
struct TestContext {
  cl::Device device = find_device(test_device());
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
};

// Small, so that short k-runs cross tiles, launches and queues, and small primes count as large.
constexpr Shape kSmallShape{.tile_bits = 1 << 13,
                            .group = 32,
                            .form_group = 32,
                            .stack_group = 32,
                            .orbit_group = 32,
                            .orbit_words = kLeastOrbitWords,
                            .lanes = 2,
                            .form_lanes = 2,
                            .queues = 3,
                            .segment_tiles = 3,
                            .segments = 3,
                            .mark_groups = 2,
                            .dense_limit = 400,
                            .medium_limit = 20000,
                            .depth = 1 << 22,
                            .list_bytes = 1 << 16,
                            .orbit_list_bytes = 1 << 18};

inline std::string method_for(const Patches& patches, const Shape& shape) {
  const std::vector<MethodInfo> methods = describe(make_methods(), shape);
  return methods[mfaktd::method_for(methods, {.work = {.form_rows = FormRows::of(patches, {0, 1})}})].name;
}

// No names give every kernel that the device can run.
inline std::unique_ptr<Engine> engine_in(const Shape& shape, std::vector<std::string> kernels = {},
                                         const Options& options = {},
                                         const DeviceInfo& device = test_device()) {
  if (kernels.empty()) {
    for (const Arithmetic& each : arithmetics()) {
      if (!each.needs_doubles || device.has_doubles) kernels.push_back(each.info.name);
    }
  }
  return make_engine(std::make_unique<Runner>(device, options), {shape, std::move(kernels), 1e6}, options);
}

}  // namespace mfaktd::opencl
