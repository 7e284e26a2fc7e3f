// --list-devices.
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/crew_options.h"
#include "daemon/crew/session.h"
#include "os/log.h"

namespace mfaktd {
namespace {

using Json = nlohmann::ordered_json;

std::string short_id(const Device& device) {
  if (device.is_native()) return "c";
  return std::max(device.platform_number, device.device_number) > 9
             ? ""
             : fmt::format("{}{}", device.platform_number, device.device_number);
}

// All that a bug report needs.
Json details_of(const Device& device, const CrewOptions& options) {
  if (device.is_native()) {
    Json kernels = Json::array();
    const Session session(device, options);
    for (const KernelInfo& each : session.kernels()) kernels.push_back(each.name);
    return {{"threads", open_request(device.info, options).options.sieve_threads}, {"kernels", kernels}};
  }
  const opencl::DeviceInfo& info = device.info;
  return {{"platform", info.platform},
          {"vendor", info.vendor},
          {"driver", info.driver},
          {"driver_version", info.driver_version},
          {"language_version", info.language_version},
          {"hardware_id", info.hardware_id},
          {"doubles", info.has_doubles},
          {"compute_units", info.compute_units},
          {"megahertz", info.megahertz},
          {"memory_bytes", info.memory},
          {"largest_buffer_bytes", info.largest_buffer},
          {"cache_bytes", info.cache},
          {"local_memory_bytes", info.local_memory},
          {"largest_work_group", info.largest_group}};
}

std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void print_json(const Inventory& inventory, const std::string& chosen, const CrewOptions& options) {
  Json devices = Json::array();
  for (const Device& each : inventory.devices) {
    Json entry{{"id", each.id},
               {"number", short_id(each)},
               {"gpu_number", each.gpu_number != 0 ? Json(each.gpu_number) : Json()},
               {"name", each.info.name},
               {"gpu", each.info.is_gpu},
               {"usable", each.info.declined.empty()},
               {"declined", each.info.declined},
               {"default", each.id == chosen}};
    entry.update(details_of(each, options));
    devices.push_back(entry);
  }
  log::print(dump({{"devices", devices}, {"troubles", inventory.troubles}}, 2));
}

void print_text(const Inventory& inventory, const Choice& choice, const CrewOptions& options) {
  log::detail("mfaktd {}; kernel cache: {}", MFAKTD_VERSION, cache_folder().string());
  std::string release;
  std::ifstream("/proc/sys/kernel/osrelease") >> release;
  log::detail("Linux {}", release);
  for (const std::string& each : inventory.drivers) log::detail("Registered OpenCL driver: {}", each);
  for (const Device& each : inventory.devices) {
    const opencl::DeviceInfo& info = each.info;
    log::result("-d {:<3} {}{}", short_id(each), info.name,
                each.gpu_number != 0 ? fmt::format(" (GPU {})", each.gpu_number) : "");
    log::result("       id:     {}", each.id);
    if (!each.is_native()) log::result("       driver: {} {}", info.platform, info.driver_version);
    log::result("       state:  {}", info.declined.empty() ? "usable" : "declined: " + info.declined);
    if (log::verbosity() < 2) continue;
    const Json details = details_of(each, options);
    for (const auto& [key, value] : details.items()) log::detail("         {}: {}", key, dump(value));
  }
  for (const std::string& each : inventory.troubles) log::result("{}", each);
  log::result("Without -d, work goes to {}: {}.", choice.seats[0][0].title(), choice.reason);
}

}  // namespace

ExitCode list_devices_command(const Options& options, const Settings& settings) {
  CrewOptions crew = crew_options(options, settings);
  crew.devices.clear();
  try {
    Inventory inventory = take_inventory(crew);
    const Choice choice = choose_devices(inventory, crew);
    inventory.devices.push_back(native_device());
    if (options.json) {
      print_json(inventory, choice.seats[0][0].id, crew);
    } else {
      print_text(inventory, choice, crew);
    }
  } catch (const Interrupted&) {
    log::warning("Interrupted while the drivers were being listed");
  }
  return ExitCode::kDone;
}

}  // namespace mfaktd
