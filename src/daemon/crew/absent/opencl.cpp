// Stands in while the tree has no OpenCL engine.
#include "engine/opencl/opencl.h"

#include <stdexcept>

namespace mfaktd::opencl {
std::vector<std::string> registered_drivers() { return {}; }
std::vector<DeviceInfo> list_devices(const std::string&) { throw std::runtime_error("no OpenCL engine"); }
std::unique_ptr<Engine> open_engine(const DeviceInfo&, const Options&) { throw std::runtime_error("no OpenCL engine"); }
}  // namespace mfaktd::opencl
