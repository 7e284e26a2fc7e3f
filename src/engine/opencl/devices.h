// Finding a listed device again.
#pragma once

#include "engine/opencl/api.h"
#include "engine/opencl/opencl.h"

namespace mfaktd::opencl {

// Loads the driver. Throws std::runtime_error if the device is gone.
cl_device_id find_device(const DeviceInfo& device);

// Whether the compiler takes NVIDIA's inline assembly.
bool takes_ptx(cl_device_id device);

}  // namespace mfaktd::opencl
