#include "daemon/crew/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <stdexcept>

namespace mfaktd {
namespace {

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

// "Intel(R) Arc A770" gives "intel-r-arc-a770".
std::string slug(const std::string& text) {
  std::string result;
  for (const char c : lower_case(text)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      result += c;
    } else if (!result.empty() && result.back() != '-') {
      result += '-';
    }
  }
  if (result.ends_with('-')) result.pop_back();
  return result;
}

std::string plain_id(const opencl::DeviceInfo& info) {
  const std::string platform = slug(info.platform);
  return platform.substr(0, platform.find('-')) + ":" +
         (info.hardware_id.empty() ? slug(info.name) : lower_case(info.hardware_id));
}

bool made_by(const Device& device, std::string_view vendor) {
  return lower_case(device.info.vendor).find(vendor) != std::string::npos;
}

// The number of the card if an earlier platform offers it too, else 0. Where a driver gives no address, the
// name must do: the n-th card of a name on one platform is taken for the n-th on another.
int known_card(const std::vector<Device>& earlier, const Device& device) {
  const auto taken = [&](int card) {
    return std::ranges::any_of(earlier, [&](const Device& each) {
      return each.platform_number == device.platform_number && each.gpu_number == card;
    });
  };
  for (const Device& each : earlier) {
    const bool addressed = !each.info.hardware_id.empty() && !device.info.hardware_id.empty();
    const bool same =
        addressed ? each.info.hardware_id == device.info.hardware_id : each.info.name == device.info.name;
    if (same && each.gpu_number != 0 && !taken(each.gpu_number)) return each.gpu_number;
  }
  return 0;
}

// Only ranks cards that nobody chose between. A "compute unit" differs by maker.
double rough_speed(const Device& device) {
  const double lanes = made_by(device, "nvidia") ? 128 : made_by(device, "intel") ? 8 : 64;
  return lanes * device.info.compute_units * device.info.megahertz;
}

std::vector<std::string> items_of(const std::string& request) {
  std::vector<std::string> items(1);
  for (const char c : lower_case(request)) {
    if (c == ',') {
      items.emplace_back();
    } else if (c != ' ') {
      items.back() += c;
    }
  }
  return items;
}

bool means_native(const std::string& item) { return item == "c" || item == "cpu"; }

std::optional<int> number_in(const std::string& item) {
  const auto number = item.size() <= 2 ? parse_decimal(item) : std::nullopt;
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

bool is_usable(const Device& device) { return device.info.declined.empty(); }

// Each card, under every platform that offers it.
std::vector<Seat> cards_of(const Inventory& inventory) {
  std::vector<Seat> cards;
  for (const Device& each : inventory.devices) {
    if (each.gpu_number == 0) continue;
    cards.resize(std::max<std::size_t>(cards.size(), each.gpu_number));
    cards[each.gpu_number - 1].push_back(each);
  }
  return cards;
}

// Declined devices included, so that the caller can say why they will not do.
std::vector<Seat> matches(const Inventory& inventory, const std::string& item, bool mfaktc_numbering) {
  if (means_native(item)) return {{native_device()}};
  std::vector<Seat> cards = cards_of(inventory);
  const auto number = number_in(item);
  if (number && *number < 10 && (mfaktc_numbering || *number > 0)) {
    if (mfaktc_numbering) std::erase_if(cards, [](const Seat& card) { return !made_by(card[0], "nvidia"); });
    const std::size_t index = mfaktc_numbering ? *number : *number - 1;
    return index < cards.size() ? std::vector<Seat>(1, cards[index]) : std::vector<Seat>();
  }
  if (item == "all" || item == "g" || number == 0) {
    const auto declined = [](const Seat& card) { return std::ranges::none_of(card, is_usable); };
    if (!std::ranges::all_of(cards, declined)) std::erase_if(cards, declined);
    if (item != "all" && !cards.empty()) cards.resize(1);
    return cards;
  }
  for (const Device& each : inventory.devices) {
    const bool numbered =
        number && each.platform_number == *number / 10 && each.device_number == *number % 10;
    if (numbered || each.id == item || lower_case(each.info.hardware_id) == item) return {{each}};
  }
  return {};
}

std::string why_no_gpu(const Inventory& inventory) {
  if (inventory.drivers.empty()) return "no OpenCL driver is installed";
  if (inventory.devices.empty()) return "no OpenCL driver offers a device";
  const auto gpu =
      std::ranges::find_if(inventory.devices, [](const Device& each) { return each.info.is_gpu; });
  if (gpu == inventory.devices.end()) return "no OpenCL device is a GPU";
  return fmt::format("{} cannot be used: {}", gpu->title(), gpu->info.declined);
}

std::string list_of_choices(const Inventory& inventory) {
  std::string text = "The choices are:\n  -d c   the native CPU engine";
  for (const Device& each : inventory.devices) {
    if (!is_usable(each)) continue;
    text += fmt::format("\n  -d {}{}  {}", each.platform_number, each.device_number, each.title());
  }
  return text;
}

Choice best_that_works(const Inventory& inventory) {
  Seat seat;
  std::ranges::copy_if(inventory.devices, std::back_inserter(seat),
                       [](const Device& each) { return each.info.is_gpu && is_usable(each); });
  std::ranges::stable_sort(seat, std::greater(), rough_speed);
  const std::string reason = seat.empty() ? why_no_gpu(inventory) : "it is the largest usable GPU";
  seat.push_back(native_device());
  return {{seat}, reason};
}

}  // namespace

Device native_device() { return {.info = {.name = "native CPU engine"}, .id = "cpu"}; }

std::vector<Device> number_devices(std::vector<opencl::DeviceInfo> listed) {
  const auto platform_of = [](const opencl::DeviceInfo& info) {
    return std::pair(info.driver, info.platform_index);
  };
  std::map<std::pair<std::string, int>, int> gpus;
  for (const opencl::DeviceInfo& each : listed) gpus[platform_of(each)] += each.is_gpu ? 1 : 0;
  std::ranges::stable_sort(listed, std::greater(), [&](const auto& each) { return gpus[platform_of(each)]; });

  std::vector<Device> devices;
  std::map<std::string, int> uses;
  int platforms = 0;
  int cards = 0;
  for (const opencl::DeviceInfo& each : listed) {
    if (devices.empty() || platform_of(devices.back().info) != platform_of(each)) ++platforms;
    Device device{each, plain_id(each), platforms, each.device_index + 1};
    if (const int use = ++uses[device.id]; use > 1) device.id += fmt::format("+{}", use);
    if (each.is_gpu) {
      device.gpu_number = known_card(devices, device);
      if (device.gpu_number == 0) device.gpu_number = ++cards;
    }
    devices.push_back(std::move(device));
  }
  return devices;
}

void check_device_request(const std::string& request) {
  if (request.empty()) return;
  for (const std::string& item : items_of(request)) {
    if (means_native(item) || item == "g" || item == "all" || number_in(item) ||
        item.find(':') != std::string::npos) {
      continue;
    }
    throw std::invalid_argument(fmt::format(
        "\"{}\" is not a device: give c, g, all, one or two digits, or an id from --list-devices", item));
  }
}

bool needs_drivers(const CrewOptions& options) {
  return !std::ranges::all_of(items_of(options.devices), means_native);
}

Choice choose_devices(const Inventory& inventory, const CrewOptions& options) {
  if (options.devices.empty()) return best_that_works(inventory);
  const auto refuse = [&](const std::string& item, const std::string& cause) {
    return Choice{{}, fmt::format("-d {}: {}. {}", item, cause, list_of_choices(inventory))};
  };
  Choice choice;
  for (const std::string& item : items_of(options.devices)) {
    std::vector<Seat> seats = matches(inventory, item, options.mfaktc_numbering);
    if (seats.empty()) {
      const bool wants_any_gpu = item == "g" || item == "all";
      if (wants_any_gpu || inventory.devices.empty()) return refuse(item, why_no_gpu(inventory));
      return refuse(item, "there is no such device");
    }
    for (Seat& seat : seats) {
      const Device first = seat.front();
      std::erase_if(seat, std::not_fn(is_usable));
      if (seat.empty()) return refuse(item, first.title() + " cannot be used: " + first.info.declined);
      const bool seated = std::ranges::any_of(choice.seats, [&](const Seat& other) {
        return other[0].id == first.id || (first.gpu_number != 0 && other[0].gpu_number == first.gpu_number);
      });
      if (!seated) choice.seats.push_back(std::move(seat));
    }
  }
  return choice;
}

}  // namespace mfaktd
