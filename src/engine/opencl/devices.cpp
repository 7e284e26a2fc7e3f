#include "engine/opencl/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "engine/opencl/shape.h"
#include "os/library.h"
#include "os/process.h"

namespace mfaktd::opencl {
namespace {

// Runs a clGet*IDs call, given as a function of its last three arguments. `none` is its status for no ids.
template <class Id, class Query>
std::vector<Id> query_ids(Query query, cl_int none, const char* call) {
  cl_uint count = 0;
  const cl_int status = query(0, nullptr, &count);
  if (status != none) check(status, call);
  std::vector<Id> ids(status == none ? 0 : count);
  if (!ids.empty()) check(query(count, ids.data(), nullptr), call);
  return ids;
}

std::vector<cl_platform_id> platforms_of(const std::string& driver) {
  const auto lookup =
      reinterpret_cast<void* (*)(const char*)>(load_library_symbol(driver, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(lookup("clIcdGetPlatformIDsKHR"));
  if (list == nullptr) throw std::runtime_error(driver + " is not an installable OpenCL driver");
  return query_ids<cl_platform_id>(list, CL_PLATFORM_NOT_FOUND_KHR, "clIcdGetPlatformIDsKHR");
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  return query_ids<cl_device_id>(
      [&](auto... rest) { return api(platform).clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...); },
      CL_DEVICE_NOT_FOUND, "clGetDeviceIDs");
}

std::string text_of(cl_device_id device, cl_device_info what) {
  return query_text([&](auto... rest) { return api(device).clGetDeviceInfo(device, what, rest...); });
}

// Zero if the driver does not say.
template <class Value>
Value value_of(cl_device_id device, cl_device_info what) {
  Value value{};
  return api(device).clGetDeviceInfo(device, what, sizeof value, &value, nullptr) == CL_SUCCESS ? value
                                                                                                : Value{};
}

bool has_extension(cl_device_id device, const std::string& name) {
  return (' ' + text_of(device, CL_DEVICE_EXTENSIONS) + ' ').find(' ' + name + ' ') != std::string::npos;
}

std::string hardware_id(cl_device_id device) {
  const auto address = [](u32 domain, u32 bus, u32 slot, u32 function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  };
  if (has_extension(device, "cl_khr_pci_bus_info")) {
    const auto pci = value_of<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    return address(pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
  }
  if (has_extension(device, "cl_amd_device_attribute_query")) {
    // A union whose type 1 ends with the bus, slot and function.
    const auto topology = value_of<std::array<u8, 24>>(device, CL_DEVICE_TOPOLOGY_AMD);
    if (topology[0] == 1) return address(0, topology[21], topology[22], topology[23]);
  }
  if (has_extension(device, "cl_khr_device_uuid")) {
    const auto uuid = value_of<std::array<u8, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    return fmt::format("{:02x}", fmt::join(uuid, ""));
  }
  return {};
}

std::string why_declined(cl_device_id device, const DeviceInfo& info) {
  if (info.language_version.starts_with("OpenCL C 1.0") ||
      info.language_version.starts_with("OpenCL C 1.1")) {
    return fmt::format("it has only {}, and the kernels need 1.2", info.language_version);
  }
  if (!value_of<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "the driver says it is not available";
  if (!value_of<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) return "its driver has no compiler";
  if (!value_of<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian";
  return why_too_small(info);
}

DeviceInfo describe(cl_device_id device) {
  constexpr cl_device_fp_config kNeeded = CL_FP_DENORM | CL_FP_FMA | CL_FP_ROUND_TO_NEAREST;
  DeviceInfo info{
      .name = text_of(device, CL_DEVICE_NAME),
      .vendor = text_of(device, CL_DEVICE_VENDOR),
      .driver_version = text_of(device, CL_DRIVER_VERSION),
      .language_version = text_of(device, CL_DEVICE_OPENCL_C_VERSION),
      .hardware_id = hardware_id(device),
      .is_gpu = (value_of<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
      .has_doubles = has_extension(device, "cl_khr_fp64") &&
                     (value_of<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) & kNeeded) == kNeeded,
      .compute_units = value_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .megahertz = value_of<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY),
      .memory = value_of<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_buffer = value_of<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .cache = value_of<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
      .local_memory = value_of<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .largest_group = value_of<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
  };
  info.declined = why_declined(device, info);
  return info;
}

}  // namespace

std::vector<std::string> registered_drivers() {
  std::vector<std::string> drivers;
  const auto add = [&](std::string library) {
    library.erase(library.find_last_not_of(" \r") + 1);
    if (!library.empty() && std::ranges::count(drivers, library) == 0) drivers.push_back(library);
  };
  std::istringstream named(environment_variable("OCL_ICD_FILENAMES"));
  for (std::string library; std::getline(named, library, ':');) add(library);

  std::filesystem::path vendors = environment_variable("OCL_ICD_VENDORS");
  if (vendors.empty()) vendors = "/etc/OpenCL/vendors";
  std::vector<std::filesystem::path> files{vendors};  // it may name one .icd file
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(vendors, no_folder)) files.push_back(entry);
  std::ranges::sort(files);
  for (const auto& file : files) {
    std::string library;
    if (file.extension() == ".icd" && std::getline(std::ifstream(file), library)) add(library);
  }
  return drivers;
}

std::vector<DeviceInfo> list_devices(const std::string& driver) {
  std::vector<DeviceInfo> found;
  for (int platform_index = 0; cl_platform_id platform : platforms_of(driver)) {
    for (int device_index = 0; cl_device_id device : devices_of(platform)) {
      DeviceInfo& info = found.emplace_back(describe(device));
      info.driver = driver;
      info.platform_index = platform_index;
      info.device_index = device_index++;
      info.platform = query_text(
          [&](auto... rest) { return api(platform).clGetPlatformInfo(platform, CL_PLATFORM_NAME, rest...); });
    }
    ++platform_index;
  }
  return found;
}

cl_device_id find_device(const DeviceInfo& device) {
  const std::vector<cl_platform_id> platforms = platforms_of(device.driver);
  if (device.platform_index < std::ssize(platforms)) {
    const std::vector<cl_device_id> devices = devices_of(platforms[device.platform_index]);
    if (device.device_index < std::ssize(devices)) return devices[device.device_index];
  }
  throw std::runtime_error(fmt::format("{} does not list {} any more", device.driver, device.name));
}

bool takes_ptx(cl_device_id device) { return has_extension(device, "cl_nv_compiler_options"); }

}  // namespace mfaktd::opencl
