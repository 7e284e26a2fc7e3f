// The machine's devices: their numbers and ids, and which of them -d means.
#pragma once

#include <string>
#include <vector>

#include "daemon/crew/options.h"
#include "engine/opencl/opencl.h"

namespace mfaktd {

struct Device {
  opencl::DeviceInfo info;  // the native engine has no driver
  std::string id;           // the same from run to run, whatever other devices come and go
  int platform_number = 0;  // the X and Y of -d XY, from 1
  int device_number = 0;
  int gpu_number = 0;  // the N of -d N, from 1: one to a card, however many platforms offer it; else 0

  [[nodiscard]] bool is_native() const { return info.driver.empty(); }
  // "NVIDIA H100 (nvidia:0000:01:00.0)"
  [[nodiscard]] std::string title() const { return info.name + " (" + id + ")"; }
};

Device native_device();

struct Inventory {
  std::vector<Device> devices;        // OpenCL devices, by platform and device number
  std::vector<std::string> troubles;  // a sentence for each driver that is broken or unregistered
  std::vector<std::string> drivers;   // those registered
};

// Takes what the drivers listed, driver after driver. As the usual ICD loader does, this puts the platforms
// with the most GPUs first, and keeps the order otherwise.
std::vector<Device> number_devices(std::vector<opencl::DeviceInfo> listed);

// Devices to be tried in order, of which one works at a time.
using Seat = std::vector<Device>;

struct Choice {
  std::vector<Seat> seats;  // empty if the request cannot be met
  std::string reason;       // why not; or, if no device was named, why the first one was chosen
};

// Throws std::invalid_argument unless the text is a form of -d.
void check_device_request(const std::string& request);
// False if only the native engine is asked for.
bool needs_drivers(const CrewOptions& options);
Choice choose_devices(const Inventory& inventory, const CrewOptions& options);

}  // namespace mfaktd
